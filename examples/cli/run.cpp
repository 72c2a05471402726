#include "run.hpp"

#include "progress.hpp"
#include "result.hpp"
#include "signals.hpp"
#include "team.hpp"
#include "workers.hpp"

#include <remit/agent_files/agent_files.hpp>
#include <remit/trace/run_directory.hpp>
#include <remit/transaction/terminal_approver.hpp>

#include <fstream>
#include <iostream>
#include <sstream>

#include <fcntl.h>
#include <unistd.h>

namespace cli {
namespace {

/// Decides who answers requests for approval, and with that, whether agents have a shell.
void choose_approver(run_arguments& arguments, bool task_was_piped) {
  approver ask = approve_everything;
  bool has_person = false;
  if (arguments.approve == "none") {
    ask = [](auto const&, approval_answer answer) { answer.deny("this run approves nothing"); };
  } else if (arguments.approve == "ask") {
    // The descriptor lasts as long as the process does.
    int const input = task_was_piped ? ::open("/dev/tty", O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    int const output = ::isatty(STDERR_FILENO) == 1 ? STDERR_FILENO : STDIN_FILENO;
    ask = terminal_approver(input, output);
    has_person = ::isatty(input) == 1 && ::isatty(output) == 1;
  }
  bool const is_granted = arguments.grants_shell;
  arguments.options.shell =
      (is_granted || has_person) && !arguments.forbids_shell ? shell_access::ask_once : shell_access::off;
  arguments.options.approver = [=](approval_request const& request, approval_answer answer) {
    if (is_granted && request.capability == cap::shell::name) return answer.allow();
    ask(request, std::move(answer));
  };
}

/// Starts the servers side by side. Returns their tools; a server that fails is left out.
toolset<cap::mcp> tools_of(mcp::config const& config, std::stop_token const& stop) {
  auto const started = mcp::start_servers(config, {stop});
  std::ranges::for_each(started.notes, note);
  toolset<cap::mcp> all;
  for (auto const& server : started.servers) all += server.tools<cap::mcp>();
  return all;
}

image read_image(std::filesystem::path const& path) try {
  std::ostringstream bytes;
  if (!(bytes << std::ifstream(path, std::ios::binary).rdbuf()))
    throw error("it is empty, or cannot be read");
  if (auto found = to_image(bytes.view())) return std::move(*found);
  throw error("it is not a PNG, a JPEG, a GIF or a WebP");
} catch (error& failure) {
  failure.add_context("--image " + path.string() + ": ");
  throw;
}

/// Prints the notes on agent files. If they are a summary, the details go into the run directory.
void show_notes(found_roles const& found, run_arguments& arguments) {
  std::ranges::for_each(found.notes, note);
  if (found.details == found.notes) return;
  auto const path = arguments.run_dir / "agent-files.txt";
  note("every note on the agent files is in " + path.string());
  // The run's first event creates the directory.
  arguments.options.listeners.emplace_back([path, lines = found.details](event const&) mutable {
    if (lines.empty()) return;
    std::ofstream file(path);
    for (auto const& line : std::exchange(lines, {})) file << printable_line(line) << '\n';
  });
}

/// Turns what was typed into the run's options.
void finish_options(run_arguments& arguments) {
  auto& options = arguments.options;
  bool const task_is_piped = options.instruction == "-";
  if (task_is_piped) {
    std::ostringstream text;
    text << std::cin.rdbuf();
    options.instruction = text.str();
  }
  std::ranges::transform(arguments.images, std::back_inserter(options.images), read_image);
  choose_approver(arguments, task_is_piped);
  options.secrets = secrets_in(arguments.models);
  for (auto const& script : arguments.hooks)
    options.hooks.push_back(hook::shell(script, arguments.hook_timeout, options.secrets));
  finish_checks(arguments);

  auto const root = repository_root(options.repository);
  for (auto* const globs : {&options.allow, &options.expose})
    for (auto& glob : *globs)
      if (glob.starts_with(root.string() + '/')) glob.erase(0, root.string().size());
  if (arguments.run_dir.empty()) arguments.run_dir = new_run_path(root);
  arguments.run_dir = std::filesystem::absolute(arguments.run_dir);
  options.hide = {arguments.run_dir};
  if (!arguments.mcp_config.empty()) options.protect = {arguments.mcp_config};
}

/// Starts or resumes the run, and returns its result. Throws if the arguments cannot start one.
run_result start(run_arguments& arguments, std::optional<run_history> history) {
  auto& options = arguments.options;
  finish_options(arguments);
  interrupt_watcher const interrupts;
  options.stop = interrupts.token();
  if (!arguments.broker.url.empty()) options.workers = join_pool(arguments.broker, options.stop);
  if (!history) options.listeners.push_back(record_in(arguments.run_dir));

  bool const on_revision = options.revision.has_value();
  auto const manifest = manifest_for(arguments.patch_only, on_revision);
  // A change that is under review must not write its reviewers' roles.
  auto const found =
      arguments.skips_agent_files
          ? found_roles{}
          : load_roles({options.repository,
                        on_revision || options.base != "HEAD" ? std::optional(options.base) : std::nullopt},
                       manifest);
  show_notes(found, arguments);
  auto roles = roles_in(manifest);
  for (auto const& role : found.roles) roles.insert(role.name);
  auto const models = choose_models(arguments.models, roles, found.models, options.budget.cost.has_value());
  auto const servers = arguments.mcp_config.empty()
                           ? toolset<cap::mcp>()
                           : tools_of(mcp::read_config(arguments.mcp_config), options.stop);

  progress shown;
  options.listeners.emplace_back([&](event const& happened) { shown.show(happened); });
  options.approver = shown.pausing_for(std::move(options.approver));
  return with_team(arguments.patch_only, on_revision, servers, [&](auto const& compiled) {
    auto const team = compiled.with_roles(found.roles);
    return history ? team.resume(models, std::move(*history), options) : team.run(models, options);
  });
}

} // namespace

void note(std::string const& text) { std::cerr << printable_line("remit: " + text) + '\n'; }

void finish_checks(run_arguments& arguments) {
  auto& options = arguments.options;
  for (auto const& given : arguments.checks) {
    auto const equals = given.find('=');
    if (equals == std::string::npos) throw error("--check takes NAME=COMMAND, not '" + given + "'");
    std::erase_if(options.checks,
                  [&](check const& earlier) { return earlier.name == given.substr(0, equals); });
    options.checks.push_back({given.substr(0, equals), given.substr(equals + 1), arguments.check_timeout});
  }
  options.sandbox.toolchains.insert(options.sandbox.toolchains.end(), arguments.toolchains.begin(),
                                    arguments.toolchains.end());
}

int run(run_arguments& arguments, preparation const& prepare) {
  run_result result;
  try {
    result = start(arguments, prepare());
  } catch (stopped_error const& failure) {
    result = {agent_status::cancelled, failure.what()};
  } catch (std::exception const& failure) {
    result = {agent_status::failed, failure.what()};
  }
  print_result(result, arguments);
  if (result.status == agent_status::completed) return 0;
  return result.status == agent_status::failed && result.agents.empty() ? exit_wrong_call : 1;
}

} // namespace cli
