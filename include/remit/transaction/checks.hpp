#pragma once

#include <remit/core/config.hpp>
#include <remit/process/sandbox.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

namespace remit {

/// Holds a command that the operator names. A model can ask for it by name, and cannot pass it anything.
struct check {
  std::string name{};
  std::string script{}; ///< Run with `sh -c` at the top of the draft.
  std::chrono::milliseconds timeout = std::chrono::minutes(10);
};

struct check_result {
  std::string name{};
  int exit_code = 0;
  bool timed_out = false;
  std::string output{}; ///< The head and the tail of what it printed.

  [[nodiscard]] bool passed() const { return exit_code == 0; }
};

namespace detail {

/// Runs a check on the files of a draft and the checkout's ignored files, with every secret left out. Throws
/// `error`, naming the fix, if no sandbox works.
using check_runner = std::function<check_result(check const&, file_view, cancellation const&)>;

/// Opens one agent's sandbox for checks, in the checkout's `state_folder`. What a check builds stays there
/// for the next check, and is removed when the runner is destroyed.
REMIT_DECL check_runner open_sandbox(std::shared_ptr<repository> files, std::filesystem::path const& folder,
                                     sandbox_settings settings);

/// Removes the scratch folders of runs that died.
REMIT_DECL void reclaim_scratch(std::filesystem::path const& state);

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/transaction/impl/checks.ipp>
#endif
