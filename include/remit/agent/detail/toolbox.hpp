#pragma once

#include <remit/agent/detail/agent_commands.hpp>
#include <remit/agent/detail/edit_pipeline.hpp>
#include <remit/agent/detail/prompts.hpp>
#include <remit/tool/detail/arguments.hpp>
#include <remit/tool/editing.hpp>

namespace remit::detail {

/// Holds what a model is given for one call.
struct tool_answer {
  std::string text{};
  std::vector<image> images{};
};

/// Answers one agent's tool calls. Its tools are fixed when the activation starts, and a model can reach
/// nothing that is not among them.
class toolbox {
public:
  /// Takes arguments that fit the tool's schema, and the most bytes that the model has room for.
  using body = std::function<std::string(json const& args, std::size_t room)>;

  /// Starts with the tools that the agent was compiled with.
  toolbox(agent_context const& agent, file_view& files, edit_pipeline& edits, agent_commands& commands,
          approvals& approver, gatekeeper const& gate, run_options const& options)
      : agent_(agent), files_(files), edits_(edits), commands_(commands), approvals_(approver), gate_(gate),
        options_(options) {
    for (auto const& tool : agent.spec.tools) {
      specs_.push_back(tool->spec);
      entries_.push_back(
          {{tool, &tool->schema},
           [this, tool](json const& args, std::size_t room) { return run_compiled(*tool, args, room); },
           tool->is_file_tool});
    }
  }

  toolbox(toolbox const&) = delete;
  toolbox& operator=(toolbox const&) = delete;

  /// Adds one of the `engine_tools`, which bounds its own result.
  void add(std::string_view name, json_schema schema, body run) {
    // A description may quote the repository's agent files.
    auto description = files_.source().settings().secrets.redact(std::exchange(schema.description, {}));
    specs_.push_back({std::string(name), std::move(description), schema.text()});
    entries_.push_back({share<json_schema const>(std::move(schema)), std::move(run)});
  }

  [[nodiscard]] std::span<tool_spec const> specs() const { return specs_; }

  /// Returns what the model reads: the result, or an error that says how to mend the call. It throws only
  /// `stopped_error`.
  tool_answer answer(tool_call const& call, std::size_t room) try {
    commands_.take_reports();
    images_.clear();
    auto text = to_utf8(agent_.noting_denial(call.name, [&] { return run(call, room); }));
    return {std::move(text), std::move(images_)};
  } catch (...) {
    if (current_kind() == error_kind::stopped) throw;
    auto parts = commands_.take_reports();
    parts.insert(parts.begin(), "error: " + current_message());
    return {fitted(join(parts, "\n"), room)};
  }

  /// Returns the result of a call that an interruption left unanswered, if that call must not be made again.
  /// Only the first such call `may_have_run`.
  [[nodiscard]] std::optional<std::string> answer_interrupted(tool_call const& call, bool may_have_run,
                                                              bool goes_on) const {
    auto const& progress = agent_.record.call;
    if (progress.changed && !(progress.dispatch && goes_on))
      return "done" + prompts::files_changed(agent_, *progress.changed);
    bool const acts_outside = std::ranges::any_of(agent_.spec.tools, [&](auto const& tool) {
      return tool->spec.name == call.name &&
             std::ranges::any_of(tool->needs, [](capability_facts const& need) {
               return !contains(
                   std::array{cap::read::name, cap::draft::name, cap::modify::name, cap::shell::name},
                   need.name);
             });
    });
    if (may_have_run && acts_outside && !progress.lacks_approval)
      return "error: the run was interrupted during this call, which may or may not have taken effect";
    if (!goes_on) return "error: the run was interrupted before this call was done";
    return std::nullopt;
  }

  /// Parses a call's arguments. Empty text counts as `{}`, since models send that for a tool with no
  /// arguments.
  static json arguments_of(tool_call const& call) {
    return trim(call.arguments).empty() ? json::object() : parse_json(call.arguments);
  }

private:
  struct entry {
    std::shared_ptr<json_schema const> schema;
    body run;
    bool takes_a_file = false; ///< See `tool_definition::is_file_tool`.
  };

  static std::string fitted(std::string_view text, std::size_t room) {
    return bounded(to_utf8(text), std::min(room, max_result_bytes));
  }

  std::string run(tool_call const& call, std::size_t room) {
    agent_.cancel.check();
    auto const found = std::ranges::find(specs_, call.name, &tool_spec::name);
    if (found == specs_.end()) {
      auto const names = map_to_vector(specs_, &tool_spec::name);
      throw denied_error(denial_cause::authority, cat("you have no tool '", utf8_prefix(call.name, 80),
                                                      "'; your tools are: ", join(names, ", ")));
    }
    auto const& tool = entries_[static_cast<std::size_t>(found - specs_.begin())];
    auto args = checked_arguments(*found, *tool.schema, arguments_of(call));
    if (tool.takes_a_file || call.name == "dispatch_subagents") make_paths_relative(files_, args);
    if (!options_.hooks.empty()) {
      hooked_args_ = tool.takes_a_file ? with_real_path(call.name, args) : args;
      gate_.run_hooks(agent_.who(), call.name, hooked_args_, agent_.cancel);
    }
    return tool.run(args, room);
  }

  /// Resolves `path`, so that a hook which looks for `src/a` also catches `./src//a` and a link to it.
  [[nodiscard]] json with_real_path(std::string_view tool, json args) const {
    if (!args.contains("path") || !args["path"].is_string()) return args;
    auto const link = tool == "delete_file" ? file_view::last_link::keep : file_view::last_link::follow;
    try {
      auto real = quote_path(files_.fork().start_of(args["path"].get_ref<std::string const&>(), link));
      args["path"] = std::move(real);
      return args;
    } catch (error const&) {
      return args; // The path names nothing that this agent can reach.
    }
  }

  /// Runs the tool on a private copy of the files, and then proposes its edits as one transaction.
  std::string run_compiled(tool_definition const& tool, json const& args, std::size_t room) {
    for (auto const& need : tool.needs) agent_.enclosing.require(need.name);
    for (auto const& need : tool.needs)
      if (need.needs_approval) approvals_.require_call(agent_, need.name, tool.spec.name, args);
    auto call = edits_.begin_call(page_within(room));
    call.run_command = std::bind_front(&agent_commands::run, &commands_);
    auto text = [&] {
      tool_call_bounds const bounds{tool.needs, files_, options_};
      tool_call_scope const scope(bounds);
      return fitted(tool.body(call, args), room);
    }();
    images_ = std::move(call.images);
    if (call.steps.empty() && call.checks.empty()) {
      files_.log() = std::move(call.files.log());
      return text;
    }
    return text + prompts::files_changed(agent_, edits_.commit_or_keep(edits_.propose(
                                                     tool.spec.name, hooked_args_, std::move(call))));
  }

  agent_context const& agent_;
  file_view& files_;
  edit_pipeline& edits_;
  agent_commands& commands_;
  approvals& approvals_;
  gatekeeper const& gate_;
  run_options const& options_;
  std::vector<tool_spec> specs_;
  std::vector<entry> entries_; ///< They are in the order of `specs_`.
  std::vector<image> images_;  ///< The pictures of the call in progress.
  json hooked_args_;           ///< The arguments of the call in progress, as hooks saw them.
};

} // namespace remit::detail
