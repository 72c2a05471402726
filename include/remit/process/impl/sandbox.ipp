#pragma once

#include <remit/process/detail/mounts.hpp>
#include <remit/process/detail/subreaper.hpp>
#include <remit/process/sandbox.hpp>

#include <optional>

namespace remit::detail {

REMIT_DECL sandbox_result run_sandboxed(std::vector<std::string> const& arguments,
                                        std::chrono::milliseconds timeout, sandbox_layout const& layout,
                                        sandbox_settings const& settings, cancellation const& cancel) {
  std::optional<landlock_sandbox> rules;
  auto* const landlock = settings.kind == sandbox_kind::landlock ? &rules.emplace(settings.network) : nullptr;
  auto what = sandboxed_command(layout, settings, landlock);
  what.timeout = timeout;
  what.max_output = max_sandbox_output;
  if (what.arguments.empty())
    what.prepare = [reaper = subreaper(landlock, layout.scratch)] { return reaper.start(); };

  // Whether a sandbox works can be told only by running it. The marker shows that it did.
  constexpr std::string_view marker = "remit-sandbox-started";
  what.arguments.insert(what.arguments.end(),
                        {"/bin/sh", "-c", cat("printf ", marker, R"(; exec "$@")"), "sh"});
  what.arguments.insert(what.arguments.end(), arguments.begin(), arguments.end());
  sandbox_result result{run_command(what, cancel)};
  if (auto const at = result.output.find(marker); at != npos)
    result.output.erase(at, marker.size());
  else if (!result.timed_out)
    throw error(cat("exit ", result.exit_code, ' ', trim(result.output)), error_kind::system);
  return result;
}

} // namespace remit::detail
