#pragma once

#include <remit/agent/detail/engine_tools.hpp>
#include <remit/agent/manifest.hpp>

#include <set>

namespace remit {
namespace detail {

/// Sorts the names, so that a manifest does not depend on how an authority was spelled.
json sorted_names(auto const& items) {
  std::set<std::string_view> names;
  for (auto const& item : items) names.insert(item.name);
  return names;
}

inline json describe_tools(agent_spec const& spec, bool is_root) {
  auto tools = json::object();
  for (auto const& tool : spec.tools) tools[tool->spec.name] = sorted_names(tool->needs);
  // The manifest shows the most that the agent could be offered in any run.
  offer_conditions const most{spec, is_root, !spec.children.empty(), true, !is_root, true};
  for (auto const& tool : engine_tools)
    if (tool.is_offered(most)) tools[tool.name] = sorted_names(tool.needs);
  return tools;
}

/// Returns the description of each network tool. It names the tool's hosts, so a review sees them change.
inline json describe_network_tools(agent_spec const& spec) {
  auto tools = json::object();
  for (auto const& tool : spec.tools)
    if (lists(tool->needs, cap::network::name)) tools[tool->spec.name] = tool->spec.description;
  return tools;
}

/// Adds an agent and those below it, in the roster's order.
inline void describe_agents(agent_spec const& spec, std::string const& name, roster_view team, json& into) {
  auto const& agent = team[into.size()];
  auto const& terms = agent.approval;
  auto const& limits = agent.limits;
  into.push_back({{"name", name},
                  {"parent", agent.is_root() ? json() : into[agent.parent]["name"]},
                  {"role", agent.role},
                  {"authority", sorted_names(agent.authority)},
                  {"isolation", agent.isolation},
                  {"approval",
                   {{"name", terms.name},
                    {"asks", terms.asks},
                    {"counts_signers", terms.is_enough != nullptr},
                    {"grants", terms.grants_everything ? json("everything") : sorted_names(terms.grants)}}},
                  {"limits",
                   {{"children", limits.children},
                    {"child_steps", limits.child_steps},
                    {"transaction_steps", limits.transaction_steps},
                    {"depth", limits.depth}}},
                  {"tools", describe_tools(spec, agent.is_root())},
                  {"network_tools", describe_network_tools(spec)},
                  {"sees", sorted_names(agent.labels.entries())},
                  {"lifts", std::set<std::string_view>(agent.lifts.begin(), agent.lifts.end())}});
  for (auto const& child : spec.children)
    describe_agents(*child.spec, cat(name, '/', child.name), team, into);
}

REMIT_DECL json manifest_of(agent_spec const& root, roster_view team, team_cost worst, json rules) {
  auto agents = json::array();
  describe_agents(root, "root", team, agents);
  return {{"agents", std::move(agents)},
          {"rules", std::move(rules)},
          {"worst_case", {{"turns", worst.turns}, {"children", worst.children}, {"depth", worst.depth}}}};
}

/// Returns a name, a list of names, or an object's keys, as text that Mermaid cannot take for markup.
inline std::string mermaid_text(json const& names) {
  std::vector<std::string> parts;
  for (auto const& item : names.items()) {
    auto& text = parts.emplace_back();
    for (char const c : names.is_object() ? item.key() : item.value().get<std::string>())
      text += is_alphanumeric(c) || c == '_' || c == '/' || static_cast<unsigned char>(c) > 0x7F
                  ? std::string(1, c)
                  : cat('#', int{c}, ';');
  }
  return parts.empty() ? "none" : join(parts, ", ");
}

} // namespace detail

REMIT_DECL std::string to_mermaid(json const& manifest) {
  using detail::cat;
  using detail::mermaid_text;
  std::string text = "flowchart TD\n";
  std::map<json, std::size_t> numbers;
  for (auto const& agent : manifest.at("agents")) {
    auto const number = numbers.size();
    numbers[agent.at("name")] = number;
    auto const line = [&](char const* field) {
      return cat("<br/>", field, ": ", mermaid_text(agent.at(field)));
    };
    text +=
        cat("  a", number, "[\"<b>", mermaid_text(agent.at("name")), "</b>", line("role"), line("authority"),
            line("isolation"), "<br/>approval: ", mermaid_text(agent.at("approval").at("name")),
            line("tools"), line("sees"), "\"]\n");
    if (agent.at("parent").is_null()) continue;
    auto const lifts =
        agent.at("lifts").empty() ? "" : cat("|\"lifts ", mermaid_text(agent.at("lifts")), "\"|");
    text += cat("  a", numbers.at(agent.at("parent")), " -->", lifts, " a", number, '\n');
  }
  return text;
}

} // namespace remit
