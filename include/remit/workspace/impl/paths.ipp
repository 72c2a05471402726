#pragma once

#include <remit/core/detail/share.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/paths.hpp>

namespace remit {

REMIT_DECL path_scope path_scope::narrowed(std::span<std::string const> globs) const {
  auto scope = *this;
  if (globs.empty()) return scope;
  scope.levels_.push_back(detail::share<level const>(level{glob_set(globs), {globs.begin(), globs.end()}}));
  auto const shown =
      detail::replace_all(detail::replace_all(detail::join(globs, ", "), "\\[", "["), "\\]", "]");
  scope.description_ = detail::cat(shown, is_everything() ? "" : ", within ", description_);
  return scope;
}

REMIT_DECL bool path_scope::contains(std::string_view path) const {
  return std::ranges::all_of(levels_, [&](auto const& each) { return each->paths.contains(path); });
}

namespace detail {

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

} // namespace detail
} // namespace remit
