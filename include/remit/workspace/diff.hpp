#pragma once

#include <remit/core/config.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/workspace/change.hpp>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace remit {

/// Returns the changes as a patch that `git apply` takes. Every byte that is written appears in it, even in a
/// file that looks binary; only the deletion of a binary file is summarised.
REMIT_DECL std::string to_patch(std::span<file_change const> changes);

enum class diff_line { header, hunk, added, removed, context };

/// Calls `visit(diff_line, line)` for each line of a patch, so that the caller can colour it.
void for_each_diff_line(std::string_view patch, auto visit) {
  for (bool in_header = false; !patch.empty();) {
    auto const line = detail::take_until(patch, '\n');
    in_header = line.starts_with("diff --git ") || (in_header && !line.starts_with("@@"));
    auto kind = diff_line::context;
    if (line.starts_with('+')) kind = diff_line::added;
    if (line.starts_with('-')) kind = diff_line::removed;
    if (line.starts_with('@')) kind = diff_line::hunk;
    visit(in_header ? diff_line::header : kind, line);
  }
}

namespace detail {

inline std::string_view bytes_of(file_content const& content) {
  return content ? std::string_view(*content.bytes) : "";
}

/// Returns one file's part of a patch. With `summarise`, the part says only that the contents differ. A file
/// that was renamed has an `old_path`.
REMIT_DECL std::string file_patch(file_change const& change, bool summarise, std::string_view old_path = {});

/// A model is shown this much of a line, unless it asks for more.
inline constexpr std::size_t max_line_bytes = 2000;

struct diff_style {
  /// If true, lock files, generated files and deleted files are only counted, and very long lines are cut.
  bool collapses = true;
  std::string_view advice{}; ///< Tells the reader how to see what was left out.
  /// Says whether a path is generated, where git's attributes decide that.
  std::function<std::optional<bool>(std::string_view)> marked_generated{};
};

/// Returns the changes for a model to read, in at most `limit` bytes of UTF-8: a summary of the files, and
/// then as many of their diffs as fit, with renames detected. Each path must occur once, as after
/// `net_effect`.
REMIT_DECL std::string readable_diff(std::span<file_change const> changes, std::size_t limit,
                                     diff_style const& style = {});

/// Combines successive changes into one net change for each path.
REMIT_DECL std::vector<file_change> net_effect(std::span<file_change const> changes);

/// Describes a range of lines that was replaced by another. Lines are counted from 0.
struct line_change {
  std::size_t old_start, old_count, new_start, new_count;
};

REMIT_DECL std::vector<line_change> changed_lines(std::string_view before, std::string_view after);

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/workspace/impl/diff.ipp>
#endif
