#pragma once

#include <remit/core/strings.hpp>

#include <array>

#include <unistd.h>

namespace remit::detail {

/// Local servers are given words such as `ollama` for a key, and code may well have those in it.
inline bool is_placeholder(std::string_view key) {
  auto const only = [&](std::string_view letters) { return key.find_first_not_of(letters) == npos; };
  return key.size() < 5 || lowercase(key).starts_with("your") ||
         contains(std::array{"EMPTY", "sk-no-key-required", "sk-1234", "token-abc123"}, key) ||
         (key.size() < 12 && !key.starts_with("sk-") &&
          (only("abcdefghijklmnopqrstuvwxyz-_") || only("0123456789")));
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
      if (is_key_entry(*entry) && !is_placeholder(trim(value))) keys_.emplace_back(trim(value));
    }
    std::erase(keys_, "");
  }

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
