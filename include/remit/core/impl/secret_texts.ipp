#pragma once

#include <remit/core/detail/secret_words.hpp>
#include <remit/core/detail/secrets.hpp>

#include <functional>

#include <unistd.h>

/// These functions find the secrets that can be recognised in any text: private keys, tokens, and the values
/// of variables.
namespace remit::detail {

constexpr bool is_base64(char c) { return is_alphanumeric(c) || c == '+' || c == '/'; }

inline bool starts_with_key(std::string_view text) { return take_while(text, is_base64).size() >= 32; }

inline constexpr std::string_view key_title = "PRIVATE KEY";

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

  for (auto at = find_text(bytes, key_title); at != npos; at = find_text(bytes, key_title, at + 1)) {
    auto const before = bytes.substr(at - std::min<std::size_t>(at, 32), std::min<std::size_t>(at, 32));
    if (!has_any_of(before, {"-BEGIN ", "- BEGIN "})) continue;
    if ((at == before.size() && before.starts_with("----")) ||
        key_follows(bytes.substr(at + key_title.size(), 512)))
      return true;
  }
  return false;
}

REMIT_DECL std::string redact_private_keys(std::string_view text) {
  std::string redacted;
  for (auto at = find_text(text, key_title); at != npos; at = find_text(text, key_title)) {
    auto const title = text.substr(0, at + key_title.size());
    redacted += title;
    text.remove_prefix(title.size());
    if (!has_any_of(title.substr(at - std::min<std::size_t>(at, 32)), {"-BEGIN ", "- BEGIN "})) continue;
    auto block = text.substr(0, text.find("-----END "));
    text.remove_prefix(block.size());
    while (!block.empty()) {
      redacted += take_while(block, std::not_fn(is_base64));
      auto const word = take_while(block, is_base64);
      bool const is_key = word.size() >= 64 || looks_random(word);
      redacted += is_key ? "[key]" : word;
      // A block that has an end goes as a whole, since its last line may be too short to recognise.
      if (is_key && !text.empty()) break;
    }
  }
  return redacted.append(text);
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
  // Words that are joined by capitals or by dashes, as in the name of a class or a style, are no token.
  auto const capitals = static_cast<std::size_t>(std::ranges::count_if(body, is_upper));
  bool const is_name = std::ranges::none_of(body, is_digit)
                           ? capitals * 6 < body.size() || std::ranges::none_of(body, is_lower)
                           : format.letters == url_safe && capitals == 0 && !looks_random(body);
  return is_name ? "" : body;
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
      if (auto const body = token_body(run.substr(prefix.size(), 2 * format->most), *format); !body.empty())
        return run.substr(0, prefix.size() + body.size());
  return {};
}

/// Returns how much of a run of token characters is the end of something else: `\n`, `%3D`, a colour code or
/// an option such as `-u`.
inline std::size_t escape_length(char before, std::string_view run) {
  if (before == '\\') return 1;
  if (before == '%' || run.starts_with('-')) return 2;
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
    // A token may start the run, or follow an escape, a dash, a dot or an underscore in it.
    auto const escape = escape_length(start > 0 ? text[start - 1] : ' ', run);
    for (std::size_t at = 0; at + length <= run.size(); ++at)
      if (at == 0 || at == escape || !is_alphanumeric(run[at - 1]))
        if (auto const token = token_at(run.substr(at)); !token.empty()) return token;
    end += length + 1;
  }
  return {};
}

/// Returns whether `value` is unlikely to be in a file by chance. Hiding each file that has `postgres`,
/// `8080` or `not-needed` in it would do more harm than good, so a word, a number or a name must be longer
/// than the rest.
inline bool is_distinctive(std::string_view value) {
  if (value.size() < 8 || is_placeholder_value(value)) return false;
  auto const is_all = [&](auto belongs) {
    return std::ranges::all_of(value.substr(1), [&](char c) { return belongs(c) || c == '-' || c == '_'; });
  };
  bool const is_plain = is_digit(value[0]) ? is_all(is_digit) : is_all(is_lower) || is_all(is_upper);
  return !is_plain || value.size() >= (has_any_of(value, {"-", "_"}) ? 16U : 12U);
}

REMIT_DECL std::vector<std::string> secrets_of_variable(std::string_view entry) {
  auto const name = take_until(entry, '=');
  std::string const value(trim(entry));
  std::vector<std::string> secrets;
  for (auto const password : url_passwords(value))
    if (is_distinctive(password)) secrets.emplace_back(password);

  auto const kind = name == "PWD" ? name_kind::ordinary : classify_name(name);
  if (kind == name_kind::ordinary || (contains(value, '/') && ::access(value.c_str(), F_OK) == 0))
    return secrets;
  if (kind == name_kind::ambiguous ? has_random_word(value) : is_distinctive(value)) secrets.push_back(value);
  for (auto const item : split(value, ','))
    if (item != value && has_random_word(item)) secrets.emplace_back(trim(item));
  return secrets;
}

} // namespace remit::detail
