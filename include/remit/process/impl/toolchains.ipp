#pragma once

#include <remit/process/detail/toolchain_finder.hpp>
#include <remit/process/detail/withheld.hpp>
#include <remit/process/toolchains.hpp>

namespace remit::detail {

REMIT_DECL std::shared_ptr<toolchain_plan const>
find_toolchains(sandbox_settings const& settings, std::filesystem::path const& checkout,
                std::span<std::filesystem::path const> links, std::span<std::filesystem::path const> closed) {
  toolchain_finder finder(checkout, links, closed);
  for (auto const& name : settings.toolchains) finder.add_named(name);
  finder.add_variables();
  auto const path = environment_variable("PATH");
  for (auto const entry : split(path, ':')) finder.add_path_entry(entry);
  for (auto const& link : links) finder.add_program(link);
  return std::make_shared<toolchain_plan const>(std::move(finder).finish());
}

REMIT_DECL std::vector<std::string> withheld_outside(sandbox_layout const& layout,
                                                     sandbox_settings const& settings,
                                                     std::string_view evidence, bool is_check) {
  // The command line is at the start, and the cause of a failure is usually near one end of the output.
  constexpr std::size_t end_size = 32 * kibibyte;
  std::string text(evidence);
  if (text.size() > 2 * end_size) text.replace(end_size, text.size() - (2 * end_size), "\n");
  auto const lower = lowercase(text);

  auto files = withheld_paths(text, layout, settings.kind);
  files.merge(withheld_credentials(lower, *layout.toolchains));
  std::vector<std::string> sentences(files.begin(), files.end());
  for (auto const& each : withheld_variables(text, sandbox_variables(layout, settings), is_check))
    sentences.push_back(each);
  if (settings.kind != sandbox_kind::unconfined && !settings.network && shows_network_failure(lower))
    sentences.emplace_back(is_check ? "The sandbox has no network. The operator can add --check-network"
                                    : "The sandbox has no network. Commands never have one.");
  return sentences;
}

} // namespace remit::detail
