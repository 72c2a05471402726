#pragma once

#include <remit/core/detail/strings.hpp>

#include <cstring>

/// These functions find words in text, and split names into words.
namespace remit::detail {

/// Returns the first position of `wanted`, or `npos`. Unlike `std::string_view::find`, this skips ahead and
/// is linear in the worst case.
inline std::size_t find_text(std::string_view text, std::string_view wanted, std::size_t from = 0) {
  if (from >= text.size()) return npos;
  auto const* const found =
      static_cast<char const*>(::memmem(&text[from], text.size() - from, wanted.data(), wanted.size()));
  return found == nullptr ? npos : static_cast<std::size_t>(found - text.data());
}

/// Returns whether `word` is in `list`, whose words are separated by spaces.
inline bool is_one_of(std::string_view word, std::string_view list) {
  while (!list.empty())
    if (take_until(list, ' ') == word) return true;
  return false;
}

/// Returns whether any of `parts` occurs in `text`.
inline bool has_any_of(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != npos; });
}

inline bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

/// Removes the characters that `belongs` accepts from the start of `rest`, and returns them.
std::string_view take_while(std::string_view& rest, auto belongs) {
  auto const taken =
      rest.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(rest, belongs) - rest.begin()));
  rest.remove_prefix(taken.size());
  return taken;
}

/// Splits a name such as `npmAuthToken` or `NPM_TOKEN_2` into words, in lower case and without digits.
inline std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  char previous = ' ';
  for (char const c : name) {
    if (is_lower(to_lower(c))) {
      if (!is_lower(to_lower(previous)) || (is_lower(previous) && is_upper(c))) words.emplace_back();
      words.back() += to_lower(c);
    }
    previous = c;
  }
  return words;
}

} // namespace remit::detail
