#include "recorded.hpp"
#include "run.hpp"
#include "team.hpp"

#include <CLI/CLI.hpp>

#include <cmath>
#include <csignal>
#include <iostream>

#include <sys/resource.h>

namespace {

void add_files(CLI::App& command, remit::run_options& options) {
  auto& group = *command.add_option_group("Files");
  group.add_option("--repo", options.repository, "A folder in the repository; by default, the current one")
      ->type_name("DIR");
  group.add_option("--rev", options.revision, "Work on this revision, read-only, and not on the checkout")
      ->type_name("REV");
  group.add_option("--base", options.base, "What diff compares with")
      ->type_name("REV")
      ->capture_default_str();
  group.add_option("--allow", options.allow, "Only these paths may be read and written (repeats)")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  group.add_option("--expose", options.expose, "Ignored or secret files that agents may see (repeats)")
      ->type_name("GLOB")
      ->allow_extra_args(false);
}

void add_model(CLI::App& command, remit::http::endpoint_settings& model) {
  auto& group =
      *command.add_option_group("Model", "The key comes from OPENAI_API_KEY; a local server needs none");
  group.add_option("--api")->description("The wire format")->check(CLI::IsMember({"openai-chat"}));
  group.add_option("--base-url", model.base_url, "The endpoint")->type_name("URL")->capture_default_str();
  group.add_option("--model", model.model, "The model's name")->type_name("NAME");
}

/// Takes seconds, and gives `set` the duration.
template <class Set>
void add_seconds(CLI::App& group, std::string const& name, std::string const& help, Set set) {
  auto const convert = [name, set](double seconds) {
    if (!std::isnormal(seconds) || seconds < 0 || seconds > 1e7)
      throw CLI::ValidationError(name, "give a number of seconds above 0, up to 10000000");
    set(std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds)));
  };
  group.add_option_function<double>(name, convert, help)->type_name("SECONDS");
}

void add_oversight(CLI::App& command, cli::run_arguments& arguments) {
  auto& group = *command.add_option_group("Oversight");
  group.add_option("--approve", arguments.approve, "Who allows edits; with no terminal, ask denies")
      ->check(CLI::IsMember({"ask", "all", "none"}))
      ->capture_default_str();
  group
      .add_option("--hook", arguments.hooks,
                  "Run before each call and step; a non-zero exit denies (repeats)")
      ->type_name("COMMAND")
      ->allow_extra_args(false);
  add_seconds(group, "--hook-timeout", "A slower hook denies (default 10)",
              [&](auto time) { arguments.hook_timeout = time; });
}

void add_checks(CLI::App& command, cli::run_arguments& arguments) {
  using enum remit::sandbox_kind;
  auto& sandbox = arguments.options.sandbox;
  auto& group = *command.add_option_group("Checks");
  group
      .add_option("--check", arguments.checks,
                  "A command that agents may run by name, in a sandbox (repeats)")
      ->type_name("NAME=COMMAND")
      ->allow_extra_args(false);
  add_seconds(group, "--check-timeout", "A slower check fails (default 600)",
              [&](auto time) { arguments.check_timeout = time; });
  group.add_option("--check-env", sandbox.environment, "A variable to pass to checks (repeats)")
      ->type_name("NAME")
      ->allow_extra_args(false);
  group.add_option("--toolchain", arguments.toolchains, "One more folder that checks may read (repeats)")
      ->type_name("DIR")
      ->allow_extra_args(false);
  group.add_flag("--check-network", sandbox.network, "Let checks use the network");
  static std::map<std::string, remit::sandbox_kind> const kinds{{"auto", automatic},
                                                                {"overlay", overlay},
                                                                {"copy", copy},
                                                                {"landlock", landlock},
                                                                {"unconfined", unconfined}};
  group
      .add_option_function<std::string>(
          "--sandbox", [&](auto const& name) { sandbox.kind = kinds.at(name); }, "How checks are confined")
      ->check(CLI::IsMember(kinds));
}

