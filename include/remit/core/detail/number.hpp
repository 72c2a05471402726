#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace remit::detail {

/// Parses a number. Returns nothing unless the number is the whole of `text`.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  auto const* const end = text.data() + text.size();
  auto const [stop, fault] = std::from_chars(text.data(), end, number); // NOLINT(*-stringview-data-usage)
  return fault == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

} // namespace remit::detail
