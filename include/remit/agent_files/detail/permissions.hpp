#pragma once

#include <remit/agent_files/agent_files.hpp>
#include <remit/agent_files/detail/tool_names.hpp>
#include <remit/agent_files/detail/yaml_values.hpp>

#include <array>
#include <functional>
#include <iterator>

/// Reads the settings of an agent file that grant and deny tools. Each of them can only narrow the others.
namespace remit::detail {

inline void keep_only(std::vector<std::string> names, agent_file& into) {
  if (std::ranges::any_of(names, names_commands)) into.limits_commands = true;
  if (!into.tools || contains(*into.tools, "*")) {
    into.tools = std::move(names);
  } else if (!contains(names, "*")) {
    for (auto& name : names) name = lowercase(name);
    std::erase_if(*into.tools, [&](std::string const& name) { return !contains(names, lowercase(name)); });
  }
}

inline void deny_editing(agent_file& into) {
  into.denied_tools.insert(into.denied_tools.end(), {"edit", "write"});
}

/// Reads a map that switches tools on and off. The map is taken as the complete list of tools if it switches
/// on a reading tool, or switches `*` off.
inline void read_tool_map(YAML::Node const& map, agent_file& into) {
  std::vector<std::string> granted;
  bool is_whole = false;
  for (auto const& entry : map) {
    auto name = text_of(entry.first, "a tool");
    bool const is_on = flag_of(entry.second, entry.first);
    is_whole =
        is_whole || (is_on ? contains(std::array{"read", "grep", "glob", "read_file", "search", "list_files"},
                                      lowercase(name))
                           : name == "*");
    if (is_on || name != "*") (is_on ? granted : into.denied_tools).push_back(std::move(name));
  }
  if (!is_whole) granted.emplace_back("*");
  keep_only(std::move(granted), into);
}

/// Reads `mode`, `permissionMode` or `defaultMode`. A mode that would skip approvals has no effect.
inline void read_mode(std::string const& key, YAML::Node const& value, agent_file& into) {
  auto const mode = plain_spelling(text_of(value, key));
  if (mode == "primary")
    into.is_offered = false;
  else if (mode == "plan" || mode == "readonly")
    deny_editing(into);
  else if (contains(std::array{"default", "ask", "manual", "auto", "acceptedits", "dontask",
                               "bypasspermissions", "delegate", "ignore"},
                    mode))
    into.unused_keys.push_back(key);
  else if (!contains(std::array{"", "subagent", "agent", "all"}, mode))
    refuse(value, cat(key, " '", value.Scalar(), "' is not known, and may be meant to restrict the agent"));
}

/// Holds one rule of `permissions`, in whichever form it was written.
struct permission_rule {
  std::string action;
  bool allows = false;
  bool is_by_pattern = false; ///< The rule is for some paths or commands only.
};

/// Tells whether an effect allows its action. An effect that is not understood denies it.
inline bool is_allowing(YAML::Node const& effect) {
  return contains(std::array{"allow", "ask", "true"}, plain_value(effect));
}

/// Reads `{action: edit, resource: "*", effect: deny}`.
inline permission_rule listed_rule(YAML::Node const& node) {
  if (!node.IsMap()) refuse(node, "a permission in a list needs an action and an effect");
  permission_rule rule;
  for (auto const& field : node) {
    auto const key = plain_value(field.first);
    if (key == "action")
      rule.action = text_of(field.second, key);
    else if (key == "effect")
      rule.allows = is_allowing(field.second);
    else if (key == "resource")
      rule.is_by_pattern = text_of(field.second, key) != "*";
    else
      refuse(field.first, "a permission in a list has only an action, a resource and an effect");
  }
  if (rule.action.empty()) refuse(node, "a permission in a list needs an action and an effect");
  return rule;
}

/// Reads `edit: deny`, `edit: {PATTERN: deny}` or `deny: [Edit]`.
inline std::vector<permission_rule> mapped_rules(YAML::Node const& key, YAML::Node const& value) {
  std::vector<permission_rule> rules;
  auto const name = text_of(key, "a permission");
  if (is_allowing(key) || resembles(plain_value(key), "deny") || value.IsSequence()) {
    // A list under any other word is not understood. The word may be a tool, and the list its patterns.
    for (auto& tool : tool_names_in(value)) rules.push_back({std::move(tool), is_allowing(key)});
    if (!is_allowing(key) && plain_value(key) != "deny") rules.push_back({name});
  } else if (value.IsMap()) {
    for (auto const& rule : value)
      rules.push_back({name, is_allowing(rule.second), text_of(rule.first, "a pattern") != "*"});
  } else {
    rules.push_back({name, is_allowing(value)});
  }
  return rules;
}

/// Tells whether the rules name a form such as `Bash(git diff:*)`, or go by command and deny some.
inline bool limit_commands(std::span<permission_rule const> rules) {
  bool const denies_some = std::ranges::any_of(rules, [](permission_rule const& rule) {
    return !rule.allows && (rule.action == "*" || names_shell(rule.action));
  });
  return std::ranges::any_of(rules, [&](permission_rule const& rule) {
    return names_commands(rule.action) || (denies_some && rule.is_by_pattern && names_shell(rule.action));
  });
}

/// Applies the rules to the file's tools. remit has no rules by pattern, so a tool that is denied for any
/// pattern is denied entirely, and a tool that is allowed for some patterns is not thereby allowed.
inline void apply_rules(std::span<permission_rule const> rules, agent_file& into) {
  if (limit_commands(rules)) into.limits_commands = true;
  std::vector<std::string> allowed;
  bool denies_rest = false;
  for (auto const& [action, allows, is_by_pattern] : rules) {
    if (is_by_pattern && !allows)
      into.unused_keys.push_back(cat("permission.", action, " by pattern (the tool is denied)"));
    denies_rest = denies_rest || (action == "*" && !allows);
    if (action == "*" || (allows && is_by_pattern)) continue;
    auto& list = allows ? allowed : into.denied_tools;
    list.push_back(action);
    if (lowercase(action) == "edit") list.emplace_back("write");
  }
  if (denies_rest) keep_only(std::move(allowed), into);
}

inline void read_permissions(YAML::Node const& node, agent_file& into) {
  std::vector<permission_rule> rules;
  if (node.IsSequence()) {
    for (auto const& each : node) {
      auto rule = listed_rule(each);
      // In a list, a later rule overrides an earlier one.
      if (rule.action == "*" && !rule.allows) std::erase_if(rules, std::mem_fn(&permission_rule::allows));
      rules.push_back(std::move(rule));
    }
  } else if (node.IsMap()) {
    for (auto const& entry : node)
      if (plain_value(entry.first).ends_with("mode"))
        read_mode(entry.first.Scalar(), entry.second, into);
      else
        std::ranges::move(mapped_rules(entry.first, entry.second), std::back_inserter(rules));
  } else if (plain_value(node) == "readonly") {
    deny_editing(into);
  } else {
    rules.push_back({"*", is_allowing(node)});
  }
  apply_rules(rules, into);
}

} // namespace remit::detail
