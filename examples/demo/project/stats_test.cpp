#include "stats.hpp"

#include <iostream>

int main() {
  auto const odd = median({3, 1, 2});
  auto const even = median({4, 1, 3, 2});
  std::cout << "median of 3 1 2 is " << odd << ", and should be 2\n";
  std::cout << "median of 4 1 3 2 is " << even << ", and should be 2.5\n";
  return odd == 2 && even == 2.5 ? 0 : 1;
}
