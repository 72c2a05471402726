#pragma once

#include <remit/core/config.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <span>
#include <string>

namespace remit::detail {

struct merge_conflict {
  file_change change;
  std::string why; ///< The reason, with the conflicting hunks if there are any.
};

/// Merges `changes`, which started from other versions of the files, into the view with a three-way merge.
/// Returns the conflicts. A file with a conflict is left as it was, and the other files are merged.
[[nodiscard]] REMIT_DECL std::vector<merge_conflict>
merge_changes(file_view& view, std::span<file_change const> changes, std::string const& label);

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/workspace/impl/merge.ipp>
#endif
