#pragma once

#include <remit/core/config.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/workspace/change.hpp>

#include <cstddef>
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

/// Returns one file's part of a patch. With `summarise`, the part says only that the contents differ.
REMIT_DECL std::string file_patch(file_change const& change, bool summarise);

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
