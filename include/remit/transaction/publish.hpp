#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/config.hpp>
#include <remit/workspace/change.hpp>

#include <filesystem>
#include <span>

namespace remit::detail {

/// Throws `conflict_error` unless every file under `root` is still what its change started from.
REMIT_DECL void check_unchanged(std::filesystem::path const& root, std::span<file_change const> changes);

/// Makes all of the changes or, by throwing, none. It follows no link, and overwrites nothing that differs
/// from a change's `before`. This is the only code in remit that writes to a checkout.
REMIT_DECL void publish(std::filesystem::path const& root, std::span<file_change const> changes,
                        cancellation const& cancel);

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/transaction/impl/publish.ipp>
#endif
