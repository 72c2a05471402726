#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/text.hpp>
#include <remit/process/command.hpp>
#include <remit/transaction/hook.hpp>

namespace remit {

REMIT_DECL hook hook::shell(std::string script, std::chrono::milliseconds timeout,
                            std::vector<std::string> const& secrets) {
  auto environment = environment_without_keys();
  std::erase_if(environment, [&](std::string_view entry) {
    detail::take_until(entry, '=');
    return !entry.empty() && detail::contains(secrets, detail::trim(entry));
  });
  // Without this, `python -c` would import from the current folder, where an agent could leave a `json.py`.
  if (script.find(" -c") != detail::npos) environment.emplace_back("PYTHONSAFEPATH=1");
  hook made = [script, timeout, environment](hook_call const& call) -> objection {
    auto const input = dump_json({{"tool", call.tool}, {"args", call.args}, {"agent", call.agent.id}}) + '\n';
    auto const result = run_command({.arguments = {"/bin/sh", "-c", script},
                                     .folder = call.repository,
                                     .input = input,
                                     .environment = environment,
                                     .timeout = timeout},
                                    call.cancel);
    if (result.timed_out) return detail::cat("it did not answer within ", timeout.count(), " ms");
    if (result.exit_code == 0) return std::nullopt;
    auto const said = detail::trim(result.output);
    return said.empty() ? detail::cat("it exited with ", result.exit_code)
                        : bounded(said, 2 * detail::kibibyte);
  };
  made.script_ = std::move(script);
  return made;
}

} // namespace remit
