#pragma once

#include <remit/core/strings.hpp>

#include <unistd.h>

namespace remit::detail {

/// Whether a service could have handed this out. Variables also hold the likes of `False`, `sk-test` and
/// `YOUR_API_KEY_HERE`, which ordinary files have in them too.
inline bool looks_issued(std::string_view key) {
  auto const has_any = [&](char first, char last) {
    return std::ranges::any_of(key, [&](char c) { return c >= first && c <= last; });
  };
  return key.size() >= 16 && (has_any('0', '9') || (has_any('a', 'z') && has_any('A', 'Z')));
}

/// Whether an entry of the environment, `NAME=value`, is an API key.
inline bool is_key_entry(std::string_view entry) { return take_until(entry, '=').ends_with("API_KEY"); }

/// Keys that no agent may be shown.
class api_keys {
public:
  api_keys() = default;

  /// Those that are `given`, and those of the environment.
  explicit api_keys(std::vector<std::string> given) : keys_(std::move(given)) {
    for (auto* const* entry = ::environ; entry != nullptr && *entry != nullptr; ++entry) {
      std::string_view value = *entry;
      take_until(value, '=');
      if (is_key_entry(*entry) && looks_issued(trim(value))) keys_.emplace_back(trim(value));
    }
    std::erase(keys_, "");
  }

  [[nodiscard]] bool empty() const { return keys_.empty(); }

  [[nodiscard]] bool are_in(std::string_view text) const {
    return std::ranges::any_of(keys_, [&](std::string const& key) { return text.find(key) != npos; });
  }

  [[nodiscard]] std::string taken_out_of(std::string text) const {
    for (auto const& key : keys_)
      if (text.find(key) != npos) text = replace_all(text, key, "[key]");
    return text;
  }

private:
  std::vector<std::string> keys_;
};

} // namespace remit::detail
