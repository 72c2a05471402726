#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

namespace remit {

/// Holds a string literal as a template argument.
template <std::size_t Size>
struct sentence {
  // NOLINTBEGIN(*-avoid-c-arrays): compilers print a char array as a string, but not a std::array.
  char text[Size]{};

  consteval sentence(char const (&literal)[Size]) {
    for (std::size_t at = 0; at < Size; ++at) text[at] = literal[at];
  }
  // NOLINTEND(*-avoid-c-arrays)

  constexpr operator std::string_view() const { return {&text[0], Size - 1}; }
};

/// Returns false. Write a constraint as `rule || because<"sentence">()`: `requires` can test it, which it
/// cannot do for a `static_assert`, and when the rule is broken the compiler prints the sentence.
template <sentence>
consteval bool because() {
  return false;
}

/// Does the job of `because` for a rule that looks for a fault, and finds either a type that describes the
/// fault or `void`. With `absent<Fault, "sentence">` the compiler prints the fault too, which it does not do
/// for one side of `||`.
template <class Fault, sentence>
inline constexpr bool absent = std::is_void_v<Fault>;

} // namespace remit
