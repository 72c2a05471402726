#pragma once

#include "run.hpp"

#include <CLI/CLI.hpp>

namespace cli {

std::filesystem::path user_config_path();

/// Takes from the user's file each option that was not given, and adds its models, prices, hooks and checks
/// to those that were. Throws `remit::error`, naming the file.
void apply_user_config(CLI::App& command, run_arguments& arguments);

/// A repository's file comes from whoever wrote the repository, so it can only add checks and lower limits.
void apply_repository_config(run_arguments& arguments);

} // namespace cli
