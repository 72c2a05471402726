#pragma once

#include <remit/core/config.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace remit {
namespace detail {

/// Patterns in the syntax of `.gitignore`, of which the last to match decides.
class pattern_list {
public:
  explicit pattern_list(bool fold_case = false) : fold_case_(fold_case) {}

  REMIT_DECL void add(std::string_view text);

  /// Adds the lines of an ignore file.
  REMIT_DECL void add_lines(std::string_view text);

  /// True if `path` is matched, false if it is excepted with `!`, and nothing if no pattern mentions it.
  [[nodiscard]] REMIT_DECL std::optional<bool> verdict(std::string_view path, bool is_folder) const;

  /// Whether something inside `folder` could be matched.
  [[nodiscard]] REMIT_DECL bool reaches_into(std::string_view folder) const;

private:
  struct pattern {
    std::vector<std::string> segments;
    bool negated = false;
    bool folders_only = false;
  };

  std::vector<pattern> patterns_;
  bool fold_case_;
};

} // namespace detail

/// A set of files, named by git's globs: `*` and `?` stay within a folder, `**` crosses folders, `[a-z]` is a
/// class, `{a,b}` is either, and a leading `!` takes files out again. A glob with no `/` matches at any
/// depth. One that ends in a plain name or in `/`, or starts with `!`, also covers everything below it.
class glob_set {
public:
  /// Where a name with no `/` and no wildcard is looked for.
  enum class plain_names { at_top, anywhere };

  /// No file.
  glob_set() = default;

  /// Throws `error` for a glob that is empty, too large, or has `..` in it.
  REMIT_DECL explicit glob_set(std::span<std::string const> globs, plain_names names = plain_names::at_top);

  [[nodiscard]] bool contains(std::string_view path) const {
    return patterns_.verdict(path, false).value_or(false);
  }
  [[nodiscard]] bool reaches_into(std::string_view folder) const { return patterns_.reaches_into(folder); }

private:
  detail::pattern_list patterns_;
};

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/workspace/impl/glob.ipp>
#endif
