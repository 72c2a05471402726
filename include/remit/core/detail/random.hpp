#pragma once

#include <remit/core/detail/posix.hpp>

#include <sys/random.h>

namespace remit::detail {

/// Returns twelve random hexadecimal digits, for names that must not collide.
inline std::string random_name() {
  std::string name(12, '\0');
  if (::getentropy(name.data(), name.size()) != 0) throw_errno("cannot get random bytes");
  for (char& c : name) c = "0123456789abcdef"[static_cast<unsigned char>(c) % 16];
  return name;
}

} // namespace remit::detail
