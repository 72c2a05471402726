#pragma once

#include <remit/core/config.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <string_view>

namespace remit::detail {

/// Applies a unified diff to a view, as git or a model writes one. Hunks are found by their text: line
/// numbers only choose between equal places, and counts may be wrong. Lines keep the form of their file.
REMIT_DECL void apply_patch(file_view& view, std::string_view patch);

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/workspace/impl/patch.ipp>
#endif
