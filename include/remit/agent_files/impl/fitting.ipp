#pragma once

#include <remit/agent_files/agent_files.hpp>
#include <remit/agent_files/detail/notes.hpp>

#include <tuple>

namespace remit::detail {

/// Tells whether a file may have a tool that runs commands, given what the manifest says that the tool
/// `needs`. A command can make any edit, so one whose changes are kept is not for a file that denies an edit
/// tool. The shell must not be a file's only way to edit, either.
inline bool may_run_commands(agent_file const& file, std::string const& tool, json const& needs) {
  bool const is_shell = tool == "shell";
  if (denies(file, "shell") || (is_shell && file.limits_commands)) return false;
  if (!contains(needs, json("draft"))) return true;
  return std::ranges::none_of(edit_tools, [&](char const* edit) { return denies(file, edit); }) &&
         (!is_shell || std::ranges::any_of(edit_tools, [&](char const* edit) { return grants(file, edit); }));
}

/// Returns the tools of a child in the manifest that a file asks for, and may have.
inline std::vector<std::string> tools_kept(agent_file const& file, json const& child) {
  std::vector<std::string> kept;
  for (auto const& tool : child.at("tools").items()) {
    auto const& name = tool.key();
    if (is_one_of(name, engine_given_tools) || !grants(file, name) || denies(file, name)) continue;
    if (!contains(tool.value(), json("shell")) || may_run_commands(file, name, tool.value()))
      kept.push_back(name);
  }
  return kept;
}

/// Builds the file's role on the child that suits it best. Throws `error` if there is no such child, or if
/// the file's settings leave the role no tool.
inline role_variant fit(agent_file const& file, std::map<std::string, json> const& children,
                        std::vector<std::string> const& order) {
  auto const& named = file.role.empty() || children.contains(file.name) ? file.name : file.role;
  if (!file.role.empty() && !children.contains(file.role))
    throw error(cat("there is no role '", file.role, "' to build on; the roles are ", join(order, ", ")));
  // `run_check` counts only if the file names it, so that it does not favour a policy that can edit. The
  // shell only breaks a tie, since a run may have none.
  auto const score = [&](std::string const& name) {
    auto const& child = children.at(name);
    auto kept = tools_kept(file, child);
    if (!file.tools || !contains(*file.tools, "run_check")) std::erase(kept, "run_check");
    auto const shell_needs = std::erase(kept, "shell") > 0 ? child.at("tools").at("shell").size() : 0;
    return std::tuple(kept.size(), shell_needs, -std::ssize(child.at("authority")));
  };
  if (order.empty()) throw error("the team has no child to build on");
  auto const of = children.contains(named) ? named : *std::ranges::max_element(order, {}, score);
  auto kept = tools_kept(file, children.at(of));
  if (kept.empty() && (file.tools || !file.denied_tools.empty()))
    throw error(cat("the role would have no tool, because ",
                    file.denied_tools.empty() && file.tools && !file.tools->empty()
                        ? "it can have none of " + first_few(*file.tools)
                        : "its settings allow none"));
  return {file.name, of, file.description, file.prompt, std::move(kept), file.steps};
}

} // namespace remit::detail

REMIT_DECL remit::found_roles remit::fit_roles(std::span<agent_file const> files, json const& manifest) {
  using namespace detail;
  std::map<std::string, json> children;
  std::vector<std::string> order;
  for (auto const& agent : manifest.at("agents"))
    if (agent.at("parent") == "root")
      children[order.emplace_back(agent.at("name").get<std::string>().substr(5))] = agent;

  auto const known_tools = known_tool_names(manifest);
  found_roles found;
  fitting_notes notes;
  std::set<std::string> names;
  // A broken file may have been meant to narrow the compiled child of its name, so that child gets no tools.
  auto const remove_tools = [&](agent_file const& file) {
    if (!children.contains(file.name)) return;
    found.roles.push_back({file.name, file.name,
                           "Has no tools, because its agent file is broken or allows none.", "",
                           std::vector<std::string>(), std::nullopt});
    notes.add(cat("the role ", file.name, " has no tools until ", file.path, " is mended"));
  };
  for (auto const& file : files) {
    bool const is_first = names.insert(file.name).second;
    if (!file.fault.empty()) notes.add_left_out(file.fault);
    if (!is_first && !file.is_broken) notes.add_dropped("the role, whose name is taken,", file);
    if (is_first && file.is_broken) remove_tools(file);
    if (!is_first || file.is_broken || !file.is_offered) continue;
    try {
      if (manifest.at("agents").at(0).at("role") == file.name)
        throw error("that is the name of the root's role");
      for (auto const& name : unmatched_denials(file, known_tools))
        notes.add_dropped(cat("the denial of ", name, ", which names no tool,"), file);
      found.roles.push_back(fit(file, children, order));
    } catch (error const& failure) {
      notes.add_left_out(cat(file.path, ": ", failure.what()));
      remove_tools(file);
      continue;
    }
    if (picks_model(file)) found.models[file.name] = file.model;
    notes.add_all_dropped(file, found.roles.back());
    notes.add_dropped_shell(file, found.roles.back(), children.at(found.roles.back().of));
    if (file.is_from_repository) notes.add_choices(file, children.contains(file.name));
  }
  notes.write_to(found);
  return found;
}
