#pragma once

#include <remit/agent_files/detail/permissions.hpp>
#include <remit/agent_files/detail/tool_names.hpp>
#include <remit/core/detail/number.hpp>
#include <remit/core/words.hpp>

#include <set>

/// Reads the settings of an agent file. A setting that may restrict the agent is obeyed, or refuses the file.
namespace remit::detail {

inline constexpr std::array step_keys{"steps", "maxsteps", "maxturns"};

/// Returns the restricting key that a line of `key: value` has or resembles, if any. Keys are in plain
/// spelling. Some keys are everyday words too, and count only with a value that would restrict.
inline std::optional<std::string> restricting_key_like(std::string const& key, std::string_view value) {
  if (key == "role" && is_plain_name(value)) return key;
  if (key == "mode" && contains(std::array{"primary", "plan", "readonly"}, plain_spelling(value))) return key;
  std::vector keys{"tools", "allowedtools", "disallowedtools", "permission", "permissions", "permissionmode"};
  if (value != "false") keys.insert(keys.end(), {"disable", "disabled", "readonly"});
  if (value != "true") keys.insert(keys.end(), {"enable", "enabled"});
  if (parse_number<std::size_t>(value)) keys.insert(keys.end(), step_keys.begin(), step_keys.end());
  if (contains(keys, key)) return key;
  auto const similar = std::ranges::find_if(keys, [&](char const* each) { return resembles(key, each); });
  return similar == keys.end() ? std::nullopt : std::optional<std::string>(*similar);
}

inline void read_unknown_setting(YAML::Node const& key, YAML::Node const& value, agent_file& into) {
  auto const plain = plain_value(key);
  // A rule such as `edit: deny` looks like a setting once it has lost its indentation.
  // `history` may also hold a file's list of changes.
  bool const denies_tool =
      plain == "history" ? plain_value(value) == "false" : is_built_in_tool(plain) && !is_allowing(value);
  bool const is_rule = plain_value(value) == "deny" || denies_tool;
  if (is_rule || restricting_key_like(plain, plain_value(value)) ||
      has_any_of(plain, {"tool", "permission", "allow", "deny", "denied", "forbid", "restrict"}))
    refuse(
        key,
        cat("the setting ", key.Scalar(),
            " is not known, and may be meant to restrict the agent; use tools, disallowedTools, permissions, steps or disabled"));
  if (plain_value(value) == "readonly")
    deny_editing(into);
  else if (plain != "color")
    into.unused_keys.push_back(key.Scalar());
}

inline void read_steps(std::string const& key, YAML::Node const& value, agent_file& into) {
  auto const steps = parse_number<std::size_t>(text_of(value, key)).value_or(0);
  if (steps == 0) refuse(value, key + " must be a whole number above 0");
  into.steps = std::min(steps, into.steps.value_or(steps));
}

/// Reads one of Copilot's own settings. Returns false for any other key.
inline bool read_copilot_setting(YAML::Node const& typed, YAML::Node const& value, agent_file& into) {
  auto const key = plain_value(typed);
  if (key == "disablemodelinvocation" || key == "infer") {
    if (flag_of(value, typed) != (key == "infer")) into.is_offered = false;
  } else if (key == "agents" && value.IsSequence()) {
    // A role cannot be held to some of its children, so it gets none.
    if (!contains(tool_names_in(value), "*")) into.denied_tools.emplace_back("agent");
  } else if (key == "model" && value.IsSequence()) {
    into.unused_keys.push_back(key);
  } else {
    return false;
  }
  return true;
}

inline void read_setting(YAML::Node const& typed, YAML::Node const& value, agent_file& into) {
  auto const key = plain_value(typed);
  std::map<std::string, std::string*> const texts{
      {"name", &into.name}, {"description", &into.description}, {"model", &into.model}, {"role", &into.role}};
  if (auto const text = texts.find(key); text != texts.end()) {
    *text->second = text_of(value, key);
  } else if (value.IsNull() && is_one_of(key, "tools allowedtools permission permissions")) {
    refuse(typed, typed.Scalar() + " is empty; indent what belongs to it, or remove it");
  } else if (contains(step_keys, key)) {
    read_steps(key, value, into);
  } else if (contains(std::array{"tools", "allowedtools"}, key)) {
    if (value.IsMap())
      read_tool_map(value, into);
    else
      keep_only(tool_names_in(value), into);
  } else if (key == "disallowedtools") {
    std::ranges::move(tool_names_in(value), std::back_inserter(into.denied_tools));
    if (std::ranges::any_of(into.denied_tools, names_commands)) into.limits_commands = true;
  } else if (contains(std::array{"permission", "permissions"}, key)) {
    read_permissions(value, into);
  } else if (contains(std::array{"disable", "disabled", "enable", "enabled"}, key)) {
    if (flag_of(value, typed) == key.starts_with("dis")) into.is_offered = false;
  } else if (key == "readonly") {
    if (flag_of(value, typed)) deny_editing(into);
  } else if (contains(std::array{"mode", "permissionmode"}, key)) {
    read_mode(typed.Scalar(), value, into);
  } else {
    read_unknown_setting(typed, value, into);
  }
}

/// Reads every setting, and returns the keys in plain spelling.
inline std::set<std::string> read_settings(YAML::Node const& settings, agent_file& into) {
  if (!settings.IsMap()) throw YAML::Exception({}, "the front matter must be lines of key: value");
  std::set<std::string> keys;
  for (auto const& entry : settings) {
    auto const typed = text_of(entry.first, "a key");
    if (auto const key = plain_spelling(typed); !key.empty() && !keys.insert(key).second)
      refuse(entry.first, typed + " is given twice");
    if (!read_copilot_setting(entry.first, entry.second, into)) read_setting(entry.first, entry.second, into);
  }
  return keys;
}

/// Throws for a line that looks like a restriction but is not among the `keys` that were read. This happens
/// when a stray space makes the line part of the setting above it.
inline void refuse_lost_restrictions(std::string_view yaml, std::set<std::string> const& keys) {
  std::size_t server_indent = npos; // An MCP server's own settings, such as its tools, are indented further.
  for (YAML::Mark mark; !yaml.empty(); ++mark.line) {
    auto const whole = take_until(yaml, '\n');
    auto const indent = whole.find_first_not_of(' ');
    if (indent > server_indent) continue;
    if (indent == 0)
      server_indent = plain_spelling(whole) == "mcpservers" ? yaml.find_first_not_of(' ') : npos;
    if (server_indent == 0) server_indent = npos;
    auto const line = replace_all(trim(whole), "：", ":");
    auto const end = line.find_first_of(":=#");
    if (end == npos || line[end] == '#') continue;
    auto const value = line.substr(end + 1, line.find('#') - end - 1);
    auto const typed = trim(std::string_view(line).substr(0, end));
    auto const plain = plain_spelling(typed);
    auto key = restricting_key_like(plain, trim(value));
    if (!key && !contains(typed, ' ') && has_any_of(plain, {"tools"}))
      key = has_any_of(plain, {"den", "block", "exclude", "forbid", "disable"}) ? "disallowedtools" : "tools";
    if (key && !keys.contains(*key))
      throw YAML::Exception(mark, cat("this line is not read as a setting; start it with '", *key,
                                      ": ', with no space before, or reword it"));
  }
}

} // namespace remit::detail
