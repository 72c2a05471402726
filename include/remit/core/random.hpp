#pragma once

#include <random>
#include <string>

namespace remit::detail {

/// Twelve hexadecimal digits, for names that must not collide.
inline std::string random_name() {
  std::random_device source;
  std::string name;
  while (name.size() < 12)
    for (auto bits = source(), left = 6U; left > 0; --left, bits >>= 4U)
      name += "0123456789abcdef"[bits & 15U];
  return name;
}

} // namespace remit::detail
