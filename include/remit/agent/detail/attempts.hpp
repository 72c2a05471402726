#pragma once

#include <remit/agent/plan.hpp>
#include <remit/core/text.hpp>

#include <map>

namespace remit::detail {

/// Returns the id of one of a task's `count` attempts, which are numbered from 1.
inline std::string attempt_id(std::string const& id, std::size_t number, std::size_t count) {
  return count > 1 ? cat(id, '-', number) : id;
}

/// Replaces each dependency on a task by one on each of its attempts, of which there are `count_of(id)`.
void depend_on_attempts(dispatch_plan& plan, auto count_of) {
  for (auto& task : plan.agents)
    for (auto const& id : std::exchange(task.depends_on, {}))
      for (std::size_t number = 1, count = count_of(id); number <= count; ++number)
        task.depends_on.push_back(attempt_id(id, number, count));
}

/// Returns the plan with one task for each attempt. Those tasks keep `attempts`, which marks them as rivals.
inline dispatch_plan with_attempts(dispatch_plan plan, std::size_t most) {
  std::map<std::string, std::size_t> counts;
  for (auto const& task : std::exchange(plan.agents, {})) {
    auto const count = task.attempts.value_or(1);
    if (count == 0 || count > most || (count > 1 && plan.agents.size() + count > most))
      throw error(cat("agent '", utf8_prefix(task.id, 80),
                      "': each attempt is a child, and a dispatch has 1 to ", most));
    if (!counts.emplace(task.id, count).second)
      throw error(cat("the id '", utf8_prefix(task.id, 80), "' is used twice; give each agent its own"));
    for (std::size_t number = 1; number <= count; ++number)
      plan.agents.emplace_back(task).id = attempt_id(task.id, number, count);
  }
  depend_on_attempts(plan, [&](std::string const& id) { return counts.contains(id) ? counts.at(id) : 1; });
  return plan;
}

} // namespace remit::detail
