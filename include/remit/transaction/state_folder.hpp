#pragma once

#include <remit/core/config.hpp>

#include <filesystem>

namespace remit {

/// Returns where the runs, journal and scratch space of the checkout at `root` are kept: a folder of its own
/// under `home`, or by default under the XDG state directory. The path is empty if there is no such
/// directory. This creates nothing.
REMIT_DECL std::filesystem::path state_folder(std::filesystem::path const& root,
                                              std::filesystem::path home = {});

namespace detail {

/// Makes the folder, and any above it that are missing, for this user alone.
REMIT_DECL void make_private_folder(std::filesystem::path const& folder);

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/transaction/impl/state_folder.ipp>
#endif
