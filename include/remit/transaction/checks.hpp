#pragma once

#include <remit/process/sandbox.hpp>

#include <chrono>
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
  std::string output{}; ///< What it printed. Of long output, this has the head, the tail and the failures.

  [[nodiscard]] bool passed() const { return exit_code == 0; }
};

} // namespace remit
