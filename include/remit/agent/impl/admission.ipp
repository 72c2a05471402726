#pragma once

#include <remit/agent/impl/agent_state.ipp>
#include <remit/agent/plan.hpp>
#include <remit/plan/waves.hpp>

namespace remit::detail {

/// What one child will be given.
struct admitted_child {
  agent_spec const* spec;
  limit_values limits;
  std::size_t max_steps;
  file_view files;
};

/// A plan that has passed every check that can be made before a child starts.
struct admitted_plan {
  wave_plan order;
  std::vector<admitted_child> children;
  file_view snapshot;
};

/// The plan with a task for each attempt. Those keep `attempts`, to show what they are.
inline dispatch_plan with_attempts(dispatch_plan plan, std::size_t most) {
  std::map<std::string, std::vector<std::string>> ids;
  std::vector<child_task> tasks;
  for (auto const& task : plan.agents) {
    auto const count = task.attempts.value_or(1);
    if (count == 0 || count > most || (count > 1 && tasks.size() + count > most))
      throw error(cat("agent '", utf8_prefix(task.id, 80),
                      "': each attempt is a child, and a dispatch has 1 to ", most));
    if (ids.contains(task.id))
      throw error(cat("the id '", utf8_prefix(task.id, 80), "' is used twice; give each agent its own"));
    for (std::size_t number = 1; number <= count; ++number) {
      tasks.push_back(task);
      if (count > 1) tasks.back().id += cat('-', number);
      ids[task.id].push_back(tasks.back().id);
    }
  }
  for (auto& task : tasks)
    for (auto const& id : std::exchange(task.depends_on, {})) {
      auto const& all = ids.try_emplace(id, std::vector{id}).first->second;
      task.depends_on.insert(task.depends_on.end(), all.begin(), all.end());
    }
  plan.agents = std::move(tasks);
  return plan;
}

inline agent_spec const& role_named(agent_state const& parent, std::string_view name) {
  std::vector<std::string_view> names;
  for (auto const& child : parent.spec.children) {
    if (child.name == name) return *child.spec;
    names.push_back(child.name);
  }
  throw error(cat("there is no role '", utf8_prefix(name, 80), "'; the roles are ", join(names, ", ")));
}

/// A child's scope is intersected with its parent's in any case. Globs that reach further are refused all
/// the same, because the child would quietly see less than its parent meant it to.
inline void check_reach(std::span<std::string const> globs, file_view& parent) {
  if (globs.empty()) return;
  for (auto const& glob : globs)
    if (glob.starts_with('/'))
      throw error(
          cat("allowed_paths has '", glob, "', which is absolute; start it from the top of the repository"));
  if (parent.scope().is_everything()) return;
  glob_set const wanted(globs);
  auto const table = parent.table();
  for (auto const& file : table->files)
    if (wanted.contains(file->path) && !parent.scope().contains(file->path))
      throw denied_error(denial_cause::path_rule,
                         cat("allowed_paths (", join(globs, ", "),
                             ") reach files outside your own paths: ", parent.scope().description()));
}

inline admitted_child admit_child(agent_state const& parent, child_task const& task, file_view& snapshot) {
  if (task.id == "root") throw error("that id is taken by the root; choose another");
  if (trim(task.instruction).empty()) throw error("the instruction is empty");
  auto const& spec = role_named(parent, task.role);
  if (task.attempts > 1 && !spec.drafts) throw error("attempts are for a role that edits");
  auto const ceiling = parent.limits.for_child();
  auto const limits = spec.limits(ceiling).lowered_to(ceiling);
  auto const steps = task.max_steps.value_or(limits.child_steps);
  if (steps == 0 || steps > limits.child_steps)
    throw error(cat("max_steps must be from 1 to ", limits.child_steps));
  check_reach(task.allowed_paths, snapshot);
  return {&spec, limits, steps, snapshot.narrowed(task.allowed_paths)};
}

/// Checks the plan, takes the snapshot that its children share, and reserves them from the budget.
inline admitted_plan admit(agent_state const& parent, dispatch_plan const& plan) {
  if (parent.limits.depth == 0 || parent.spec.children.empty())
    throw error("this agent may have no children");
  if (plan.agents.empty() || plan.agents.size() > parent.limits.children)
    throw error(cat("a dispatch has 1 to ", parent.limits.children, " agents, and this one has ",
                    plan.agents.size()));
  if (auto const& edits = plan.proposed_transaction;
      edits && (edits->steps.empty() || edits->steps.size() > parent.limits.transaction_steps))
    throw error(cat("proposed_transaction has 1 to ", parent.limits.transaction_steps,
                    " steps, and this one has ", edits->steps.size()));

  std::vector<plan_node> nodes;
  for (auto const& task : plan.agents) nodes.push_back({task.id, task.depends_on});
  admitted_plan admitted{build_waves(nodes), {}, parent.files.draft().frozen()};
  for (auto const& task : plan.agents) {
    try {
      admitted.children.push_back(admit_child(parent, task, admitted.snapshot));
    } catch (error& failure) {
      failure.add_context(cat("agent '", task.id, "': "));
      throw;
    }
  }
  parent.run.spent.reserve_children(plan.agents.size());
  return admitted;
}

} // namespace remit::detail
