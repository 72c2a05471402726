#include "cast.hpp"

int main() {
  tool("list", "",
       [](workspace<cap::read, either<cap::execute, cap::shell>>& files) { return files.run({"ls"}); });
}
