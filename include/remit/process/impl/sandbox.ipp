#pragma once

#include <remit/process/detail/folder_renames.hpp>
#include <remit/process/detail/mounts.hpp>
#include <remit/process/detail/pid_namespace.hpp>
#include <remit/process/detail/running_command.hpp>
#include <remit/process/detail/subreaper.hpp>
#include <remit/process/detail/watchdog.hpp>
#include <remit/process/sandbox.hpp>

#include <optional>

namespace remit {

REMIT_DECL std::uint64_t sandbox_limits::default_memory() {
  struct sysinfo machine{};
  ::sysinfo(&machine);
  return std::uint64_t{machine.totalram} * machine.mem_unit / 4 * 3;
}

namespace detail {

/// Runs bubblewrap, or a command with a subreaper, until none of its processes is left.
inline command_result run_watched(command what, watchdog& bounds, cancellation const& cancel) {
  descriptor report;
  if (!what.prepare) {
    report = memory_file();
    what.arguments.insert(what.arguments.begin() + 1, {"--info-fd", "3"});
  }
  running_command running(what, report.get());
  auto const& group = running.group();
  std::optional<pid_namespace> inside;
  if (report) inside.emplace(group, report.get());
  return std::move(running).wait(cancel, [&] { return bounds.sample(group.id()); });
}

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
  watchdog bounds(settings.limits, layout.scratch, !what.prepare);

  // Whether a sandbox works can be told only by running it. The marker shows that it did.
  constexpr std::string_view marker = "remit-sandbox-started";
  what.arguments.insert(
      what.arguments.end(),
      {"/bin/sh", "-c", cat(bounds.backstops(), "printf ", marker, R"(; exec "$@")"), "sh"});
  what.arguments.insert(what.arguments.end(), arguments.begin(), arguments.end());
  sandbox_result result;
  auto const run = [&] { result = bounds.judge(run_watched(std::move(what), bounds, cancel)); };
  if (settings.kind == sandbox_kind::overlay)
    with_folder_renames(run);
  else
    run();
  if (auto const at = result.output.find(marker); at != npos)
    result.output.erase(at, marker.size());
  else if (!result.timed_out && result.exceeded.empty())
    throw error(cat("exit ", result.exit_code, ' ', trim(result.output)), error_kind::system);
  return result;
}

} // namespace detail
} // namespace remit
