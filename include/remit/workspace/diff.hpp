#pragma once

#include <remit/core/config.hpp>
#include <remit/workspace/change.hpp>
#include <remit/workspace/view.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace remit {

/// The changes as a patch that `git apply` takes. Every byte that is written appears in it, even in a file
/// that looks binary; only the deletion of a binary file is summarised.
REMIT_DECL std::string to_patch(std::span<file_change const> changes);

namespace detail {

/// What changes that were made one after another come to, by path.
REMIT_DECL std::vector<file_change> net_effect(std::span<file_change const> changes);

/// The view against the base, at or under the path `typed`. Past `limit` bytes it only names files.
REMIT_DECL std::string diff_against_base(file_view& view, std::string_view typed, std::size_t limit);

/// The paths at which two snapshots differ. Bytes on disk are judged by their stamps.
REMIT_DECL std::set<std::string> changed_between(file_table const& before, file_table const& after);

/// Lines that were replaced by others, counted from 0.
struct line_change {
  std::size_t old_start, old_count, new_start, new_count;
};

REMIT_DECL std::vector<line_change> changed_lines(std::string_view before, std::string_view after);

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/workspace/impl/diff.ipp>
#endif
