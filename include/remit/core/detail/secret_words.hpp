#pragma once

#include <remit/core/detail/secret_table.hpp>
#include <remit/core/words.hpp>

/// These functions judge single names and values, in variables and in files alike.
namespace remit::detail {

/// Says what a variable or a setting holds, to judge by its name. The value of an `ambiguous` name,
/// such as `STRIPE_KEY`, is a credential if it looks random.
enum class name_kind { ordinary, ambiguous, token, password };

inline name_kind classify_name(std::string_view name) {
  using namespace secret_table;
  auto const words = words_of_name(name);
  if (words.empty()) return name_kind::ordinary;
  auto const has_word = [&](std::string_view endings) {
    return std::ranges::any_of(split(endings, ' '), [&](std::string_view ending) {
      return std::ranges::any_of(words, [&](std::string const& word) { return word.ends_with(ending); });
    });
  };
  // Vault's secret id is a password, and a webhook's URL has one in it.
  if (is_one_of(words.back(), "id url") && has_word("secret webhook")) return name_kind::ambiguous;
  if (is_one_of(words.back(), describing_words)) return name_kind::ordinary;
  // Bundler names a login after its host, as in BUNDLE_GEMS__EXAMPLE__COM.
  bool const is_login = words.front() == "bundle" && is_one_of(words.back(), "com org net io dev");
  if (is_login || has_word(password_words) || is_one_of(words.back(), last_password_words))
    return name_kind::password;
  if (has_word(token_words) || is_one_of(words.back(), last_token_words)) return name_kind::token;
  for (std::size_t at = 1; at < words.size(); ++at)
    if (words[at] == "key" && is_one_of(words[at - 1], key_qualifiers)) return name_kind::token;
  return is_one_of(words.back(), ambiguous_words) && !has_word(public_words) ? name_kind::ambiguous
                                                                             : name_kind::ordinary;
}

inline bool is_placeholder_value(std::string_view value) {
  auto const lower = lowercase(value);
  return is_one_of(lower, secret_table::placeholder_values) ||
         std::ranges::any_of(split(secret_table::placeholder_parts, ' '),
                             [&](std::string_view part) { return lower.find(part) != npos; });
}

/// Returns whether a word changes between digits, small letters and capitals more often than a name does.
inline bool looks_random(std::string_view word) {
  std::size_t changes = 0;
  for (std::size_t at = 1; at < word.size(); ++at) {
    char const before = word[at - 1];
    char const c = word[at];
    if (is_alphanumeric(before) && is_alphanumeric(c) &&
        (is_digit(before) != is_digit(c) || (is_lower(before) && is_upper(c))))
      ++changes;
  }
  return word.size() >= 16 && changes * 5 >= word.size();
}

inline bool has_random_word(std::string_view text) {
  auto const is_in_word = [](char c) { return is_alphanumeric(c) || contains(std::string_view("+/_-"), c); };
  while (!text.empty()) {
    take_while(text, [&](char c) { return !is_in_word(c); });
    if (auto const word = take_while(text, is_in_word); looks_random(word) && !is_placeholder_value(word))
      return true;
  }
  return false;
}

/// Returns the password of each URL in `text` that has one.
inline std::vector<std::string_view> url_passwords(std::string_view text) {
  std::vector<std::string_view> passwords;
  for (auto at = text.find("://"); at != npos; at = text.find("://")) {
    text.remove_prefix(at + 3);
    auto const authority = text.substr(0, text.find_first_of("/ \t\r\n\"'"));
    auto login = authority.substr(0, authority.rfind('@'));
    if (login.size() == authority.size()) continue;
    // A token often takes the user's place.
    auto const user = take_until(login, ':');
    if (!login.empty()) passwords.push_back(login);
    if (looks_random(user)) passwords.push_back(user);
  }
  return passwords;
}

} // namespace remit::detail
