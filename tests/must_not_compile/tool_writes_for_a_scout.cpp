#include "cast.hpp"

int main() {
  auto touch = tool("touch", "", [](workspace<either<cap::draft, cap::read>>&, path_args const&) {});
  agent<lead<>>(child<scout>(tools::reading, touch));
}
