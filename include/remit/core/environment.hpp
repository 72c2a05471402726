#pragma once

#include <cstdlib>
#include <string>

namespace remit {

/// The variable's value; empty if it is not set.
inline std::string environment_variable(char const* name) {
  auto const* const value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): remit never sets one.
  return value != nullptr ? value : "";
}

} // namespace remit
