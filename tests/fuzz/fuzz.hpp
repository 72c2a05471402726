#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

/// Each target defines this. A `remit::error` is a parser's way to refuse; any other exception is a fault.
void try_input(std::string_view input);

inline void expect(bool holds) {
  if (!holds) std::abort();
}

extern "C" int LLVMFuzzerTestOneInput(std::uint8_t const* data, std::size_t size) {
  try_input({reinterpret_cast<char const*>(data), size});
  return 0;
}
