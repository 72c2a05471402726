#include "config.hpp"
#include "options.hpp"
#include "recorded.hpp"
#include "run.hpp"
#include "stored_options.hpp"
#include "team.hpp"
#include "workers.hpp"

#include <remit/trace/run_directory.hpp>

#include <csignal>
#include <iostream>

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace {

/// Gives each closed standard stream a descriptor that cannot be written. Otherwise the next file to be
/// opened would get its number, and the command's output with it.
void reserve_standard_streams() {
  for (int const stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (::fcntl(stream, F_GETFD) < 0) std::ignore = ::open("/dev/null", O_RDONLY);
}

/// A closed pipe must not end a run half-way, and each child at work holds a connection.
void prepare_process() {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 2 * cli::ceilings::children));
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

/// Takes over the run that `remit resume` names, with the options that it had.
remit::run_history reopen(cli::option_table const& table, cli::run_arguments& arguments) {
  auto const& command = table.command;
  auto& options = arguments.options;
  // One word that is no folder, and does not look like one, is a message for the latest run.
  std::string const first = arguments.run_dir;
  std::error_code unknown;
  bool const is_path = std::filesystem::is_directory(first, unknown) ||
                       (first.find('/') != std::string::npos && first.find(' ') == std::string::npos);
  if (command.count("MESSAGE") == 0 && !is_path) options.instruction = std::exchange(arguments.run_dir, {});
  if (arguments.run_dir.empty()) {
    arguments.run_dir = remit::latest_run(remit::repository_root(options.repository));
    cli::note("going on with the latest run, " + arguments.run_dir.string());
  }

  auto [history, recorder] = remit::reopen_run(arguments.run_dir);
  if (!history.metadata().contains("flags"))
    throw remit::error("that run was made by another program, which must resume it");
  cli::restore_options(table, history.metadata()["flags"]);
  auto const named =
      command.count("--repo") > 0 ? std::filesystem::absolute(options.repository) : std::filesystem::path();
  auto const own = cli::checkout_of(history, named);
  options.repository = named.empty() ? own : named;
  options.listeners = {std::move(recorder)};
  return std::move(history);
}

int work(cli::option_table const& table, cli::run_arguments& arguments, std::size_t slots) try {
  cli::apply_user_config(table, arguments);
  if (arguments.broker.url.empty()) throw remit::error("a worker needs --nats URL");
  cli::serve(arguments, slots);
  return 0;
} catch (remit::error const& failure) {
  cli::note(failure.what());
  return cli::exit_wrong_call;
}

/// Parses the command line, runs its subcommand, and returns the exit code.
int run_subcommand(int argc, char** argv) {
  CLI::App app(
      "Coding agents that delegate. Children read or draft; only the root changes files with your approval.",
      "remit");
  app.set_version_flag("--version", "remit " REMIT_VERSION);
  app.require_subcommand(0, 1);

  cli::run_arguments arguments;
  auto& run = *app.add_subcommand("run", "Give a task to the team");
  run.add_option("TASK", arguments.options.instruction, "What to do, or - to read it from standard input")
      ->required();
  run.add_option("--run-dir", arguments.run_dir,
                 "Where to record the run; by default, under the XDG state directory")
      ->type_name("DIR");
  auto const run_table = cli::declare_options(run, arguments);

  auto& resume = *app.add_subcommand("resume", "Go on with a run, or give it a follow-up");
  resume.footer(
      "A run keeps each option that is not given anew, but for --approve, --shell and --no-shell. Its budget starts afresh.");
  resume.add_option("RUN_DIR", arguments.run_dir, "By default, this repository's latest run");
  resume.add_option("MESSAGE", arguments.options.instruction,
                    "A follow-up, or - to read it from standard input");
  for (auto* const command : {&run, &resume}) {
    command->add_flag("--json", arguments.json, "Print the result as one JSON object");
    command->add_option("--image", arguments.images, "A picture that goes with the task (repeats)")
        ->type_name("FILE")
        ->allow_extra_args(false);
  }
  auto const resume_table = cli::declare_options(resume, arguments);

  auto& worker = *app.add_subcommand("worker", "Run children for parents on other machines");
  std::size_t slots = remit::remote::worker_options{}.slots;
  worker.add_option("--repo", arguments.options.repository, "A clone, which is never changed")
      ->type_name("DIR");
  worker.add_option("--slots", slots, "Children at work at one time")->type_name("N")->capture_default_str();
  auto const worker_table = cli::declare_options(worker, arguments, true);

  auto& undo = *app.add_subcommand("undo", "Reverse what a run published");
  auto& apply = *app.add_subcommand("apply", "Publish the patch of a run that had --patch-only");
  auto& trace = *app.add_subcommand("trace", "Show what a run's agents did");
  std::filesystem::path html;
  std::filesystem::path repository;
  trace.add_flag("--json", arguments.json, "Print it as one JSON object");
  trace.add_option("--html", html, "Write it as one page, with the transcripts and diffs")->type_name("FILE");
  for (auto* const command : {&undo, &apply, &trace}) {
    command->add_option("RUN_DIR", arguments.run_dir, "By default, this repository's latest run");
    command
        ->add_option("--repo", repository,
                     command == &trace ? "Whose latest run"
                                       : "The checkout to change; by default, the run's own")
        ->type_name("DIR");
  }

  auto& runs = *app.add_subcommand("runs", "List this repository's runs, or prune the old ones");
  double days = 30;
  runs.add_option("--repo", arguments.options.repository, "Whose runs")->type_name("DIR");
  runs.add_flag("--json", arguments.json, "Print them as a JSON list");
  auto* const prune = runs.add_flag("--prune")->description(
      "Delete old runs, and their undo; never one with an unpublished draft or an open journal");
  runs.add_option("--older-than", days, "How old")
      ->type_name("DAYS")
      ->check(CLI::Range(0.0, 36'500.0).description(""))
      ->needs(prune)
      ->capture_default_str();

  auto& policies = *app.add_subcommand("policies", "Print who may do what, with which tools, as JSON");
  bool as_picture = false;
  bool of_revision = false;
  policies.add_flag("--mermaid", as_picture, "Print it as a Mermaid picture");
  policies.add_flag("--revision", of_revision, "Show the team that works on a revision");
  policies.add_flag("--patch-only", arguments.patch_only, "Show the team that leaves a patch");

  app.footer("For example:\n  remit run --model MODEL --check test='make test' \"Fix the failing test\"\n\n"
             "'remit run --help' lists the options, which can also be kept in " +
             remit::printable(cli::user_config_path().string()) + '.');

  try {
    app.parse(argc, argv);
  } catch (CLI::ParseError const& failure) {
    return app.exit(failure) == 0 ? 0 : cli::exit_wrong_call;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return cli::exit_wrong_call;
  }
  if (policies) {
    auto const manifest = cli::manifest_for(arguments.patch_only, of_revision);
    std::cout << (as_picture ? remit::to_mermaid(manifest) : manifest.dump(2) + '\n');
    return 0;
  }
  if (undo) return cli::undo_run(arguments.run_dir, repository);
  if (apply) return cli::apply_run(arguments.run_dir, repository);
  if (trace) return cli::show_trace(arguments.run_dir, repository, arguments.json, html);
  if (runs)
    return cli::show_runs(arguments.options.repository, *prune ? std::optional(days) : std::nullopt,
                          arguments.json);
  prepare_process();
  if (worker) return work(worker_table, arguments, slots);
  return cli::run(arguments, [&] {
    auto history = resume ? std::optional(reopen(resume_table, arguments)) : std::nullopt;
    auto const& table = resume ? resume_table : run_table;
    auto kept = cli::kept_options(table);
    cli::apply_user_config(table, arguments);
    cli::keep_endpoint_with_key(table, kept);
    arguments.options.metadata = {{"flags", kept}};
    cli::apply_repository_config(table, arguments);
    return history;
  });
}

} // namespace

int main(int argc, char** argv) try {
  reserve_standard_streams();
  auto const code = run_subcommand(argc, argv);
  if (std::cout.flush()) return code;
  cli::note("the result could not be written to standard output");
  return std::max(code, 1);
} catch (std::exception const& failure) {
  std::cerr << "remit: " << remit::printable(failure.what()) << '\n';
  return 1;
}
