#pragma once

#include <remit/agent/plan.hpp>
#include <remit/core/text.hpp>

#include <map>

namespace remit::detail {

/// Returns the plan with one task for each attempt. Those tasks keep `attempts`, which marks them as rivals.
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

} // namespace remit::detail
