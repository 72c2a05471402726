#pragma once

#include <remit/agent_files/agent_files.hpp>
#include <remit/core/error.hpp>
#include <remit/core/strings.hpp>

#include <array>
#include <set>

namespace remit::detail {

/// Which of remit's tools each of the usual names stands for. Those that can both change and create files
/// take `edit` and `write` together, and go if either is denied.
inline std::set<std::string> tools_meant_by(std::vector<std::string> const& names, bool are_denied) {
  constexpr std::array<std::pair<std::string_view, char const*>, 13> meanings{
      {{"read", "read_file"},
       {"read", "diff"},
       {"grep", "search"},
       {"glob", "list_files"},
       {"ls", "list_files"},
       {"list", "list_files"},
       {"edit", "replace_text"},
       {"multiedit", "replace_text"},
       {"write", "write_file"},
       {"patch", "apply_patch"},
       {"task", "dispatch_subagents"},
       {"agent", "dispatch_subagents"},
       {"webfetch", "fetch_url"}}};
  std::set<std::string> tools;
  for (auto const& name : names) {
    // A grant for some arguments only cannot be kept to, and so is no grant.
    auto const plain = are_denied ? name.substr(0, name.find('(')) : name;
    tools.insert(plain);
    for (auto const& [usual, own] : meanings)
      if (usual == lowercase(plain)) tools.insert(own);
    if (are_denied && lowercase(plain) == "read") tools.insert("search"); // It shows the same lines.
    if (are_denied && lowercase(plain) == "bash") tools.insert("run_check");
  }
  if (tools.count("replace_text") + tools.count("write_file") >= (are_denied ? 1U : 2U) &&
      std::ranges::any_of(names, [](auto const& name) {
        return lowercase(name).starts_with("edit") || lowercase(name) == "write" ||
               lowercase(name).starts_with("write(");
      }))
    tools.insert({"apply_patch", "delete_file", "tool_transaction"});
  return tools;
}

/// The tools of a child in the manifest that a file asks for.
inline std::vector<std::string> tools_kept(agent_file const& file, json const& child) {
  bool const wants_all = !file.tools || contains(*file.tools, "*");
  auto const wanted = tools_meant_by(file.tools.value_or(std::vector<std::string>()), false);
  auto const denied = tools_meant_by(file.denied_tools, true);
  auto const is_denied = [&](std::string const& tool) {
    return std::ranges::any_of(denied, [&](std::string_view pattern) {
      return consume_suffix(pattern, "*") ? tool.starts_with(pattern) : tool == pattern;
    });
  };
  std::vector<std::string> kept;
  for (auto const& tool : child.at("tools").items())
    if (tool.key() != "yield" && tool.key() != "read_artifact" &&
        (wants_all || wanted.contains(tool.key())) && !is_denied(tool.key()))
      kept.push_back(tool.key());
  return kept;
}

/// Throws `error` if no child will do.
inline role_variant fit(agent_file const& file, std::map<std::string, json> const& children,
                        std::vector<std::string> const& order) {
  auto const& named = file.role.empty() || children.contains(file.name) ? file.name : file.role;
  if (!file.role.empty() && !children.contains(file.role))
    throw error(cat("there is no role '", file.role, "' to build on; the roles are ", join(order, ", ")));
  // Checks alone are no reason to take a policy that can edit.
  auto const merit = [&](std::string const& name) {
    auto const kept = tools_kept(file, children.at(name));
    auto const asked = file.tools && contains(*file.tools, "run_check");
    return std::pair(kept.size() - (contains(kept, "run_check") && !asked ? 1 : 0),
                     -std::ssize(children.at(name).at("authority")));
  };
  if (order.empty()) throw error("the team has no child to build on");
  auto const of = children.contains(named) ? named : *std::ranges::max_element(order, {}, merit);
  return {file.name, of, file.description, file.prompt, tools_kept(file, children.at(of)), file.steps};
}

} // namespace remit::detail

REMIT_DECL remit::found_roles remit::fit_roles(std::span<agent_file const> files, json const& manifest) {
  using namespace detail;
  std::map<std::string, json> children;
  std::vector<std::string> order;
  for (auto const& agent : manifest.at("agents"))
    if (agent.at("parent") == "root")
      children[order.emplace_back(agent.at("name").get<std::string>().substr(5))] = agent;

  found_roles found;
  std::set<std::string> names;
  std::map<std::string, std::vector<std::string>> losers; // by what they lost
  for (auto const& file : files) {
    bool const is_first = names.insert(file.name).second;
    if (!is_first) losers["the role, whose name is taken,"].push_back(file.path);
    if (!is_first || !file.is_offered) continue;
    try {
      if (manifest.at("agents").at(0).at("role") == file.name)
        throw error("that is the name of the root's role");
      found.roles.push_back(fit(file, children, order));
    } catch (error const& failure) {
      found.notes.push_back(cat(file.path, ": ", failure.what()));
      continue;
    }
    if (!file.model.empty() && file.model != "inherit") found.models[file.name] = file.model;
    auto const kept = found.roles.back().tools.value_or(std::vector<std::string>());
    auto dropped = file.tools.value_or(std::vector<std::string>());
    std::erase_if(dropped, [&](std::string const& name) {
      return name == "*" || std::ranges::any_of(tools_meant_by({name}, false),
                                                [&](auto const& tool) { return contains(kept, tool); });
    });
    for (auto const& name : dropped) losers["the tool " + name].push_back(file.path);
    for (auto const& key : file.unused_keys) losers["the setting " + key].push_back(file.path);
  }
  for (auto const& [what, paths] : losers) {
    auto const named = std::span(paths).first(std::min<std::size_t>(paths.size(), 3));
    found.notes.push_back(
        cat("dropped ", what, " from ", join(named, ", "),
            named.size() < paths.size() ? cat(" and ", paths.size() - named.size(), " more") : ""));
  }
  return found;
}
