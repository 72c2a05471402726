#pragma once

#include <remit/core/config.hpp>
#include <remit/transaction/publish.hpp>

#include <filesystem>
#include <string>

namespace remit {

/// Returns the top of the checkout whose journal has the run `run_id`, which began in the checkout
/// `recorded`.
///
/// A journal is kept under its checkout's path, so a rename leaves it behind. If the run's checkout is gone,
/// `renamed` is taken for its new top: what the run published, and any publication that was interrupted, move
/// to the journal of `renamed`, and later calls find them there. The result is empty if the checkout is gone
/// and `renamed` is empty. `state_home` is as in `state_folder`.
REMIT_DECL std::filesystem::path follow_checkout(std::filesystem::path const& recorded,
                                                 std::string const& run_id,
                                                 std::filesystem::path const& renamed = {},
                                                 std::filesystem::path const& state_home = {});

/// Tells whether the checkout's journal has anything of the run that `undo` has not reversed.
REMIT_DECL bool has_published(checkout_place const& where, std::string const& run_id);

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/transaction/impl/renamed_checkout.ipp>
#endif
