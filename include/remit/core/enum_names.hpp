#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/error.hpp>

#include <array>
#include <string_view>
#include <type_traits>

namespace remit {

/// Spells one enumerator. An enum lists its spellings in a `constexpr` function `enum_names(Enum)` beside it.
template <class Enum>
struct enum_name {
  Enum value;
  std::string_view name;
};

template <class Enum>
enum_name(Enum, char const*) -> enum_name<Enum>;

template <class T>
concept named_enum = std::is_enum_v<T> && requires(T value) { enum_names(value); };

template <named_enum Enum>
constexpr std::string_view to_string(Enum value) {
  for (auto const& each : enum_names(value))
    if (each.value == value) return each.name;
  throw error("an enumerator has no name");
}

namespace detail {

template <class Enum, std::size_t Count>
consteval auto with_names(std::array<Enum, Count> values, std::string_view names) {
  std::array<enum_name<Enum>, Count> named{};
  for (std::size_t at = 0; at < Count; ++at) named[at] = {values[at], trim(take_until(names, ','))};
  return named;
}

} // namespace detail
} // namespace remit

/// Defines `enum_names` for one of remit's own enums, whose enumerators are spelled as they are in the code.
#define REMIT_ENUM_NAMES(Enum, ...)                                                                          \
  constexpr auto enum_names(Enum /*unused*/) {                                                               \
    using enum Enum;                                                                                         \
    return detail::with_names(std::array{__VA_ARGS__}, #__VA_ARGS__);                                        \
  }
