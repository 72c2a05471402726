#pragma once

#include <remit/agent_files/detail/copilot.hpp>
#include <remit/core/error.hpp>
#include <remit/core/spelling.hpp>
#include <remit/core/words.hpp>

#include <array>
#include <set>

/// Translates the tool names of an agent file to remit's.
namespace remit::detail {

/// Pairs each name that other programs give to a tool with a tool of remit's that it stands for.
inline constexpr auto tool_aliases =
    std::to_array<std::pair<std::string_view, char const*>>({{"read", "read_file"},
                                                             {"read", "diff"},
                                                             {"read", "history"},
                                                             {"bash", "shell"},
                                                             {"shell", "shell"},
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
                                                             {"subagent", "dispatch_subagents"},
                                                             {"webfetch", "fetch_url"}});

/// Lists the further tools that are removed when an alias is denied. A search or a command shows the same
/// lines as a read.
inline constexpr auto also_denied = std::to_array<std::pair<std::string_view, char const*>>(
    {{"read", "search"}, {"read", "shell"}, {"bash", "run_check"}, {"shell", "run_check"}});

/// Lists the tools that come with the shell. They do its usual jobs in a run that has no shell.
inline constexpr std::array shell_companions{"read_file", "search", "list_files", "history", "run_check"};

/// Lists the tools that the engine gives a role by itself. A file can neither grant nor deny them.
inline constexpr std::string_view engine_given_tools = "yield read_artifact read_output read_skill";

/// Tells whether `name` is the shell's, with or without commands in brackets.
inline bool names_shell(std::string_view name) {
  auto const tool = lowercase(trim(take_until(name, '(')));
  return tool == "shell" || contains(with_copilot_meanings({tool}), "bash");
}

/// Tells whether `name` is the shell for some commands only, as `Bash(git diff:*)` is.
inline bool names_commands(std::string_view name) { return names_shell(name) && contains(name, '('); }

/// Tells whether `name` is the shell for a git command whose job `history` does.
inline bool names_history_command(std::string_view name) {
  if (!names_commands(name)) return false;
  take_until(name, '(');
  return contains(std::array{"git log", "git show", "git blame"},
                  trim(name.substr(0, name.find_first_of(":*)"))));
}

/// Tells whether a denial covers `name`. A denial may end in `*`, and arguments in brackets do not limit it.
inline bool denial_covers(std::string_view denial, std::string_view name) {
  denial = denial.substr(0, denial.find('('));
  bool const is_prefix = consume_suffix(denial, "*");
  return lowercase(is_prefix ? name.substr(0, denial.size()) : name) == lowercase(denial);
}

/// These tools can both change and create files. They need both `edit` and `write`, and are removed if either
/// is denied.
inline constexpr std::array compound_edits{"apply_patch", "delete_file", "tool_transaction"};

inline constexpr std::array edit_tools{"replace_text", "write_file", "apply_patch", "delete_file",
                                       "tool_transaction"};

/// Tells whether a word in plain spelling is a name of one of remit's tools.
inline bool is_built_in_tool(std::string const& word) {
  auto const is_named = [&](auto const& names) {
    return word == names.first || word == plain_spelling(names.second);
  };
  return std::ranges::any_of(tool_aliases, is_named) || std::ranges::any_of(also_denied, is_named) ||
         std::ranges::any_of(compound_edits, [&](char const* name) { return word == plain_spelling(name); });
}

/// Returns the tools that `names` grant in `file`. A grant that is limited to some arguments cannot be
/// enforced, so it grants nothing, except that `Bash(git log:*)` and its like grant `history`.
inline std::set<std::string> tools_granted_by(std::vector<std::string> names, agent_file const& file) {
  if (is_copilot_file(file)) names = with_copilot_meanings(names);
  std::set<std::string> tools(names.begin(), names.end());
  bool has_edit_alias = false;
  for (auto const& name : names) {
    has_edit_alias = has_edit_alias || lowercase(name) == "edit" || lowercase(name) == "write";
    for (auto const& [alias, own] : tool_aliases)
      if (alias == lowercase(name)) tools.insert(own);
    if (names_history_command(name)) tools.insert("history");
  }
  if (tools.contains("shell")) tools.insert(shell_companions.begin(), shell_companions.end());
  if (has_edit_alias && tools.contains("replace_text") && tools.contains("write_file"))
    tools.insert(compound_edits.begin(), compound_edits.end());
  return tools;
}

/// Returns every name whose denial removes `tool`.
inline std::vector<std::string> names_that_deny(std::string const& tool) {
  std::vector names{tool};
  for (auto const& [alias, own] : tool_aliases)
    if (own == tool) names.emplace_back(alias);
  for (auto const& [alias, own] : also_denied)
    if (own == tool) names.emplace_back(alias);
  if (contains(compound_edits, tool)) names.insert(names.end(), {"edit", "write"});
  return names;
}

/// Returns the file's denials, and the names that they stand for as Copilot's. `edit` and `search` have a
/// narrower meaning in other programs' files.
inline std::vector<std::string> denials_of(agent_file const& file) {
  std::vector<std::string> copilots;
  for (auto const& denial : file.denied_tools) {
    auto const name = denial.substr(0, denial.find('('));
    if (!is_copilot_file(file) && is_one_of(lowercase(name), "edit search")) continue;
    copilots.push_back(name);
    for (auto const& tool : copilot_tools)
      if (denial_covers(without_tool_set(name), tool.first)) copilots.emplace_back(tool.first);
  }
  auto denials = with_copilot_meanings(copilots);
  denials.insert(denials.end(), file.denied_tools.begin(), file.denied_tools.end());
  return denials;
}

inline bool denies(agent_file const& file, std::string const& tool) {
  auto const denials = denials_of(file);
  return std::ranges::find_first_of(denials, names_that_deny(tool), denial_covers) != denials.end();
}

/// Tells whether the file asks for `tool`, whether or not it denies it too.
inline bool grants(agent_file const& file, std::string const& tool) {
  return !file.tools || contains(*file.tools, "*") || tools_granted_by(*file.tools, file).contains(tool);
}

/// Returns every name that a denial can refer to in the team of `manifest`.
inline std::set<std::string> known_tool_names(json const& manifest) {
  std::set<std::string> known;
  for (auto const& names : tool_aliases) known.emplace(names.first);
  for (auto const& names : also_denied) known.emplace(names.first);
  for (auto const& names : copilot_tools) known.emplace(names.first);
  for (auto const& agent : manifest.at("agents"))
    for (auto const& tool : agent.at("tools").items())
      if (!is_one_of(tool.key(), engine_given_tools)) known.insert(tool.key());
  return known;
}

/// Returns the file's denials that cover none of the `known` names. Throws `error` for a denial that looks
/// like a misspelling, because the agent would keep the tool that was meant.
inline std::set<std::string> unmatched_denials(agent_file const& file, std::set<std::string> const& known) {
  std::set<std::string> unmatched;
  for (auto const& denial : file.denied_tools) {
    auto const tool = without_tool_set(denial.substr(0, denial.find('(')));
    if (std::ranges::any_of(known, [&](auto const& name) { return denial_covers(tool, name); })) continue;
    auto const typed = plain_spelling(tool);
    for (auto const& name : known)
      if (name.size() > 3 && resembles(typed, plain_spelling(name)))
        throw error(cat("the denied tool '", denial, "' is not known; did you mean '", name, "'?"));
    unmatched.insert(denial);
  }
  return unmatched;
}

} // namespace remit::detail
