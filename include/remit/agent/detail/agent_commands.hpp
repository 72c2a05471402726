#pragma once

#include <remit/agent/detail/agent_worktree.hpp>
#include <remit/agent/detail/output_store.hpp>
#include <remit/transaction/detail/gatekeeper.hpp>
#include <remit/workspace/detail/edits/foreign_changes.hpp>

namespace remit::detail {

/// Returns a command line that a shell would read as these arguments.
inline std::string command_line(std::span<std::string const> arguments) {
  return join(map_to_vector(arguments,
                            [](std::string const& word) {
                              bool const is_plain = !word.empty() && std::ranges::all_of(word, [](char c) {
                                return is_alphanumeric(c) || contains(std::string_view("_-./=:,+@"), c);
                              });
                              return is_plain ? word : cat('\'', replace_all(word, "'", R"('\'')"), '\'');
                            }),
              " ");
}

/// Runs one agent's commands, which have been approved. A command's changes become steps of the tool call
/// that ran it, and from there on they are edits like any other.
class agent_commands {
public:
  agent_commands(agent_context const& agent, gatekeeper const& gate, worktree_opener const& open,
                 output_store& outputs)
      : agent_(agent), gate_(gate), worktree_(agent, open, worktree_use::commands), outputs_(outputs) {}

  shell_result run(invocation& call, command_request const& request) {
    require_valid(request.arguments);
    drafted_step step{"shell", request.step};
    if (step.args.is_null()) {
      step.args = {{"command", command_line(request.arguments)}};
      gate_.run_hooks(agent_.who(), step.op, step.args, agent_.cancel);
    }
    gate_.run_guards(agent_.who(), step);

    auto ran = worktree_.run(request.arguments, request.timeout, call.files.fork(), request.keeps_changes);
    auto const logged =
        bounded(call.files.source().settings().secrets.redact(step.args["command"]), max_shown_bytes);
    agent_.emit(events::command_finished{{}, logged, ran.exit_code, ran.timed_out});
    bool const keeps = request.keeps_changes && !ran.timed_out && !ran.refusal;
    if (!ran.changed_paths.empty() && (ran.timed_out || !request.keeps_changes))
      ran.notes.push_back(
          cat("its changes to source files were dropped, because ",
              ran.timed_out ? "it timed out: " : "you cannot edit with it: ", list_paths(ran.changed_paths)));
    auto const id = cat(agent_.record.answered_calls + 1,
                        call_reports_.empty() ? "" : cat('-', call_reports_.size() + 1));
    auto report =
        cat(ran.timed_out ? "timed out" : cat("exit code ", ran.exit_code), '\n',
            with_notes(outputs_.shorten(id, ran.output, std::min(max_shown_bytes, call.page)), ran.notes));
    call_reports_.push_back(report);

    try {
      if (ran.refusal && !ran.timed_out) throw error(*ran.refusal);
      if (keeps) add_steps(call, ran.changes);
    } catch (error& refusal) {
      refusal.add_context("none of the command's changes was kept: ");
      throw;
    }
    return {{ran.exit_code, ran.timed_out, std::move(ran.output)},
            map_to_vector(ran.changed_paths, quote_path),
            keeps,
            std::move(report)};
  }

  /// Returns the report of each command since this was last called, for the error of a call that ran them.
  std::vector<std::string> take_reports() { return std::exchange(call_reports_, {}); }

  void close() { worktree_.close(); }

private:
  static constexpr std::size_t max_shown_bytes = 16 * kibibyte;
  static constexpr std::size_t max_argument_bytes = 120 * kibibyte; ///< Linux takes little more than this.

  static void require_valid(std::span<std::string const> arguments) {
    if (arguments.empty()) throw error("a command needs a program");
    for (auto const& each : arguments)
      if (each.size() > max_argument_bytes || each.find('\0') != npos)
        throw error(cat("a command cannot have a NUL byte in it, or more than ",
                        max_argument_bytes / kibibyte, " KiB in one argument"));
  }

  /// Adds one step for each file, under the name of the edit tool that hooks already know. A refusal leaves
  /// the call as it was.
  static void add_steps(invocation& call, std::span<file_change const> changes) {
    if (changes.empty()) return;
    auto edited = call.files;
    std::vector<drafted_step> steps;
    apply_foreign_changes(edited, changes, [&](file_change const& change) {
      json args{{"path", quote_path(change.path)}};
      if (change.after) args["content"] = to_utf8(*change.after.bytes);
      steps.push_back({change.after ? "write_file" : "delete_file", std::move(args), edited.take_recent()});
    });
    call.files = std::move(edited);
    std::ranges::move(steps, std::back_inserter(call.steps));
  }

  agent_context const& agent_;
  gatekeeper const& gate_;
  agent_worktree worktree_;
  output_store& outputs_;
  std::vector<std::string> call_reports_;
};

} // namespace remit::detail
