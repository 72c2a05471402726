#pragma once

#include "models.hpp"

#include <remit/agent/history.hpp>
#include <remit/agent/options.hpp>
#include <remit/remote/settings.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace cli {

inline constexpr int exit_wrong_call = 2;

/// Holds the options of `remit run`, `remit resume` and `remit worker`, with their defaults.
struct run_arguments {
  remit::run_options options{.limits = {.children = 8, .child_steps = 30, .transaction_steps = 8},
                             .budget = {.root_steps = 50, .agents = 64}};
  model_arguments models{};
  std::string approve = "ask";
  std::vector<std::string> hooks{};
  std::chrono::milliseconds hook_timeout = std::chrono::seconds(10);
  std::filesystem::path run_dir{};
  std::vector<std::string> checks{};
  std::chrono::milliseconds check_timeout = remit::check{}.timeout;
  std::vector<std::filesystem::path> toolchains{};
  std::vector<std::filesystem::path> images{};
  std::filesystem::path mcp_config{};
  remit::remote::broker_settings broker{.url = ""};
  bool skips_agent_files = false;
  bool grants_shell = false;
  bool forbids_shell = false; ///< It wins over `grants_shell`.
  bool patch_only = false;
  bool json = false;
};

/// Writes one line for the operator.
void note(std::string const& text);

/// Puts `--check` and `--toolchain` into the options.
void finish_checks(run_arguments& arguments);

/// Finishes the arguments. To resume a run, it also adds the run's recorder and returns its history.
using preparation = std::function<std::optional<remit::run_history>()>;

/// Runs the team, prints the result, and returns the exit code.
int run(run_arguments& arguments, preparation const& prepare);

} // namespace cli
