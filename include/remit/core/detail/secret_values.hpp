#pragma once

#include <remit/core/detail/secrets.hpp>
#include <remit/core/words.hpp>

#include <unistd.h>

namespace remit::detail {

/// Finds and redacts the texts that no agent may be shown: known values, and any token with a well-known
/// issuer's prefix.
class secret_values {
public:
  secret_values() = default;

  /// Collects the values that are `given`, and the secrets of the environment.
  explicit secret_values(std::vector<std::string> given) : values_(std::move(given)) {
    for (auto* const* entry = ::environ; entry != nullptr && *entry != nullptr; ++entry)
      for (auto& value : secrets_of_variable(*entry))
        if (!contains(values_, value)) values_.push_back(std::move(value));
    std::erase(values_, "");
    // A value that has another one in it must be redacted first.
    std::ranges::sort(values_, std::greater{}, [](std::string const& value) { return value.size(); });
  }

  /// Returns whether no value is known.
  [[nodiscard]] bool empty() const { return values_.empty(); }

  /// Returns the kind of secret that `text` contains: `value`, `token` or `none`.
  [[nodiscard]] secret_kind find_in(std::string_view text) const {
    for (auto const& value : values_)
      if (find_text(text, value) != npos) return secret_kind::value;
    return find_token(text).empty() ? secret_kind::none : secret_kind::token;
  }

  [[nodiscard]] bool occur_in(std::string_view text) const { return find_in(text) != secret_kind::none; }

  [[nodiscard]] std::string redact(std::string text) const {
    for (auto const& value : values_)
      if (find_text(text, value) != npos) text = replace_all(text, value, "[key]");
    std::string redacted;
    std::string_view rest = text;
    for (auto token = find_token(rest); !token.empty(); token = find_token(rest)) {
      redacted.append(rest.begin(), token.begin()).append("[key]");
      rest = {token.end(), rest.end()};
    }
    return redacted.empty() ? std::move(text) : std::move(redacted.append(rest));
  }

private:
  std::vector<std::string> values_;
};

} // namespace remit::detail
