#pragma once

#include <remit/core/detail/share.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/change.hpp>
#include <remit/workspace/glob.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace remit::detail {

/// Says which files an agent may read and write: those that its own globs and every ancestor's allow. The
/// default scope has every file.
class path_scope {
public:
  /// Returns this scope intersected with `globs`. An empty list leaves it as it is.
  [[nodiscard]] path_scope narrowed(std::span<std::string const> globs) const {
    auto scope = *this;
    if (globs.empty()) return scope;
    scope.levels_.push_back(share<level const>(level{glob_set(globs), {globs.begin(), globs.end()}}));
    auto const shown = replace_all(replace_all(join(globs, ", "), "\\[", "["), "\\]", "]");
    scope.description_ = cat(shown, is_everything() ? "" : ", within ", description_);
    return scope;
  }

  [[nodiscard]] bool contains(std::string_view path) const {
    return std::ranges::all_of(levels_, [&](auto const& each) { return each->paths.contains(path); });
  }

  [[nodiscard]] bool is_everything() const { return levels_.empty(); }

  /// Returns the globs, for a prompt or an error.
  [[nodiscard]] std::string const& description() const { return description_; }

  /// Returns the globs of each narrowing, outermost first.
  [[nodiscard]] std::vector<std::vector<std::string>> globs() const {
    return map_to_vector(levels_, &level::globs);
  }

private:
  struct level {
    glob_set paths;
    std::vector<std::string> globs;
  };

  std::vector<std::shared_ptr<level const>> levels_;
  std::string description_;
};

inline constexpr std::size_t max_path_bytes = 4095;

inline bool is_git_name(std::string_view name) { return name.size() == 4 && lowercase(name) == ".git"; }

[[noreturn]] inline void deny_path(std::string_view path, std::string_view why) {
  throw denied_error(denial_cause::path_rule, cat(quote_path(path), why));
}

/// Normalises a path that someone typed. The top of the repository becomes an empty string. Throws
/// `denied_error` if the path is absolute or has `..` or `.git` in it.
inline std::string clean_path(std::string_view typed) {
  auto const path = unquote_path(typed);
  if (path.size() > max_path_bytes) throw error(cat("the path is longer than ", max_path_bytes, " bytes"));
  if (path.find('\0') != npos) deny_path(path, " has a NUL byte in it");
  if (path.starts_with('/'))
    deny_path(path, " is an absolute path outside the repository; give a path from its top");
  auto names = split(path, '/');
  if (contains(names, "..")) deny_path(path, " has '..' in it; give a path from the top of the repository");
  if (std::ranges::any_of(names, is_git_name)) deny_path(path, " is git's own, and closed to agents");
  std::erase(names, ".");
  return join(names, "/");
}

/// Returns the rest of an absolute `path` that starts with the names of `folder`. It resolves neither `..`
/// nor links, so that the path rule still sees them.
inline std::optional<std::string_view> after_folder(std::string_view folder, std::string_view path) {
  auto const skip_separators = [&] {
    while (consume_prefix(path, "/") || consume_prefix(path, "./")) {
    }
  };
  for (auto const name : split(folder, '/')) {
    skip_separators();
    if (take_until(path, '/') != name) return std::nullopt;
  }
  skip_separators();
  return path;
}

inline std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// Returns the folder of `path` with its final `/`, or nothing at the top.
inline std::string_view prefix_of(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

/// Returns the folder of `path` without a final `/`.
inline std::string_view parent_of(std::string_view path) {
  auto const prefix = prefix_of(path);
  return prefix.substr(0, prefix.empty() ? 0 : prefix.size() - 1);
}

/// Returns whether `path` is `folder` or lies below it.
inline bool is_under(std::string_view path, std::string_view folder) {
  return folder.empty() ||
         (path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/'));
}

/// Names the first few of `paths` in a message, and counts the rest.
inline std::string list_paths(std::span<std::string const> paths) {
  auto const shown = paths.first(std::min<std::size_t>(paths.size(), 20));
  return join(map_to_vector(shown, quote_path), ", ") +
         (shown.size() < paths.size() ? cat(" and ", paths.size() - shown.size(), " more") : "");
}

/// Returns the changed paths, in the form of `quote_path`.
inline std::vector<std::string> paths_of(std::span<file_change const> changes) {
  return map_to_vector(changes, [](file_change const& change) { return quote_path(change.path); });
}

} // namespace remit::detail
