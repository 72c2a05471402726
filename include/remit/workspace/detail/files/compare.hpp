#pragma once

#include <remit/core/config.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <set>

namespace remit::detail {

/// Returns the diff from the base to the view, at or under the path `typed`. Past `limit` bytes it only names
/// files.
REMIT_DECL std::string diff_against_base(file_view& view, std::string_view typed, std::size_t limit);

/// Works like `diff_against_base`, in the form of `readable_diff`. A file that `typed` names is not
/// collapsed.
REMIT_DECL std::string readable_diff_against_base(file_view& view, std::string_view typed, std::size_t limit);

/// Returns the paths at which two snapshots differ. Bytes on disk are judged by their stamps.
REMIT_DECL std::set<std::string> changed_between(file_table const& before, file_table const& after);

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/workspace/impl/compare.ipp>
#endif
