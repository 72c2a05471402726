#pragma once

#include <remit/core/config.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace remit {
namespace detail {

inline constexpr std::string_view replacement_character = "\xEF\xBF\xBD";
inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

struct character {
  std::string_view bytes;
  char32_t code = 0;
  bool valid = false;
};

/// Removes one character, or one invalid byte, from `rest`, which must not be empty.
REMIT_DECL character take_character(std::string_view& rest);

/// Returns valid UTF-8, in which each byte that was not part of a character has become one U+FFFD.
REMIT_DECL std::string to_utf8(std::string_view bytes);

/// Returns the longest prefix of at most `limit` bytes that does not split a character.
REMIT_DECL std::string_view utf8_prefix(std::string_view text, std::size_t limit);

/// Returns the last `limit` bytes, and the start of any character that they cut.
inline std::string_view utf8_suffix(std::string_view text, std::size_t limit) {
  return text.substr(utf8_prefix(text, text.size() > limit ? text.size() - limit : 0).size());
}

} // namespace detail

/// Returns `text` if it fits in `limit` bytes. Otherwise returns as much as fits, with a note that gives
/// `advice`.
REMIT_DECL std::string bounded(std::string_view text, std::size_t limit, std::string_view advice = {});

/// Returns `text` if it fits in `limit` bytes, and otherwise its start and an ellipsis.
inline std::string shortened(std::string_view text, std::size_t limit) {
  return text.size() <= limit
             ? std::string(text)
             : std::string(detail::utf8_prefix(text, limit - (limit > 0 ? 1 : 0))) + "\xE2\x80\xA6";
}

/// Makes text safe to show in a terminal. Control characters other than newline and tab, invisible and
/// direction-changing characters, and bytes that are not UTF-8 are spelled out as escapes.
REMIT_DECL std::string printable(std::string_view bytes);

/// Works like `printable`, but turns newlines and tabs into spaces, so that the text cannot pass for a line
/// that the program wrote.
REMIT_DECL std::string printable_line(std::string_view bytes);

/// Returns a file name as one line of UTF-8. Most names are unchanged; the rest are quoted as git quotes
/// them. Every function that takes a path accepts this form.
REMIT_DECL std::string quote_path(std::string_view path);

/// Reverses `quote_path`.
REMIT_DECL std::string unquote_path(std::string_view text);

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/core/impl/text.ipp>
#endif
