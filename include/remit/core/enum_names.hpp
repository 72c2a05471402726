#pragma once

#include <remit/core/error.hpp>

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

} // namespace remit
