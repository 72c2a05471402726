#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/config.hpp>

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace remit {

/// This process's environment as `NAME=value`, less every variable whose name ends in `API_KEY`.
REMIT_DECL std::vector<std::string> environment_without_keys();

/// A program that the operator chose. For a sandbox, see `run_sandboxed`.
struct command {
  std::vector<std::string> arguments{}; ///< The first is looked up on `PATH`.
  std::filesystem::path folder = ".";
  std::string input{};
  std::vector<std::string> environment = environment_without_keys();
  std::chrono::milliseconds timeout = std::chrono::minutes(1);
  std::size_t max_output = std::size_t{1} << 20U; ///< Past this, the middle is left out.
  /// Called in the new process just before it starts the program, whose path must then be absolute. It may
  /// only make system calls, and returns false if one failed. Such a process is ended with SIGTERM, and must
  /// then end its own descendants.
  std::function<bool()> prepare{};
};

struct command_result {
  int exit_code = 0; ///< 128 and the signal's number, if one ended it.
  bool timed_out = false;
  std::string output{}; ///< Standard output and standard error together.
};

/// Runs the command in a session of its own, and ends its whole process group before returning. Throws
/// `error` if it cannot start, and `stopped_error` on cancellation.
REMIT_DECL command_result run_command(command const& what, cancellation const& cancel = {});

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/process/impl/command.ipp>
#endif
