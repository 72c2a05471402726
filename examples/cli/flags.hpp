#pragma once

#include "run.hpp"

#include <CLI/CLI.hpp>

namespace cli {

/// Adds the options that `run` and `resume` share.
void add_run_flags(CLI::App& command, run_arguments& arguments);

/// Adds those of them that `worker` has.
void add_worker_flags(CLI::App& command, run_arguments& arguments);

/// Those of `values` that `command` has an option for.
remit::json known_to(CLI::App& command, remit::json const& values);

/// The options that were given and that a resumed run keeps, by name.
remit::json kept_flags(CLI::App& command);

/// Gives each option that has not been given yet its `values`, by name. Those that are `additive` get them in
/// any case, before their own. Throws `CLI::Error` for a bad name or value.
void set_flags(CLI::App& command, remit::json const& values, std::set<std::string> const& additive = {});

} // namespace cli
