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

/// Returns this process's environment as `NAME=value`, without the variables whose names end in `API_KEY`.
REMIT_DECL std::vector<std::string> environment_without_keys();

/// Describes a program that the operator chose. It runs without a sandbox.
struct command {
  std::vector<std::string> arguments{}; ///< The first is looked up on `PATH`.
  std::filesystem::path folder = ".";
  std::string input{};
  std::vector<std::string> environment = environment_without_keys();
  std::chrono::milliseconds timeout = std::chrono::minutes(1);
  std::size_t max_output = std::size_t{1} << 20U; ///< Past this, the middle is left out.
  /// This function is called in the new process just before it starts the program, whose path must then be
  /// absolute. It may only make system calls, and returns false if one failed. Such a process is ended with
  /// SIGTERM, and must then end its own descendants.
  std::function<bool()> prepare{};
};

struct command_result {
  int exit_code = 0; ///< 128 plus the signal's number, if a signal ended it.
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
