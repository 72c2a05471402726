#pragma once

#include <remit/core/config.hpp>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace remit::detail {

/// Holds patterns in the syntax of `.gitignore`. The last pattern that matches decides.
class pattern_list {
public:
  explicit pattern_list(bool fold_case = false) : fold_case_(fold_case) {}

  /// Says what `[id]` matches: git's class of `i` and `d`, or the name `[id]` as well.
  enum class brackets { as_class, also_literal };

  REMIT_DECL void add(std::string_view text, brackets syntax = brackets::as_class);

  /// Adds the lines of an ignore file.
  REMIT_DECL void add_lines(std::string_view text);

  /// Returns true if `path` is matched, false if it is excepted with `!`, and nothing if no pattern mentions
  /// it.
  [[nodiscard]] REMIT_DECL std::optional<bool> verdict(std::string_view path, bool is_folder) const;

  /// Returns whether something inside `folder` could be matched.
  [[nodiscard]] REMIT_DECL bool reaches_into(std::string_view folder) const;

private:
  struct segment {
    std::string glob;
    std::string literal_glob{}; ///< `glob` with its brackets escaped; empty if only `glob` counts.
  };

  struct pattern {
    std::vector<segment> segments;
    bool negated = false;
    bool folders_only = false;
  };

  [[nodiscard]] REMIT_DECL bool matches(segment const& wanted, std::string_view name) const;
  [[nodiscard]] REMIT_DECL bool matches(std::span<segment const> wanted, std::string_view path) const;

  std::vector<pattern> patterns_;
  bool fold_case_;
};

/// Escapes the brackets of each name in `globs` for which `exists(the glob up to that name)`. A name such as
/// `[id]` need not exist, except after `!`, where the class takes more out.
REMIT_DECL std::vector<std::string> escape_paths(std::span<std::string const> globs,
                                                 std::function<bool(std::string_view)> const& exists);

/// Names a set of files by git's globs: `*` and `?` stay within a folder, `**` crosses folders, `[a-z]` is a
/// class, `{a,b}` is either, and a leading `!` takes files out again. A glob with no `/` matches at any
/// depth. One that ends in a plain name or in `/`, or starts with `!`, also covers everything below it.
/// Brackets also match themselves, so `app/[locale]` names that folder.
class glob_set {
public:
  /// Says where a name with no `/` and no wildcard is looked for.
  enum class plain_names { at_top, anywhere };

  /// The default set is empty.
  glob_set() = default;

  /// Throws `error` for a glob that is empty, too large, or has `..` in it.
  REMIT_DECL explicit glob_set(std::span<std::string const> globs, plain_names names = plain_names::at_top);

  [[nodiscard]] bool contains(std::string_view path) const {
    return patterns_.verdict(path, false).value_or(false);
  }
  [[nodiscard]] bool reaches_into(std::string_view folder) const { return patterns_.reaches_into(folder); }

private:
  pattern_list patterns_;
};

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/workspace/impl/glob.ipp>
#endif
