#pragma once

#include "support/world.hpp"

#include <remit/process/toolchains.hpp>

#include <fstream>

/// Runs scripts in a sandbox, with no agent. An overlay's lower layer is `repo`.
struct bare_sandbox {
  explicit bare_sandbox(sandbox_kind kind) { settings.kind = kind; }
  bare_sandbox(bare_sandbox const&) = delete;
  bare_sandbox& operator=(bare_sandbox const&) = delete;
  ~bare_sandbox() { run_command({.arguments = {"chmod", "-R", "u+rwx", repo.beside("")}}); }

  [[nodiscard]] detail::sandbox_result run(std::string const& script) const {
    for (auto const* const part : {"home", "tmp", "edits", "upper", "work", "copy"})
      fs::create_directories(scratch / part);
    return detail::run_sandboxed(
        {"/bin/sh", "-c", script}, timeout,
        {repo.path(), scratch, {}, detail::find_toolchains(settings, repo.path(), {}, {})}, settings,
        {stop.get_token()});
  }

  /// Returns the folder that receives what a script writes where it starts.
  [[nodiscard]] fs::path written() const {
    return scratch / (settings.kind == sandbox_kind::overlay ? "upper" : "copy");
  }

  /// Waits until a running script has created the file `name`.
  void await(std::string const& name) const {
    poll_until([&] { return fs::exists(written() / name); }, std::chrono::seconds(60));
  }

  scratch_repository repo;
  fs::path scratch = repo.beside("scratch");
  sandbox_settings settings{.toolchains = {}};
  std::chrono::milliseconds timeout = std::chrono::minutes(1);
  std::stop_source stop;
};

/// Runs the cases that `filter` names in a copy of this program, which `wrapper` starts.
inline command_result run_cases_under(strings wrapper, std::string const& filter) {
  scratch_repository const place;
  fs::copy_file("/proc/self/exe", place.beside("tests"));
  fs::permissions(place.beside(""), fs::perms::all);
  wrapper.insert(wrapper.end(), {place.beside("tests"), filter});
  return run_command({.arguments = wrapper,
                      .folder = "/",
                      .environment = {"PATH=/usr/bin:/bin", "HOME=" + place.beside("home").string()},
                      .timeout = std::chrono::minutes(5)});
}
