#pragma once

#include <remit/process/command.hpp>
#include <remit/process/detail/running_command.hpp>

namespace remit {

REMIT_DECL std::vector<std::string> environment_without_keys() {
  std::vector<std::string> kept;
  for (auto* const* entry = ::environ; entry != nullptr && *entry != nullptr; ++entry)
    if (std::string_view rest = *entry; !detail::take_until(rest, '=').ends_with("API_KEY"))
      kept.emplace_back(*entry);
  return kept;
}

REMIT_DECL command_result run_command(command const& what, cancellation const& cancel) {
  return detail::running_command(what).wait(cancel,
                                            [] { return std::optional(std::chrono::milliseconds(20)); });
}

} // namespace remit
