#pragma once

#include <remit/core/text.hpp>
#include <remit/core/words.hpp>

#include <boost/nowide/utf/utf.hpp>

namespace remit {
namespace detail {

REMIT_DECL character take_character(std::string_view& rest) {
  namespace utf = boost::nowide::utf;
  char const* end = rest.data();
  auto const code = utf::utf_traits<char>::decode(end, rest.data() + rest.size());
  bool const valid = code != utf::illegal && code != utf::incomplete;
  auto const bytes = rest.substr(0, valid ? static_cast<std::size_t>(end - rest.data()) : 1);
  rest.remove_prefix(bytes.size());
  return {bytes, valid ? code : static_cast<unsigned char>(bytes[0]), valid};
}

/// Returns whether a character can move a cursor, reorder what is around it, or pass unseen.
constexpr bool is_unprintable(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || c == 0x61C || c == 0x200B || c == 0x200E || c == 0x200F ||
         (c >= 0x2028 && c <= 0x202E) || (c >= 0x2060 && c <= 0x2069) || c == 0xFEFF ||
         (c >= 0xE0000 && c <= 0xE007F);
}

/// These two strings pair git's single-letter escapes with the bytes that they stand for.
inline constexpr std::string_view escape_letters = "abtnvfr\"\\";
inline constexpr std::string_view escaped_bytes = "\a\b\t\n\v\f\r\"\\";

REMIT_DECL std::string to_utf8(std::string_view bytes) {
  std::string out;
  std::size_t copied = 0;
  for (auto rest = bytes; !rest.empty();) {
    take_while(rest, [](char c) { return static_cast<unsigned char>(c) <= 0x7F; });
    auto const at = bytes.size() - rest.size();
    if (rest.empty() || take_character(rest).valid) continue;
    out.append(bytes.substr(copied, at - copied)).append(replacement_character);
    copied = at + 1;
  }
  out += bytes.substr(copied);
  return out;
}

REMIT_DECL std::string_view utf8_prefix(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return text;
  auto const continues = [&](std::size_t at) { return (static_cast<unsigned char>(text[at]) >> 6U) == 2; };
  auto end = limit;
  while (end > 0 && limit - end < 3 && continues(end)) --end;
  return text.substr(0, end);
}

} // namespace detail

REMIT_DECL std::string bounded(std::string_view text, std::size_t limit, std::string_view advice) {
  if (text.size() <= limit) return std::string(text);
  auto const mark = [&](std::size_t kept) {
    return detail::cat("\n[cut at ", kept, " of ", text.size(), " bytes", advice.empty() ? "" : "; ", advice,
                       "]");
  };
  auto const kept = detail::utf8_prefix(text, limit - std::min(limit, mark(limit).size()));
  return detail::cat(kept, mark(kept.size()));
}

REMIT_DECL std::string printable(std::string_view bytes) {
  std::string out;
  while (!bytes.empty()) {
    auto const [raw, code, valid] = detail::take_character(bytes);
    if (valid && (code == '\n' || code == '\t' || !detail::is_unprintable(code)))
      out += raw;
    else if (code == '\r')
      out += "\\r";
    else if (raw.size() == 1)
      out += detail::cat("\\x", detail::to_digits(code, 16, 2));
    else
      out += detail::cat("\\u{", detail::to_digits(code, 16, 4), '}');
  }
  return out;
}

REMIT_DECL std::string printable_line(std::string_view bytes) {
  auto line = printable(bytes);
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return line;
}

REMIT_DECL std::string quote_path(std::string_view path) {
  std::string out;
  for (auto rest = path; !rest.empty();) {
    auto const [raw, code, valid] = detail::take_character(rest);
    if (auto const at = detail::escaped_bytes.find(raw); at != detail::npos)
      out += {'\\', detail::escape_letters[at]};
    else if (valid && !detail::is_unprintable(code))
      out += raw;
    else
      for (char const byte : raw)
        out += detail::cat('\\', detail::to_digits(static_cast<unsigned char>(byte), 8, 3));
  }
  return out.size() == path.size() ? out : detail::cat('"', out, '"');
}

REMIT_DECL std::string unquote_path(std::string_view text) {
  auto rest = text;
  if (!detail::consume_prefix(rest, "\"") || !detail::consume_suffix(rest, "\"")) return std::string(text);
  std::string out;
  while (!rest.empty()) {
    out += detail::take_until(rest, '\\');
    if (rest.empty()) break;
    if (rest.size() >= 3 && rest.substr(0, 3).find_first_not_of("01234567") == detail::npos) {
      out += static_cast<char>(((rest[0] - '0') * 64) + ((rest[1] - '0') * 8) + (rest[2] - '0'));
      rest.remove_prefix(3);
    } else {
      auto const at = detail::escape_letters.find(rest[0]);
      out += at == detail::npos ? rest[0] : detail::escaped_bytes[at];
      rest.remove_prefix(1);
    }
  }
  return out;
}

} // namespace remit
