#pragma once

#include <cstddef>

namespace remit {

/// A string literal as a template argument.
template <std::size_t Size>
struct sentence {
  // NOLINTBEGIN(*-avoid-c-arrays): compilers print a char array as a string, but not a std::array.
  char text[Size]{};

  consteval sentence(char const (&literal)[Size]) {
    for (std::size_t at = 0; at < Size; ++at) text[at] = literal[at];
  }
  // NOLINTEND(*-avoid-c-arrays)
};

/// Always false. Write a constraint as `rule || because<"sentence">()`: `requires` can test it, which it
/// cannot do for a `static_assert`, and when the rule is broken the compiler prints the sentence.
template <sentence>
consteval bool because() {
  return false;
}

} // namespace remit
