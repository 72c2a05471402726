#pragma once

#include <remit/core/config.hpp>
#include <remit/process/sandbox.hpp>

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace remit::detail {

/// Works out, once for a run, which folders outside the checkout its sandboxes show. `links` are the user's
/// own ignored links that lead out of the checkout, as absolute paths. `closed` are never shown.
REMIT_DECL std::shared_ptr<toolchain_plan const>
find_toolchains(sandbox_settings const& settings, std::filesystem::path const& checkout,
                std::span<std::filesystem::path const> links, std::span<std::filesystem::path const> closed);

/// Returns a sentence for each thing outside the checkout that the sandbox withheld, and that a failed
/// program may have needed. `evidence` is the program's command line and output.
REMIT_DECL std::vector<std::string> withheld_outside(sandbox_layout const& layout,
                                                     sandbox_settings const& settings,
                                                     std::string_view evidence, bool is_check);

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/process/impl/toolchains.ipp>
#endif
