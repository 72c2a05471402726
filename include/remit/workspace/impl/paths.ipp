#pragma once

#include <remit/core/error.hpp>
#include <remit/core/share.hpp>
#include <remit/core/strings.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/paths.hpp>

#include <initializer_list>

namespace remit {

REMIT_DECL path_scope path_scope::narrowed(std::span<std::string const> globs) const {
  auto scope = *this;
  if (globs.empty()) return scope;
  scope.levels_.push_back(detail::share<level const>(level{glob_set(globs), {globs.begin(), globs.end()}}));
  scope.description_ =
      detail::cat(detail::join(globs, ", "), is_everything() ? "" : ", within ", description_);
  return scope;
}

REMIT_DECL bool path_scope::contains(std::string_view path) const {
  return std::ranges::all_of(levels_, [&](auto const& each) { return each->paths.contains(path); });
}

namespace detail {

using word_list = std::initializer_list<std::string_view>;

REMIT_DECL bool is_git_name(std::string_view name) { return name.size() == 4 && lowercase(name) == ".git"; }

REMIT_DECL void deny_path(std::string_view path, std::string_view why) {
  throw denied_error(denial_cause::path_rule, cat(quote_path(path), why));
}

REMIT_DECL std::string clean_path(std::string_view typed) {
  auto const path = unquote_path(typed);
  if (path.size() > max_path_bytes) throw error(cat("the path is longer than ", max_path_bytes, " bytes"));
  if (path.find('\0') != npos) deny_path(path, " has a NUL byte in it");
  if (path.starts_with('/')) deny_path(path, " is absolute; give a path from the top of the repository");
  auto names = split(path, '/');
  if (contains(names, "..")) deny_path(path, " has '..' in it; give a path from the top of the repository");
  if (std::ranges::any_of(names, is_git_name)) deny_path(path, " is git's own, and closed to agents");
  std::erase(names, ".");
  return join(names, "/");
}

/// `name` is in lower case.
inline bool is_env_file(std::string_view name) {
  auto const is_sample = [](std::string_view word) {
    return contains(word_list{"example", "sample", "template", "dist"},
                    word.substr(word.find_last_of(".-_") + 1));
  };
  if (consume_prefix(name, ".env"))
    return (name.empty() || !is_alphanumeric(name[0]) || name.starts_with("rc")) && !is_sample(name);
  return consume_suffix(name, ".env") && !is_sample(name);
}

REMIT_DECL bool is_secret_path(std::string_view path) {
  auto const lower = lowercase(path);
  for (auto folders = prefix_of(lower); !folders.empty();)
    if (contains(word_list{".env", ".ssh", ".gnupg"}, take_until(folders, '/'))) return true;

  auto const name = name_of(lower);
  auto const extension = name.substr(std::min(name.rfind('.'), name.size()));
  return is_env_file(name) ||
         contains(word_list{".pem", ".key", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".netrc", ".pgpass",
                            ".pypirc", ".git-credentials"},
                  extension) ||
         contains(word_list{"id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk"},
                  name);
}

REMIT_DECL bool holds_private_key(std::string_view bytes) {
  auto const starts_with_key = [](std::string_view text) {
    auto const is_base64 = [](char c) { return is_alphanumeric(c) || c == '+' || c == '/'; };
    return std::ranges::find_if_not(text, is_base64) - text.begin() >= 32;
  };
  constexpr std::string_view age = "AGE-SECRET-KEY-1";
  if (auto const at = bytes.substr(0, kibibyte).find(age);
      at != npos && starts_with_key(bytes.substr(at + age.size())))
    return true;
  if (bytes.starts_with("PuTTY-User-Key-File-")) return true;

  constexpr std::string_view title = "PRIVATE KEY";
  for (auto at = bytes.find(title); at != npos; at = bytes.find(title, at + 1)) {
    auto const before = bytes.substr(at - std::min<std::size_t>(at, 32), std::min<std::size_t>(at, 32));
    if (before.find("-BEGIN ") == npos && before.find("- BEGIN ") == npos) continue;
    if (at == before.size() && before.starts_with("----")) return true;
    // In source code and JSON, quotes, comment marks and spelled-out newlines come before the key itself.
    auto rest = bytes.substr(at + title.size(), 256);
    consume_prefix(rest, " BLOCK");
    rest.remove_prefix(std::min(rest.find_first_not_of("-\\nr\r\n\t \"'+,#/*>"), rest.size()));
    if (starts_with_key(rest) ||
        contains(word_list{"Proc-Type", "Version", "Comment"}, rest.substr(0, rest.find(':'))))
      return true;
  }
  return false;
}

} // namespace detail
} // namespace remit
