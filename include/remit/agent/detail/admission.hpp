#pragma once

#include <remit/agent/detail/agent_context.hpp>
#include <remit/plan/waves.hpp>
#include <remit/tool/detail/foreign_schema.hpp>

/// Checks all that can be checked of a plan before any child starts.
namespace remit::detail {

/// Holds what one child will be given.
struct admitted_child {
  agent_spec const* spec;
  limit_values limits;
  std::size_t max_steps;
  file_view files;
};

struct admitted_plan {
  wave_plan order; ///< It has only the dependencies within the plan.
  std::vector<admitted_child> children;
};

/// Throws if a child's globs reach files outside its parent's scope. The two scopes would be intersected in
/// any case, but the child would quietly see less than its parent meant it to.
inline void check_reach(std::span<std::string const> globs, file_view& parent) {
  if (globs.empty()) return;
  for (auto const& glob : globs)
    if (glob.starts_with('/'))
      throw error(
          cat("allowed_paths has '", glob, "', which is absolute; start it from the top of the repository"));
  if (parent.scope().is_everything()) return;
  glob_set const wanted(parent.with_paths_escaped(globs));
  auto const table = parent.table();
  for (auto const& file : table->files)
    if (wanted.contains(file->path) && !parent.scope().contains(file->path))
      throw denied_error(denial_cause::path_rule,
                         cat("allowed_paths (", join(globs, ", "),
                             ") reach files outside your own paths: ", parent.scope().description()));
}

/// Throws `error` if the parent cannot start this child on `snapshot`.
inline admitted_child admit_child(agent_context const& parent, run_ledger const& ledger,
                                  child_task const& task, file_view& snapshot) {
  parent.enclosing.require(cap::dispatch::name);
  if (task.id == "root") throw error("that id is taken by the root; choose another");
  if (trim(task.instruction).empty()) throw error("the instruction is empty");
  auto const& spec = parent.spec.child_named(task.role);
  if (auto const used = parent.record.children.find(task.id);
      used != parent.record.children.end() && ledger.is_running(*used->second))
    throw error("a child of that id is still at work; choose another");
  if (!task.output_schema.is_null()) {
    if (spec.report) throw error("its role has a report of its own, so it takes no output_schema");
    check_foreign_schema(task.output_schema, "output_schema");
  }
  if (task.attempts > 1 && !spec.drafts) throw error("attempts are for a role that edits");
  auto const ceiling = parent.limits.for_child();
  auto const limits = spec.limits(ceiling).lowered_to(ceiling);
  auto const steps = task.max_steps.value_or(limits.child_steps);
  if (steps == 0 || steps > limits.child_steps)
    throw error(cat("max_steps must be from 1 to ", limits.child_steps));
  check_reach(task.allowed_paths, snapshot);
  return {&spec, limits, std::min(steps, spec.most_steps), snapshot.narrowed(task.allowed_paths)};
}

/// Replaces each dependency on an earlier task that had attempts by those attempts.
inline dispatch_plan with_earlier_attempts(dispatch_plan plan, agent_record const& parent) {
  auto const number_of = [&](std::string const& id) {
    return parent.children.contains(id) ? parent.child_named(id).number : 0;
  };
  depend_on_attempts(plan, [&](std::string const& id) {
    bool const names_attempts =
        number_of(id + "-1") > number_of(id) && std::ranges::count(plan.agents, id, &child_task::id) == 0;
    return names_attempts ? parent.child_named(id + "-1").task.attempts.value_or(1) : 1;
  });
  return plan;
}

inline admitted_plan admit(agent_context const& parent, run_ledger const& ledger, dispatch_plan const& plan,
                           file_view& snapshot) {
  if (!parent.dispatches()) throw error("this agent may have no children");
  if (plan.agents.empty() || plan.agents.size() > parent.limits.children)
    throw error(cat("a dispatch has 1 to ", parent.limits.children, " agents, and this one has ",
                    plan.agents.size()));
  if (plan.background && plan.proposed_transaction)
    throw error("a background dispatch cannot have a proposed_transaction");
  if (auto const& edits = plan.proposed_transaction)
    check_step_count(*edits, parent.limits.transaction_steps, "proposed_transaction");

  std::vector<plan_node> nodes;
  std::set<std::string> ids;
  for (auto const& task : plan.agents) ids.insert(task.id);
  for (auto const& task : plan.agents)
    std::erase_if(nodes.emplace_back(plan_node{task.id, task.depends_on}).depends_on,
                  [&](std::string const& id) {
                    if (ids.contains(id) || !parent.record.children.contains(id)) return false;
                    if (ledger.is_running(parent.record.child_named(id)))
                      throw error(cat("'", task.id, "' depends on '", id,
                                      "', which is still at work; call wait_agents first"));
                    return true;
                  });
  admitted_plan admitted{build_waves(nodes), {}};
  for (auto const& task : plan.agents) {
    try {
      admitted.children.push_back(admit_child(parent, ledger, task, snapshot));
    } catch (error& failure) {
      failure.add_context(cat("agent '", task.id, "': "));
      throw;
    }
  }
  return admitted;
}

} // namespace remit::detail
