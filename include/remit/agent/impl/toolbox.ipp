#pragma once

#include <remit/agent/impl/agent_state.ipp>
#include <remit/core/share.hpp>
#include <remit/core/text.hpp>
#include <remit/tool/reading.hpp>

namespace remit::detail {

/// The tools of one agent, fixed when it starts. A model can reach nothing that is not in here.
class toolbox {
public:
  using body = std::function<std::string(json const&)>;

  /// Starts with the tools that the agent was compiled with.
  explicit toolbox(agent_state& self) : self_(self) {
    for (auto const& tool : self.spec.tools) {
      specs_.push_back(tool->spec);
      entries_.push_back({{tool, &tool->schema},
                          [this, tool](json const& args) { return use(*tool, args); },
                          contains(reading_tools(), tool) || contains(editing_tools(), tool)});
    }
  }

  toolbox(toolbox const&) = delete;
  toolbox& operator=(toolbox const&) = delete;

  /// Adds one of the engine's own, which bounds its own result.
  void add(std::string name, std::string description, json_schema schema, body run) {
    specs_.push_back({std::move(name), std::move(description), schema.text()});
    entries_.push_back({share<json_schema const>(std::move(schema)), std::move(run)});
  }

  [[nodiscard]] std::span<tool_spec const> specs() const { return specs_; }

  /// What the model reads: the result, or an error that says how to mend the call. Only the end of the run
  /// throws.
  std::string answer(tool_call const& call) {
    try {
      return to_utf8(self_.noting_denial(call.name, [&] { return perform(call); }));
    } catch (stopped_error const&) {
      throw;
    } catch (...) {
      return bounded(to_utf8("error: " + current_message()), max_result_bytes);
    }
  }

  /// The same for a call that an interruption left with no result. Nothing is done twice: the first such call
  /// `may_have_run`, and unless the agent `goes_on`, none is run at all.
  std::string answer_again(tool_call const& call, bool may_have_run, bool goes_on) {
    auto const& past = self_.record.interrupted;
    if (past.changed && !(past.dispatch && goes_on)) return "done" + self_.changes_note(*past.changed);
    bool const acts_outside = std::ranges::any_of(self_.spec.tools, [&](auto const& tool) {
      return tool->spec.name == call.name &&
             std::ranges::any_of(tool->needs, [](capability_facts const& need) {
               return !contains(std::array{cap::read::name, cap::draft::name, cap::modify::name}, need.name);
             });
    });
    if (may_have_run && acts_outside && !past.unapproved)
      return "error: the run was interrupted during this call, which may or may not have taken effect";
    return goes_on ? answer(call) : "error: the run was interrupted before this call was done";
  }

  /// Models send nothing at all for a tool with no arguments.
  static json arguments_of(tool_call const& call) {
    return trim(call.arguments).empty() ? json::object() : parse_json(call.arguments);
  }

private:
  struct entry {
    std::shared_ptr<json_schema const> schema;
    body run;
    bool takes_a_file = false; ///< Only a built-in tool's `path` is known to name a file of the repository.
  };

  std::string perform(tool_call const& call) {
    self_.cancel.check();
    auto const found = std::ranges::find(specs_, call.name, &tool_spec::name);
    if (found == specs_.end()) {
      std::vector<std::string_view> names;
      for (auto const& spec : specs_) names.push_back(spec.name);
      throw denied_error(denial_cause::authority, cat("you have no tool '", utf8_prefix(call.name, 80),
                                                      "'; your tools are: ", join(names, ", ")));
    }
    auto const& tool = entries_[static_cast<std::size_t>(found - specs_.begin())];
    auto const args = arguments_of(call);
    tool.schema->check(args);
    if (!self_.run.options.hooks.empty()) {
      hooked_ = tool.takes_a_file ? with_real_path(call.name, args) : args;
      self_.run.gate.run_hooks(self_.who(), call.name, hooked_, self_.cancel);
    }
    return tool.run(args);
  }

  /// So that a hook that looks for `src/a` is passed neither by `./src//a` nor by a link to it.
  [[nodiscard]] json with_real_path(std::string_view tool, json args) const {
    if (!args.contains("path") || !args["path"].is_string()) return args;
    auto const link = tool == "delete_file" ? file_view::last_link::keep : file_view::last_link::follow;
    try {
      auto real = quote_path(self_.files.draft().start_of(args["path"].get_ref<std::string const&>(), link));
      args["path"] = std::move(real);
      return args;
    } catch (error const&) {
      return args; // It names nothing that this agent can reach.
    }
  }

  std::string use(tool_definition const& tool, json const& args) {
    for (auto const& need : tool.needs) self_.run.check_bounds(need.name);
    for (auto const& need : tool.needs)
      if (need.needs_approval) self_.approve_call(need.name, tool.spec.name, args);
    auto call = self_.begin_call();
    auto text = [&] {
      tool_call_bounds const bounds{tool.needs, self_.files, self_.run.options};
      tool_call_scope const scope(bounds);
      return bounded(to_utf8(tool.body(call, args)), max_result_bytes);
    }();
    if (call.steps.empty() && call.checks.empty()) {
      self_.files.log() = std::move(call.files.log());
      return text;
    }
    return text + self_.changes_note(self_.conclude(self_.propose(tool.spec.name, hooked_, std::move(call))));
  }

  agent_state& self_;
  std::vector<tool_spec> specs_;
  std::vector<entry> entries_;
  json hooked_; ///< The arguments of the call in progress, as hooks saw them.
};

} // namespace remit::detail