void add_limits(CLI::App& command, remit::run_options& options) {
  auto& group = *command.add_option_group("Limits");
  auto const add = [&](char const* name, auto& value, char const* help,
                       std::size_t most = 1'000'000'000'000) {
    group.add_option(name, value, help)
        ->type_name("N")
        ->check(CLI::Range(std::size_t{1}, most).description(""))
        ->capture_default_str();
  };
  add("--max-steps", options.budget.root_steps, "Model turns of the root", cli::ceilings::root_steps);
  add("--max-children", options.limits.children, "Children in one dispatch", cli::ceilings::children);
  add("--max-child-steps", options.limits.child_steps, "Model turns of one child",
      cli::ceilings::child_steps);
  add("--max-transaction-steps", options.limits.transaction_steps, "Edits in one transaction",
      cli::ceilings::transaction_steps);
  add("--max-concurrent", options.budget.concurrent, "Children at work at one time");
  add("--max-agents", options.budget.agents, "Children in the whole run", cli::ceilings::agents);
  add("--max-requests", options.budget.requests, "Model turns in the whole run");
  add("--max-tokens", options.budget.tokens, "Tokens in the whole run");
  add_seconds(group, "--timeout", "Time for the whole run", [&](auto time) { options.budget.time = time; });
}

/// A closed pipe must not end a run half-way, and each child at work holds a connection.
void prepare_process() {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 2 * cli::ceilings::children));
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

} // namespace

int main(int argc, char** argv) try {
  CLI::App app(
      "Coding agents that delegate. Children read or draft; only the root changes files with your approval.",
      "remit");
  app.set_version_flag("--version", "remit " REMIT_VERSION);
  app.require_subcommand(1);

  cli::run_arguments arguments;
  auto& run = *app.add_subcommand("run", "Give a task to the team");
  run.add_option("TASK", arguments.options.instruction, "What to do, or - to read it from standard input")
      ->required();
  run.add_flag("--json", arguments.json, "Print the result as one JSON object");
  run.add_option("--run-dir", arguments.run_dir,
                 "Where to record the run; by default, under the XDG state directory")
      ->type_name("DIR");
  add_files(run, arguments.options);
  add_model(run, arguments.model);
  add_oversight(run, arguments);
  add_checks(run, arguments);
  add_limits(run, arguments.options);
  run.add_flag("--patch-only", arguments.patch_only, "Never touch the checkout; leave changes.patch");
  run.add_option("--branch", arguments.options.branch_prefix,
                 "Also leave each draft as a branch under this name")
      ->type_name("PREFIX");

  auto& undo = *app.add_subcommand("undo", "Reverse what a run published");
  auto& apply = *app.add_subcommand("apply", "Publish the patch of a run that had --patch-only");
  for (auto* const command : {&undo, &apply}) {
    command->add_option("RUN_DIR", arguments.run_dir, "By default, this repository's latest run");
    command->add_option("--repo", arguments.options.repository, "Whose latest run")->type_name("DIR");
  }

  auto& policies = *app.add_subcommand("policies", "Print who may do what, with which tools, as JSON");
  bool as_picture = false;
  bool of_revision = false;
  policies.add_flag("--mermaid", as_picture, "Print it as a Mermaid picture");
  policies.add_flag("--revision", of_revision, "Show the team that works on a revision");
  policies.add_flag("--patch-only", arguments.patch_only, "Show the team that leaves a patch");

  try {
    app.parse(argc, argv);
  } catch (CLI::ParseError const& failure) {
    return app.exit(failure) == 0 ? 0 : cli::exit_wrong_call;
  }
  if (policies) {
    auto const manifest =
        cli::with_team(arguments.patch_only, of_revision, [](auto const& team) { return team.manifest(); });
    std::cout << (as_picture ? remit::to_mermaid(manifest) : manifest.dump(2) + '\n');
    return 0;
  }
  if (undo) return cli::undo_run(arguments.run_dir, arguments.options.repository);
  if (apply) return cli::apply_run(arguments.run_dir, arguments.options.repository);
  prepare_process();
  return cli::run(std::move(arguments));
} catch (std::exception const& failure) {
  std::cerr << "remit: " << remit::printable(failure.what()) << '\n';
  return 1;
}
