#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace remit::detail {

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;
inline constexpr std::size_t npos = std::string_view::npos;

inline void append(std::string& out, std::string_view text) { out += text; }
inline void append(std::string& out, char letter) { out += letter; }
void append(std::string& out, std::integral auto number) { out += std::to_string(number); }

/// Concatenates text and numbers, standing in for `std::format`, which GCC 12 lacks.
std::string cat(auto const&... parts) {
  std::string out;
  (detail::append(out, parts), ...);
  return out;
}

/// Writes `value` in `base`, with zeros in front to fill `width`.
inline std::string to_digits(std::uint32_t value, unsigned base, std::size_t width) {
  std::string out;
  for (; value != 0 || out.size() < width; value /= base) out += "0123456789abcdef"[value % base];
  return {out.rbegin(), out.rend()};
}

std::string join(auto const& parts, std::string_view separator) {
  std::string out;
  std::string_view gap;
  for (auto const& part : parts) {
    out.append(gap).append(part);
    gap = separator;
  }
  return out;
}

/// Removes the text up to and including the next `separator` from `rest`. Returns that text without the
/// separator.
constexpr std::string_view take_until(std::string_view& rest, char separator) {
  auto const piece = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(piece.size() + 1, rest.size()));
  return piece;
}

/// Returns the non-empty pieces between separators.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty())
    if (auto const piece = take_until(text, separator); !piece.empty()) pieces.push_back(piece);
  return pieces;
}

inline bool consume_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline bool consume_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

constexpr std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

inline std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  for (auto at = text.find(from); at != npos; at = text.find(from)) {
    out.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return out.append(text);
}

/// Computes FNV-1a, which unlike `std::hash` gives the same number in every build.
constexpr std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (char const c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return hash;
}

/// The character functions ignore the locale, which belongs to the host program.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
constexpr bool is_alphanumeric(char c) { return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'z'); }

inline std::string lowercase(std::string_view text) {
  std::string out(text);
  for (char& c : out) c = to_lower(c);
  return out;
}

/// Returns whether `text` is 1 to 64 ASCII letters, digits, `_` and `-`: safe as a file name and as a tool
/// name.
constexpr bool is_plain_name(std::string_view text) {
  auto const plain = [](char c) { return is_alphanumeric(c) || c == '_' || c == '-'; };
  return !text.empty() && text.size() <= 64 && std::all_of(text.begin(), text.end(), plain);
}

/// Returns `text` with `_` in place of each character that a plain name cannot have.
inline std::string to_plain_name(std::string text) {
  std::replace_if(text.begin(), text.end(), [](char c) { return !is_alphanumeric(c) && c != '-'; }, '_');
  return text;
}

/// Returns whether `text` is a plain name that no command would take for an option.
constexpr bool is_safe_id(std::string_view text) { return is_plain_name(text) && !text.starts_with('-'); }

template <class Range, class Value>
constexpr bool contains(Range const& range, Value const& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

/// Returns what `function`, which may be a pointer to a member, gives for each element.
auto map_to_vector(auto const& range, auto function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(range)))>> results;
  for (auto const& each : range) results.push_back(std::invoke(function, each));
  return results;
}

} // namespace remit::detail
