#pragma once

#include "run.hpp"

#include <CLI/CLI.hpp>

namespace cli {

/// Adds the options that `run` and `resume` share.
void add_run_flags(CLI::App& command, run_arguments& arguments);

/// The options that were given and that a resumed run keeps, by name.
remit::json kept_flags(CLI::App& command);

/// Gives each option that has not been given anew the value that `kept_flags` found.
void restore_flags(CLI::App& command, remit::json const& kept);

} // namespace cli
