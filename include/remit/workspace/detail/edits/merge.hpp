#pragma once

#include <remit/core/config.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <span>
#include <string>

namespace remit::detail {

struct merge_conflict {
  file_change change;
  std::string why; ///< With the hunks, if there are any.
};

/// Merges `changes`, which were made to other files than the view has, into it three ways. Returns the
/// conflicts; those files are left as they were, and the rest are merged.
[[nodiscard]] REMIT_DECL std::vector<merge_conflict>
merge_changes(file_view& view, std::span<file_change const> changes, std::string const& label);

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/workspace/impl/merge.ipp>
#endif
