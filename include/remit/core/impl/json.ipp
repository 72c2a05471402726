#pragma once

#include <remit/core/error.hpp>
#include <remit/core/json.hpp>
#include <remit/core/strings.hpp>
#include <remit/core/text.hpp>

namespace remit {
namespace detail {

/// Counts brackets before parsing, because the parser's own callback takes quadratic time on long lists.
inline bool nests_too_deeply(std::string_view text, int max_depth) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size() && depth <= max_depth; ++at) {
    switch (text[at]) {
    case '\\': ++at; break;
    case '"': quoted = !quoted; break;
    case '[':
    case '{': depth += quoted ? 0 : 1; break;
    case ']':
    case '}': depth -= quoted ? 0 : 1; break;
    default: break;
    }
  }
  return depth > max_depth;
}

} // namespace detail

REMIT_DECL json parse_json(std::string_view text, int max_depth) {
  if (detail::nests_too_deeply(text, max_depth))
    throw error(detail::cat("the JSON nests deeper than ", max_depth, " levels"));
  try {
    return json::parse(text);
  } catch (json::exception const& failure) {
    std::string_view reason = failure.what();
    detail::take_until(reason, ' '); // the exception's id
    throw error(detail::cat("not valid JSON: ", utf8_prefix(reason, 300)));
  }
}

REMIT_DECL std::string dump_json(json const& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

} // namespace remit
