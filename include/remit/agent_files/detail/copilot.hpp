#pragma once

#include <remit/agent_files/agent_files.hpp>
#include <remit/core/words.hpp>

#include <array>

/// Recognises GitHub Copilot's agent files, and translates their tool names to those of the other programs.
namespace remit::detail {

/// Pairs each of Copilot's tools and sets of tools with the names that it stands for.
inline constexpr auto copilot_tools = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"search", "read grep glob"}, {"codebase", "read grep glob"},
     {"readfile", "read"},         {"view", "read"},
     {"textsearch", "grep"},       {"usages", "grep"},
     {"filesearch", "glob"},       {"listdirectory", "glob"},
     {"findtestfiles", "glob"},    {"changes", "diff history"},
     {"edit", "edit write"},       {"editfiles", "edit write"},
     {"createfile", "write"},      {"create", "write"},
     {"execute", "bash"},          {"runcommands", "bash"},
     {"runinterminal", "bash"},    {"terminalcommand", "bash"},
     {"powershell", "bash"},       {"runtests", "run_check"},
     {"runtasks", "run_check"},    {"runtask", "run_check"},
     {"runsubagent", "agent"},     {"custom-agent", "agent"},
     {"web", "webfetch"},          {"fetch", "webfetch"},
     {"web_fetch", "webfetch"}});

/// Returns a name in lower case without its set, so that `edit/editFiles` is `editfiles` and `edit/*` is
/// `edit`. An MCP server's tool, such as `github/search`, keeps its prefix.
inline std::string without_tool_set(std::string_view name) {
  auto whole = lowercase(name);
  std::string_view tool = whole;
  auto const set = take_until(tool, '/');
  if (tool.empty() || !is_one_of(set, "read search edit execute web agent runcommands runtasks"))
    return whole;
  return std::string(tool == "*" ? set : tool);
}

inline bool is_copilot_path(std::string_view path) {
  return lowercase(path).ends_with(".agent.md") || has_any_of(path, {".github/agents/", ".copilot/agents/"});
}

/// Tells whether a file is Copilot's, by its path or by a tool name that only Copilot has. In any other file,
/// `edit` and `search` grant less, and a word such as `execute` may name a tool of the user's own.
inline bool is_copilot_file(agent_file const& file) {
  auto const is_only_copilots = [](std::string const& name) {
    return without_tool_set(name) != lowercase(name) ||
           is_one_of(name, "codebase editFiles runCommands runInTerminal findTestFiles");
  };
  return is_copilot_path(file.path) || (file.tools && std::ranges::any_of(*file.tools, is_only_copilots));
}

/// Returns `names`, and the names that Copilot means by them.
inline std::vector<std::string> with_copilot_meanings(std::vector<std::string> const& names) {
  auto all = names;
  for (auto const& name : names) {
    auto const tool = without_tool_set(name);
    if (name.ends_with("/*")) all.push_back(tool);
    for (auto const& [known, meanings] : copilot_tools)
      if (known == tool)
        for (auto const meaning : split(meanings, ' ')) all.emplace_back(meaning);
  }
  return all;
}

} // namespace remit::detail
