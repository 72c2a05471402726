#pragma once

#include <remit/agent/impl/crew.ipp>

/// Which of the engine's own tools an agent gets.
namespace remit::detail {

inline json_schema dispatch_schema(agent_state const& self) {
  auto schema = schema_of<dispatch_plan>();
  auto& task = schema["agents"].members.at(0);
  for (auto const& child : self.spec.children) task["role"].choices.push_back(child.name);
  task["max_steps"].minimum = 1;
  task["max_steps"].maximum = self.limits.child_steps;
  task["output_schema"].type = json_schema::kind::map;
  task["output_schema"].members.resize(1);
  if (!self.spec.merges()) task.members.pop_back(); // attempts
  // A model reaches only the tools that it was given, so a proposal takes the editing ones.
  if (contains(self.spec.tools, editing_tools().back()))
    schema["proposed_transaction"].members = edit_plan_schema().members;
  else
    schema.members.pop_back();
  return schema;
}

struct wait_args {
  BOOST_HANA_DEFINE_STRUCT(wait_args, (std::vector<std::string>, ids));
  static constexpr std::array descriptions{
      field_note{"ids", "By default, all that you have not heard from", true}};
};
struct message_args {
  BOOST_HANA_DEFINE_STRUCT(message_args, (std::string, id), (std::string, message));
};
struct cancel_args {
  BOOST_HANA_DEFINE_STRUCT(cancel_args, (std::string, id));
};

inline void add_delegation(toolbox& tools, agent_state& self, crew& children) {
  tools.add("dispatch_subagents", dispatch_description(self), dispatch_schema(self),
            [&](json const& args) { return children.dispatch(read_checked<dispatch_plan>(args)); });
  tools.add("wait_agents", "Wait for children in the background to end, and get their reports.",
            schema_of<wait_args>(),
            [&](json const& args) { return children.wait(read_checked<wait_args>(args).ids); });
  tools.add(
      "message_agent",
      "Give a child a follow-up, and get its next report. It keeps its conversation and its draft, and gets your latest files.",
      schema_of<message_args>(), [&](json const& given) {
        auto const args = read_checked<message_args>(given);
        return children.message(args.id, args.message);
      });
  tools.add("cancel_agent", "Stop a child in the background. Its draft is kept.", schema_of<cancel_args>(),
            [&](json const& args) { return children.cancel(read_checked<cancel_args>(args).id); });
  if (self.spec.merges()) add_merge_drafts(tools, self);
}

inline void add_run_check(toolbox& tools, agent_state& self) {
  auto schema = schema_of<check_args>();
  schema["name"].choices = self.run.check_names();
  tools.add("run_check",
            "Run one of the operator's checks on your files, in a sandbox. Nothing that it writes is kept.",
            std::move(schema), [&self](json const& args) {
              std::vector const names{read_checked<check_args>(args).name};
              self.approve_checks(names);
              return require_passed(self.run_checks(self.files.draft(), names));
            });
}

inline void run_agent(agent_state& self, any_model const& model, assignment const& work) {
  crew children(self, model);
  toolbox tools(self);
  if (self.dispatches()) add_delegation(tools, self, children);
  if (self.spec.executes && !self.run.options.checks.empty()) add_run_check(tools, self);
  if (!self.is_root()) add_yield(tools, self);
  if (self.dispatches() || !self.record.dependencies.empty()) add_read_artifact(tools, self);
  if (auto const interrupted = std::exchange(self.record.background, {}); work.task.empty())
    children.take_up(interrupted);
  conversation(self, tools, model, [&] { return children.news(); }).hold(system_prompt(self), work);
}

} // namespace remit::detail
