#pragma once

#include <remit/core/words.hpp>

/// Compares the words of settings files, which people type by hand.
namespace remit::detail {

/// Returns the ASCII letters and digits of `word` in lower case, so that `maxTurns` and `max-turns` are
/// equal.
inline std::string plain_spelling(std::string_view word) {
  auto plain = lowercase(word);
  std::erase_if(plain, [](char c) { return !is_alphanumeric(c); });
  return plain;
}

/// Returns whether `typed` becomes `meant` in at most `typos` edits, each of which adds, drops or changes a
/// letter, or swaps two.
inline bool is_within_typos(std::string_view typed, std::string_view meant, int typos) {
  auto const same = std::ranges::mismatch(typed, meant).in1 - typed.begin();
  typed.remove_prefix(static_cast<std::size_t>(same));
  meant.remove_prefix(static_cast<std::size_t>(same));
  if (typed.empty() || meant.empty()) return std::ssize(typed) + std::ssize(meant) <= typos;
  auto const rest_matches = [&](std::size_t from_typed, std::size_t from_meant) {
    return typos > 0 && is_within_typos(typed.substr(from_typed), meant.substr(from_meant), typos - 1);
  };
  bool const is_swap = typed.substr(1).starts_with(meant[0]) && meant.substr(1).starts_with(typed[0]);
  return rest_matches(1, 0) || rest_matches(0, 1) || rest_matches(1, 1) || (is_swap && rest_matches(2, 2));
}

/// Returns whether `typed` is `meant`, or is likely a misspelling of it.
inline bool resembles(std::string_view typed, std::string_view meant) {
  return is_within_typos(typed, meant, meant.size() > 7 ? 2 : 1);
}

} // namespace remit::detail
