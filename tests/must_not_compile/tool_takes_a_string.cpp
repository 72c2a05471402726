#include "cast.hpp"

int main() {
  tool("echo", "", [](either<std::string, path_args> const&) {});
}
