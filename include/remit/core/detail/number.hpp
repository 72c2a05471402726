#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace remit::detail {

/// Nothing unless all of `text` is one.
template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  auto const* const end = text.data() + text.size();
  auto const [stop, fault] = std::from_chars(text.data(), end, number); // NOLINT(*-stringview-data-usage)
  return fault == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

} // namespace remit::detail
