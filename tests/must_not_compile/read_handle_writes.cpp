#include "cast.hpp"

int main() {
  tool("touch", "", [](workspace<cap::read, either<cap::read, cap::draft>>& files, path_args const& args) {
    files.write(args.path, "");
  });
}
