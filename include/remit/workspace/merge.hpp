#pragma once

#include <remit/core/config.hpp>
#include <remit/workspace/view.hpp>

#include <span>
#include <string>

namespace remit::detail {

/// Merges `changes`, which were made to other files than the view has, into it three ways. Returns the
/// conflicts, each with its file and hunks; the view is then part-merged, and must be dropped.
[[nodiscard]] REMIT_DECL std::string merge_changes(file_view& view, std::span<file_change const> changes,
                                                   std::string const& label);

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/workspace/impl/merge.ipp>
#endif
