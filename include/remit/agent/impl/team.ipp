#pragma once

#include <remit/agent/detail/engine_tools.hpp>
#include <remit/agent/team.hpp>

namespace remit::detail {

REMIT_DECL void agent_spec::add(tool_list const& more) {
  for (auto const& tool : more) {
    if (contains(tools, tool)) continue;
    auto const& name = tool->spec.name;
    if (std::ranges::count(engine_tools, name, &engine_tool::name) > 0)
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

REMIT_DECL spec_ptr without_commands(spec_ptr const& agent) {
  if (agent->make_opener == nullptr) return agent;
  auto made = *agent;
  if (!made.compiled) made.compiled = agent;
  std::erase_if(made.tools, [](auto const& tool) { return lists(tool->needs, cap::shell::name); });
  for (auto& child : made.children) child.spec = without_commands(child.spec);
  return share<agent_spec const>(std::move(made));
}

REMIT_DECL spec_ptr with_variants(agent_spec const& root, std::span<role_variant const> variants) {
  auto made = root;
  for (auto const& variant : variants) {
    auto const compiled = std::ranges::find(root.children, variant.of, &child_spec::name);
    if (compiled == root.children.end()) throw error(cat("the root has no child '", variant.of, "'"));
    if (!is_safe_id(variant.name) || variant.steps == 0U)
      throw error(cat("the role '", variant.name, "' needs a plain name, and at least one step"));
    auto child = *compiled->spec;
    if (!child.compiled) child.compiled = compiled->spec;
    child.role = variant.name;
    child.description = variant.description;
    if (!variant.prompt.empty()) child.prompt = variant.prompt;
    child.most_steps = std::min(child.most_steps, variant.steps.value_or(limit_values::none));
    auto const keeps = [&](std::string_view name) {
      return !variant.tools || contains(*variant.tools, name);
    };
    std::erase_if(child.tools, [&](auto const& tool) { return !keeps(tool->spec.name); });
    child.executes = child.executes && keeps("run_check");
    if (!keeps("dispatch_subagents")) child.children.clear();
    auto place = std::ranges::find(made.children, variant.name, &child_spec::name);
    if (place == made.children.end())
      place = made.children.insert(place, {variant.name, nullptr});
    else if (variant.name != variant.of)
      throw error(cat("the role '", variant.name, "' is there already"));
    place->spec = share<agent_spec const>(std::move(child));
  }
  return share<agent_spec const>(std::move(made));
}

} // namespace remit::detail
