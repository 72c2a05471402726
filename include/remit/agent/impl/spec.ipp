#pragma once

#include <remit/agent/spec.hpp>

namespace remit::detail {

REMIT_DECL void agent_spec::add(tool_list const& more) {
  for (auto const& tool : more) {
    if (contains(tools, tool)) continue;
    auto const& name = tool->spec.name;
    if (contains(std::array{"yield", "dispatch_subagents", "read_artifact", "run_check", "merge_drafts",
                            "wait_agents", "message_agent", "cancel_agent"},
                 name))
      throw error(cat("the tool name '", name, "' is remit's own; choose another"));
    if (std::ranges::any_of(tools, [&](auto const& other) { return other->spec.name == name; }))
      throw error(cat("the ", role, " has two tools named '", name, "'"));
    tools.push_back(tool);
  }
}

REMIT_DECL void agent_spec::add(spec_ptr child) {
  std::string name(child->role);
  for (int number = 2; std::ranges::find(children, name, &child_spec::name) != children.end(); ++number)
    name = cat(child->role, '_', number);
  children.push_back({std::move(name), std::move(child)});
}

} // namespace remit::detail
