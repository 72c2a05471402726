#pragma once

#include <remit/core/detail/secret_words.hpp>
#include <remit/core/detail/secrets.hpp>

#include <map>

#include <fnmatch.h>

/// These functions recognise the files in which tools keep credentials, and tell whether such a file has any.
namespace remit::detail {

/// Holds the table's file patterns. They are indexed by extension, because every file of a checkout is looked
/// up.
class file_patterns {
public:
  file_patterns() {
    add(secret_table::secret_files, file_class::secret);
    add(secret_table::translation_files, file_class::shared);
    add(secret_table::stores, file_class::store);
    add(secret_table::settings_files, file_class::settings);
    add(secret_table::shared_files, file_class::shared);
  }

  /// Returns the class of the first pattern that matches `path`, which is in lower case.
  [[nodiscard]] file_class classify(std::string_view path) const {
    for (auto [at, end] = by_extension_.equal_range(key_of(path)); at != end; ++at) {
      auto const& [glob, kind] = at->second;
      auto start = path.size();
      for (auto names = std::ranges::count(glob, '/'); names >= 0 && start != npos && start > 0; --names)
        start = path.rfind('/', start - 1);
      if (::fnmatch(glob.c_str(), std::string(path.substr(start + 1)).c_str(), FNM_PATHNAME) == 0)
        return kind;
    }
    return file_class::ordinary;
  }

private:
  static std::string_view key_of(std::string_view path) { return path.substr(path.find_last_of("./-") + 1); }

  void add(std::string_view patterns, file_class kind) {
    for (auto pattern : split(patterns, ' '))
      if (consume_suffix(pattern, ".*"))
        for (auto const extension : split(secret_table::data_extensions, ' '))
          add(cat(pattern, '.', extension), kind);
      else
        by_extension_.emplace(key_of(pattern), std::pair(pattern, kind));
  }

