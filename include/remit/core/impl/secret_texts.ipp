#pragma once

#include <remit/core/detail/secret_words.hpp>
#include <remit/core/detail/secrets.hpp>

#include <unistd.h>

/// These functions find the secrets that can be recognised in any text: private keys, tokens, and the values
/// of variables.
namespace remit::detail {

inline bool starts_with_key(std::string_view text) {
  return take_while(text, [](char c) { return is_alphanumeric(c) || c == '+' || c == '/'; }).size() >= 32;
}

/// Returns whether a key follows the title of a PEM block, with or without headers between them.
inline bool key_follows(std::string_view rest) {
  consume_prefix(rest, " BLOCK");
  // In source code and JSON, quotes, comment marks and spelled-out newlines come before the key itself.
  rest.remove_prefix(std::min(rest.find_first_not_of("-\\nr\r\n\t \"'+,#/*>"), rest.size()));
  bool const has_headers = is_one_of(rest.substr(0, rest.find(':')), "Proc-Type Version Comment");
  while (has_headers && !rest.empty() && !starts_with_key(rest)) rest.remove_prefix(1);
  return starts_with_key(rest);
}

REMIT_DECL bool holds_private_key(std::string_view bytes) {
  constexpr std::string_view age = "AGE-SECRET-KEY-1";
  if (auto const at = find_text(bytes.substr(0, kibibyte), age);
      at != npos && starts_with_key(bytes.substr(at + age.size())))
    return true;
  if (bytes.starts_with("PuTTY-User-Key-File-")) return true;

  constexpr std::string_view title = "PRIVATE KEY";
  for (auto at = find_text(bytes, title); at != npos; at = find_text(bytes, title, at + 1)) {
    auto const before = bytes.substr(at - std::min<std::size_t>(at, 32), std::min<std::size_t>(at, 32));
    if (!has_any_of(before, {"-BEGIN ", "- BEGIN "})) continue;
    if ((at == before.size() && before.starts_with("----")) ||
        key_follows(bytes.substr(at + title.size(), 512)))
      return true;
  }
  return false;
}

/// Returns whether a service could have issued `key`. Variables also hold values such as `False`, `sk-test`
/// and `YOUR_API_KEY_HERE`, which occur in ordinary files too.
inline bool looks_like_token(std::string_view key) {
  using std::ranges::any_of;
  return key.size() >= 16 && (any_of(key, is_digit) || (any_of(key, is_lower) && any_of(key, is_upper)));
}

inline constexpr auto token_characters = [] {
  std::array<bool, 256> members{};
  for (char c = ' '; c < '~'; ++c)
    members.at(static_cast<std::size_t>(c)) = is_alphanumeric(c) || c == '_' || c == '-' || c == '.';
  return members;
}();

inline bool is_token_character(char c) { return token_characters[static_cast<unsigned char>(c)]; }

/// Returns the part of a token that follows its prefix, if `rest` starts with one in this format.
inline std::string_view token_body(std::string_view rest, secret_table::token_format const& format) {
  using enum secret_table::alphabet;
  auto body =
      format.letters == url_safe ? take_while(rest, is_token_character) : take_while(rest, is_alphanumeric);
  while (body.ends_with('.')) body.remove_suffix(1);
  if (body.size() < format.least || body.size() > format.most || is_placeholder_value(body)) return {};
  if (format.letters == upper_case) return std::ranges::none_of(body, is_lower) ? body : "";
  // Words that are joined by dashes, as in the name of a file or a style, are no token.
  bool const is_name =
      format.letters == url_safe && std::ranges::none_of(body, is_upper) && !looks_random(body);
  return looks_like_token(body) && !is_name ? body : "";
}

/// Returns the token that `run` starts with, if any.
inline std::string_view token_at(std::string_view run) {
  using prefixes = std::vector<std::pair<std::string_view, secret_table::token_format const*>>;
  static auto const by_first_letter = [] {
    std::array<prefixes, 256> index;
    for (auto const& format : secret_table::token_formats)
      for (auto const prefix : split(format.prefixes, ' '))
        index.at(static_cast<unsigned char>(prefix[0])).emplace_back(prefix, &format);
    return index;
  }();
  if (run.size() < secret_table::shortest_token) return {};
  for (auto const& [prefix, format] : by_first_letter.at(static_cast<unsigned char>(run[0])))
    if (run[1] == prefix[1] && run.starts_with(prefix))
      if (auto const body = token_body(run.substr(prefix.size()), *format); !body.empty())
        return run.substr(0, prefix.size() + body.size());
  return {};
}

/// Returns how much of a run of token characters is the end of something else: `\n`, `%3D`, a colour code or
/// `:-`.
inline std::size_t escape_length(char before, std::string_view run) {
  if (before == '\\' || run.starts_with('-')) return 1;
  if (before == '%') return 2;
  return (before == '[' || before == ';') && is_digit(run[0]) ? run.substr(0, 4).find('m') + 1 : 0;
}

/// Checks each window from its last character, so one character that no token has skips a whole token's
/// length.
REMIT_DECL std::string_view find_token(std::string_view text) {
  constexpr auto length = secret_table::shortest_token;
  for (auto end = length; end <= text.size();) {
    auto start = end;
    while (start > end - length && is_token_character(text[start - 1])) --start;
    if (start > end - length) {
      end = start + length;
      continue;
    }
    while (end < text.size() && is_token_character(text[end])) ++end;
    auto const run = text.substr(start, end - start);
    auto token = token_at(run);
    if (auto const skipped = escape_length(start > 0 ? text[start - 1] : ' ', run);
        token.empty() && skipped > 0)
      token = token_at(run.substr(skipped));
    if (!token.empty()) return token;
    end += length + 1;
  }
  return {};
}

/// Returns whether `value` could be a password. People choose shorter passwords than services do, but a plain
/// word such as `postgres` does not count, since it occurs in ordinary files too.
inline bool looks_like_password(std::string_view value) {
  using std::ranges::any_of;
  return looks_like_token(value) ||
         (value.size() >= 8 && any_of(value, is_digit) && any_of(lowercase(value), is_lower));
}

REMIT_DECL std::vector<std::string> secrets_of_variable(std::string_view entry) {
  auto const name = take_until(entry, '=');
  std::string const value(trim(entry));
  std::vector<std::string> secrets;
  for (auto const password : url_passwords(value))
    if (looks_like_password(password) && !is_placeholder_value(password)) secrets.emplace_back(password);

  auto const kind = name == "PWD" ? name_kind::ordinary : classify_name(name);
  bool const is_secret = kind == name_kind::password ? looks_like_password(value)
                                                     : kind == name_kind::token && looks_like_token(value);
  if (is_secret && !is_placeholder_value(value) &&
      (value.find('/') == npos || ::access(value.c_str(), F_OK) != 0))
    secrets.push_back(value);
  return secrets;
}

} // namespace remit::detail
