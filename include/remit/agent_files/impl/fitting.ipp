#pragma once

#include <remit/agent_files/agent_files.hpp>
#include <remit/agent_files/detail/tool_names.hpp>
#include <remit/core/text.hpp>
#include <remit/core/words.hpp>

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
    if (is_one_of(name, "yield read_artifact read_output") || !grants(file, name) || denies(file, name))
      continue;
    if (!contains(tool.value(), json("shell")) || may_run_commands(file, name, tool.value()))
      kept.push_back(name);
  }
  return kept;
}

/// Builds the file's role on the child that suits it best. Throws `error` if there is no such child.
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
  return {file.name, of, file.description, file.prompt, tools_kept(file, children.at(of)), file.steps};
}

inline bool picks_model(agent_file const& file) {
  return !file.model.empty() && lowercase(file.model) != "inherit";
}

/// Names the first three of `all`, and counts the rest.
inline std::string first_few(std::span<std::string const> all) {
  auto const named = all.first(std::min<std::size_t>(all.size(), 3));
  return cat(join(named, ", "),
             named.size() < all.size() ? cat(" and ", all.size() - named.size(), " more") : "");
}

/// Groups the notes for the operator, so that many files with the same fault give one note.
class fitting_notes {
public:
  void add_dropped(std::string const& what, agent_file const& file) {
    if (auto& paths = paths_by_dropped_[what]; !contains(paths, file.path)) paths.push_back(file.path);
  }

  /// Records the tools and settings of `file` that `role` does not have.
  void add_all_dropped(agent_file const& file, role_variant const& role) {
    auto const kept = role.tools.value_or(std::vector<std::string>());
    for (auto const& name : file.tools.value_or(std::vector<std::string>()))
      if (name != "*" && !names_shell(name) &&
          std::ranges::find_first_of(kept, tools_granted_by({name})) == kept.end())
        add_dropped("the tool " + name, file);
    for (auto const& key : file.unused_keys) add_dropped("the setting " + key, file);
  }

  /// Records why `role`, which is built on `child`, lacks a shell that its file asks for.
  void add_dropped_shell(agent_file const& file, role_variant const& role, json const& child) {
    if (role.tools && contains(*role.tools, "shell")) return;
    auto const names = file.tools.value_or(std::vector<std::string>());
    auto const named = std::ranges::find_if(names, names_shell);
    if (file.limits_commands) {
      add_dropped("the shell, which cannot be limited to some commands,", file);
    } else if (!child.at("tools").contains("shell")) {
      if (named != names.end()) add_dropped("the tool " + *named, file);
    } else if (grants(file, "shell") && std::ranges::none_of(file.denied_tools, names_shell)) {
      add_dropped(cat("the shell, whose commands could ", denies(file, "shell") ? "read" : "edit",
                      " more than the file allows,"),
                  file);
    }
  }

  /// Records that a repository's file rewords a built-in role or picks a model, which the operator may not
  /// expect.
  void add_choices(agent_file const& file, bool is_built_in) {
    auto const model = picks_model(file) ? bounded(file.model, 100) : "";
    if (is_built_in)
      rewordings_.push_back(cat("the repository's ", file.path, " rewords the built-in role ", file.name,
                                model.empty() ? "" : ", and picks the model " + model));
    else if (!model.empty())
      roles_by_model_[model].push_back(file.name);
  }

  void append_to(std::vector<std::string>& notes) const {
    for (auto const& [what, paths] : paths_by_dropped_)
      notes.push_back(cat("dropped ", what, " from ", first_few(paths)));
    notes.insert(notes.end(), rewordings_.begin(), rewordings_.end());
    std::vector<std::string> picks;
    for (auto const& [model, roles] : roles_by_model_) picks.push_back(cat(model, " for ", first_few(roles)));
    if (!picks.empty()) notes.push_back("the repository's agent files pick the model " + join(picks, "; "));
  }

private:
  std::map<std::string, std::vector<std::string>> paths_by_dropped_; ///< Files, by what they lost.
  std::vector<std::string> rewordings_;
  std::map<std::string, std::vector<std::string>> roles_by_model_;
};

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
    found.roles.push_back({file.name, file.name, "Has no tools, because its agent file is broken.", "",
                           std::vector<std::string>(), std::nullopt});
    found.notes.push_back(cat("the role ", file.name, " has no tools until ", file.path, " is mended"));
  };
  for (auto const& file : files) {
    bool const is_first = names.insert(file.name).second;
    if (!is_first) notes.add_dropped("the role, whose name is taken,", file);
    if (is_first && file.is_broken) remove_tools(file);
    if (!is_first || file.is_broken || !file.is_offered) continue;
    try {
      if (manifest.at("agents").at(0).at("role") == file.name)
        throw error("that is the name of the root's role");
      for (auto const& name : unmatched_denials(file, known_tools))
        notes.add_dropped(cat("the denial of ", name, ", which names no tool,"), file);
      found.roles.push_back(fit(file, children, order));
    } catch (error const& failure) {
      found.notes.push_back(cat(file.path, ": ", failure.what()));
      remove_tools(file);
      continue;
    }
    if (picks_model(file)) found.models[file.name] = file.model;
    notes.add_all_dropped(file, found.roles.back());
    notes.add_dropped_shell(file, found.roles.back(), children.at(found.roles.back().of));
    if (file.is_from_repository) notes.add_choices(file, children.contains(file.name));
  }
  notes.append_to(found.notes);
  return found;
}