  std::multimap<std::string, std::pair<std::string, file_class>, std::less<>> by_extension_;
};

/// Judges `.env`, `.env.production`, `.envrc`, `prod.env` and the like. `name` is in lower case.
inline file_class classify_env_file(std::string_view name) {
  using namespace secret_table;
  if (name.starts_with(".dev.vars."))
    name.remove_prefix(std::string_view(".dev.vars").size());
  else if (consume_prefix(name, ".env")) {
    if (!name.empty() && is_alphanumeric(name[0]) && !name.starts_with("rc")) return file_class::ordinary;
  } else if (!consume_suffix(name, ".env"))
    return file_class::ordinary;

  auto const words = words_of_name(name);
  auto const is_sample = [](std::string const& word) { return is_one_of(word, sample_words); };
  if (words.empty()) return file_class::secret;
  if (is_sample(words.back()) || name.ends_with(".d.ts")) return file_class::shared;
  bool const is_ambiguous = std::ranges::any_of(words, is_sample) ||
                            is_one_of(words.back(), code_extensions) ||
                            is_one_of(words.back(), settings_words);
  return is_ambiguous ? file_class::settings : file_class::secret;
}

REMIT_DECL file_class classify_file(std::string_view path) {
  using namespace secret_table;
  static file_patterns const patterns;
  auto const lower = lowercase(path);
  auto const slash = lower.rfind('/') + 1;
  auto const is_in = [&](std::string_view names) {
    for (auto folders = std::string_view(lower).substr(0, slash); !folders.empty();)
      if (is_one_of(take_until(folders, '/'), names)) return true;
    return false;
  };
  if ((lower.starts_with('.') || lower.find("/.") != npos) && is_in(secret_folders))
    return file_class::secret;

  std::string_view rest = lower;
  consume_suffix(rest, "~");
  auto kind = classify_env_file(rest.substr(slash));
  if (kind == file_class::ordinary) kind = patterns.classify(rest);
  if (kind == file_class::store &&
      (is_in(translation_folders) || (rest.ends_with(".json") && is_in(json_translation_folders))))
    return file_class::shared;
  auto const dot = rest.rfind('.');
  if (kind != file_class::ordinary) return kind;
  if (dot == npos || dot < slash)
    return rest.substr(0, slash).ends_with("secrets/") ? file_class::store : kind;
  return dot > slash && is_one_of(rest.substr(dot + 1), copy_extensions) ? classify_file(rest.substr(0, dot))
                                                                         : kind;
}

/// Returns whether `value` is a secret itself, and neither a placeholder nor a way to get one, such as
/// `${TOKEN}`.
inline bool is_literal(std::string_view value) {
  value = trim(value);
  if (value.empty() || is_placeholder_value(value)) return false;
  bool const is_variable = (value.size() > 1 && value[0] == '$' && !is_digit(value[1])) ||
                           (value.starts_with('%') && value.ends_with('%')) ||
                           (value.starts_with('<') && value.ends_with('>'));
  return !is_variable && !has_any_of(value, {"${", "$(", "{{", "<%", "{env:"}) &&
         !starts_with_any(value, {"./", "~/", "op://"});
}

struct assigned_value {
  std::string_view text{};
  bool is_quoted = false;
};

/// Returns the value that is assigned to a name, given the `rest` of the text after the name. The value
/// follows `=`, `:` or `=>`, or is an XML element's text or `value`. If the name is an argument, as in
/// `define('NAME', 'value')` or `["--token", "value"]`, the value is the next argument.
inline assigned_value value_after(std::string_view rest, bool is_argument) {
  auto const is_quote = [](char c) { return c == '"' || c == '\''; };
  auto const skip = [&](std::string_view marks) {
    return take_while(rest, [&](char c) { return contains(marks, c); });
  };
  if (consume_prefix(rest, ">")) return {trim(rest.substr(0, rest.find('<'))), true};
  bool const is_name_quoted = !skip("\"'").empty();
  skip(" \t]");
  bool const is_assigned = consume_prefix(rest, "=>") || consume_prefix(rest, "=") ||
                           consume_prefix(rest, ":") || consume_prefix(rest, "value=");
  if (!is_assigned && is_name_quoted && is_argument) consume_prefix(rest, ",");
  skip(is_name_quoted ? " \t\r\n" : " \t");
  if (rest.empty()) return {};
  if (char const quote = rest[0]; is_quote(quote)) {
    rest.remove_prefix(rest.starts_with(std::string(3, quote)) ? 3 : 1);
    return {rest.substr(0, rest.find(quote)), true};
  }
  // A bracket starts a table or a call, and `<` a placeholder or a template.
  if (!is_assigned || contains(std::string_view("{[(<="), rest[0]) || rest.starts_with("!secret ")) return {};
  auto const word = rest.substr(0, rest.find_first_of(" \t\r\n\"',;"));
  return word.ends_with('(') || word.ends_with('[') ? assigned_value{} : assigned_value{word};
}

/// Returns whether `text` gives a literal to a name such as `password`, or has a URL with a password.
inline bool assigns_credential(std::string_view text, file_class kind, bool is_code) {
  auto const counts = [&](std::string_view value) {
    return is_literal(value) && (kind != file_class::shared || has_random_word(value));
  };
  if (std::ranges::any_of(url_passwords(text), counts)) return true;
  auto const is_in_name = [](char c) { return is_alphanumeric(c) || c == '_' || c == '-' || c == '.'; };
  for (auto rest = text; !rest.empty();) {
    auto const gap = take_while(rest, [&](char c) { return !is_in_name(c); });
    auto const name = take_while(rest, is_in_name);
    auto const [value, is_quoted] =
        value_after(rest.substr(0, 512), contains(gap, '(') || name.starts_with("--"));
    if (value.empty() || gap.ends_with("</")) continue;
    // curl's `user` is a name and a password, with a colon between them.
    auto const named = is_one_of(name, "user proxy-user") && contains(value, ':') ? name_kind::password
                                                                                  : classify_name(name);
    if (named == name_kind::ordinary || !counts(value)) continue;
    if (named == name_kind::token && value.size() < 8 && std::ranges::all_of(value, is_digit)) continue;
    // In code, a bare word is an expression, and a string such as "access_token" is another name.
    if (is_code && (!is_quoted || (classify_name(value) != name_kind::ordinary && !looks_random(value))))
      continue;
    if (named != name_kind::ambiguous || kind == file_class::store || looks_random(value)) return true;
  }
  return false;
}

/// Returns whether the text is a single word, which is how a key or a password is stored alone.
inline bool is_lone_word(std::string_view text) {
  text = trim(text);
  while (text.ends_with('=')) text.remove_suffix(1);
  return !text.empty() && text.find_first_of(" \t\n=") == npos && !contains(std::string_view("{[<"), text[0]);
}

inline constexpr std::string_view pem_start = "-----BEGIN ";

inline bool has_only_public_blocks(std::string_view text) {
  for (auto at = text.find(pem_start); at != npos; at = text.find(pem_start, at + 1)) {
    auto const title = text.substr(at + pem_start.size(), 64);
    auto const lower = lowercase(title.substr(0, title.find('-')));
    if (std::ranges::none_of(split(lower, ' '), [](std::string_view word) {
          return is_one_of(word, secret_table::public_pem_words);
        }))
      return false;
  }
  return true;
}

REMIT_DECL bool holds_credential(std::string_view path, std::string_view bytes) {
  auto kind = classify_file(path);
  if (kind == file_class::ordinary || kind == file_class::secret) return false;
  // An ExternalSecret of Kubernetes only names the secrets to fetch.
  if (has_any_of(bytes, {"kind: ExternalSecret"}) && !has_any_of(bytes, {"kind: Secret"}))
    kind = file_class::shared;
  if (bytes.find('\0') != npos) return true;
  bool const is_code = is_one_of(path.substr(path.find_last_of("./") + 1), secret_table::code_extensions);
  if (kind == file_class::settings) return assigns_credential(bytes, kind, is_code);
  if (kind == file_class::shared)
    return (is_lone_word(bytes) && has_random_word(bytes)) || assigns_credential(bytes, kind, is_code);
  // Certificates and public keys are random words too, and so are the fingerprints around them.
  if (starts_with_any(bytes, {"ssh-", "ecdsa-"}) ||
      (bytes.find(pem_start) != npos && !trim(bytes).starts_with('{')))
    return !has_only_public_blocks(bytes) || assigns_credential(bytes, file_class::settings, false);
  bool const has_control_bytes = std::ranges::any_of(bytes, [](char c) {
    return static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\r' && c != '\n';
  });
  return has_control_bytes || is_lone_word(bytes) || has_random_word(bytes) ||
         assigns_credential(bytes, kind, false);
}

} // namespace remit::detail
