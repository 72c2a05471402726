#include "cast.hpp"

struct sloppy : approval::ask {
  [[nodiscard]] bool is_enough(name_list signers) const { return signers.size() >= wanted; }
  std::size_t wanted = 2;
};

int main() { agent<lead<authority<cap::read>, either<sloppy, approval::ask>>>(); }
