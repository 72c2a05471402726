#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/error.hpp>
#include <remit/core/json.hpp>
#include <remit/core/text.hpp>

namespace remit {
namespace detail {

/// Returns the position of the last character of the comment that starts at `at`, or `at` if none starts
/// there.
inline std::size_t end_of_comment(std::string_view text, std::size_t at) {
  constexpr std::string_view line_ends("\n\r\0", 3);
  if (text.substr(at, 2) == "//") return std::min(text.find_first_of(line_ends, at), text.size());
  if (text.substr(at, 2) == "/*") return std::min(text.find("*/", at + 2), text.size()) + 1;
  return at;
}

/// Counts brackets before parsing, because the parser's own callback takes quadratic time on long lists.
inline bool nests_too_deeply(std::string_view text, int max_depth) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size() && depth <= max_depth; ++at) {
    switch (text[at]) {
    case '\\': ++at; break;
    case '"': quoted = !quoted; break;
    case '/': at = quoted ? at : end_of_comment(text, at); break;
    case '[':
    case '{': depth += quoted ? 0 : 1; break;
    case ']':
    case '}': depth -= quoted ? 0 : 1; break;
    default: break;
    }
  }
  return depth > max_depth;
}

inline json parse_bounded(std::string_view text, int max_depth, bool ignore_comments) {
  if (nests_too_deeply(text, max_depth))
    throw error(cat("the JSON nests deeper than ", max_depth, " levels"));
  try {
    return json::parse(text, nullptr, /*allow_exceptions=*/true, ignore_comments);
  } catch (json::exception const& failure) {
    std::string_view reason = failure.what();
    take_until(reason, ' '); // the exception's id
    throw error(cat("not valid JSON: ", utf8_prefix(reason, 300)));
  }
}

REMIT_DECL json parse_commented_json(std::string_view text) {
  return parse_bounded(text, max_json_depth, /*ignore_comments=*/true);
}

} // namespace detail

REMIT_DECL json parse_json(std::string_view text, int max_depth) {
  return detail::parse_bounded(text, max_depth, /*ignore_comments=*/false);
}

REMIT_DECL std::string dump_json(json const& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

} // namespace remit
