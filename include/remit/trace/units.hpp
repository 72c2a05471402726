#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/model/message.hpp>

#include <array>
#include <charconv>

namespace remit {
namespace detail {

inline std::string fixed(double number, int decimals) {
  std::array<char, 400> text{};
  return {
      text.data(),
      std::to_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed, decimals).ptr};
}

} // namespace detail

/// As `0.4 ms`, `12 ms`, `3.4 s` or `5 min 6 s`.
inline std::string duration_text(double seconds) {
  using detail::fixed;
  if (seconds < 1) return fixed(seconds * 1000, seconds < 0.01 ? 1 : 0) + " ms";
  if (seconds < 60) return fixed(seconds, 1) + " s";
  auto const whole = static_cast<std::uint64_t>(seconds);
  return detail::cat(whole / 60, " min ", whole % 60, " s");
}

/// As `90 input tokens, 10 cached, 5 output`.
inline std::string usage_text(token_usage const& used) {
  using detail::cat;
  return cat(used.uncached_tokens(), " input tokens, ", used.cache_read_tokens, " cached, ",
             used.cache_write_tokens > 0 ? cat(used.cache_write_tokens, " written to the cache, ") : "",
             used.output_tokens, " output");
}

} // namespace remit
