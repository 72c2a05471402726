#pragma once

#include "option_table.hpp"
#include "run.hpp"

namespace cli {

/// Adds the options that `run` and `resume` share to `command`, or those of them that a worker has. Their
/// values go into `arguments`.
option_table declare_options(CLI::App& command, run_arguments& arguments, bool is_worker = false);

} // namespace cli
