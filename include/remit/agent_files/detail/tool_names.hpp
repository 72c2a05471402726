#pragma once

#include <remit/agent_files/agent_files.hpp>
#include <remit/core/error.hpp>
#include <remit/core/spelling.hpp>

#include <array>
#include <set>

/// Translates the tool names of an agent file to remit's.
namespace remit::detail {

/// The names that other programs give to tools, each with a tool of remit's that it stands for.
inline constexpr auto usual_tool_names =
    std::to_array<std::pair<std::string_view, char const*>>({{"read", "read_file"},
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
                                                             {"subagent", "dispatch_subagents"},
                                                             {"webfetch", "fetch_url"}});

/// What else goes when one of those names is denied. A search shows the same lines as a read.
inline constexpr auto also_denied = std::to_array<std::pair<std::string_view, char const*>>(
    {{"read", "search"}, {"bash", "run_check"}, {"shell", "run_check"}});

/// Whether a denial covers `name`. It may end in `*`, and arguments in brackets do not limit it.
inline bool denial_covers(std::string_view denial, std::string_view name) {
  denial = denial.substr(0, denial.find('('));
  bool const is_prefix = consume_suffix(denial, "*");
  return lowercase(is_prefix ? name.substr(0, denial.size()) : name) == lowercase(denial);
}

/// The tools that can both change and create files. They need `edit` and `write` together, and go if either
/// is denied.
inline constexpr std::array compound_edits{"apply_patch", "delete_file", "tool_transaction"};

/// The tools that `names` grant. A grant for some arguments only cannot be kept to, and so is no grant.
inline std::set<std::string> tools_granted_by(std::vector<std::string> const& names) {
  std::set<std::string> tools(names.begin(), names.end());
  bool has_usual_edit = false;
  for (auto const& name : names) {
    has_usual_edit = has_usual_edit || lowercase(name) == "edit" || lowercase(name) == "write";
    for (auto const& [usual, own] : usual_tool_names)
      if (usual == lowercase(name)) tools.insert(own);
  }
  if (has_usual_edit && tools.contains("replace_text") && tools.contains("write_file"))
    tools.insert(compound_edits.begin(), compound_edits.end());
  return tools;
}

/// Every name by which a denial takes `tool` away.
inline std::vector<std::string> names_that_deny(std::string const& tool) {
  std::vector names{tool};
  for (auto const& [usual, own] : usual_tool_names)
    if (own == tool) names.emplace_back(usual);
  for (auto const& [usual, own] : also_denied)
    if (own == tool) names.emplace_back(usual);
  if (contains(compound_edits, tool)) names.insert(names.end(), {"edit", "write"});
  return names;
}

/// Every name that a denial can mean in the team of `manifest`.
inline std::set<std::string> known_tool_names(json const& manifest) {
  std::set<std::string> known;
  for (auto const& names : usual_tool_names) known.emplace(names.first);
  for (auto const& names : also_denied) known.emplace(names.first);
  for (auto const& agent : manifest.at("agents"))
    for (auto const& tool : agent.at("tools").items()) known.insert(tool.key());
  return known;
}

/// The file's denials that cover none of the `known` names. Throws `error` for one that looks like a
/// misspelling, because the tool that was meant would stay.
inline std::set<std::string> idle_denials(agent_file const& file, std::set<std::string> const& known) {
  std::set<std::string> idle;
  for (auto const& denial : file.denied_tools) {
    if (std::ranges::any_of(known, [&](auto const& name) { return denial_covers(denial, name); })) continue;
    auto const typed = plain_spelling(denial.substr(0, denial.find('(')));
    for (auto const& name : known)
      if (name.size() > 3 && resembles(typed, plain_spelling(name)))
        throw error(cat("the denied tool '", denial, "' is not known; did you mean '", name, "'?"));
    idle.insert(denial);
  }
  return idle;
}

} // namespace remit::detail
