#include "cast.hpp"

int main() {
  tool("peek", "", [](workspace<either<cap::draft, cap::read>>& files, path_args const& args) {
    return files.read(args.path);
  });
}
