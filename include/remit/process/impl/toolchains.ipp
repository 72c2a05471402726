#pragma once

#include <remit/process/detail/readable_paths.hpp>
#include <remit/process/toolchains.hpp>

namespace remit::detail {

REMIT_DECL std::shared_ptr<toolchain_plan const>
find_toolchains(sandbox_settings const& settings, std::filesystem::path const& checkout,
                std::span<std::filesystem::path const> /*links*/,
                std::span<std::filesystem::path const> /*closed*/) {
  return std::make_shared<toolchain_plan const>(
      toolchain_plan{toolchain_parts(settings.toolchains, checkout)});
}

REMIT_DECL std::vector<std::string> withheld_outside(sandbox_layout const& /*layout*/,
                                                     sandbox_settings const& /*settings*/,
                                                     std::string_view /*evidence*/, bool /*is_check*/) {
  return {};
}

} // namespace remit::detail
