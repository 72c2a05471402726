#pragma once

#include <remit/agent_files/agent_files.hpp>
#include <remit/core/number.hpp>
#include <remit/workspace/file_table.hpp>
#include <remit/workspace/text_form.hpp>

#include <yaml-cpp/yaml.h>

#include <set>

namespace remit::detail {

inline constexpr std::size_t max_agent_file_bytes = 256 * kibibyte;

/// A key in lower case, less its `-` and `_`.
inline std::string plain_key(std::string_view key) {
  return replace_all(replace_all(lowercase(key), "-", ""), "_", "");
}

/// Whether the first line of `text` starts another setting, and not a turn of an example dialogue.
inline bool starts_setting(std::string_view text) {
  auto const key = text.substr(0, text.find_first_of(":\n"));
  return text.starts_with('#') ||
         (is_plain_name(key) && text.substr(key.size()).starts_with(':') &&
          !contains(std::array{"user", "assistant", "context", "example", "examples", "commentary"},
                    lowercase(key)));
}

/// People write a description as prose, with colons, `#` and more lines, which YAML would refuse or cut. This
/// puts it in quotes, as it does a lone `*`, and keeps every line in its place.
inline std::string with_prose_quoted(std::string_view yaml) {
  std::string out;
  while (!yaml.empty()) {
    auto const line = take_until(yaml, '\n');
    auto rest = line;
    auto const key = take_until(rest, ':');
    std::string prose(trim(rest));
    if (prose != "*" && (lowercase(key) != "description" || prose.empty() ||
                         contains(std::string_view("\"'|>"), prose.front()))) {
      out += cat(line, '\n');
      continue;
    }
    while (prose != "*" && !yaml.empty() && !starts_setting(yaml))
      prose += cat("\n ", trim(take_until(yaml, '\n')));
    out += cat(key, ": '", replace_all(prose, "'", "''"), "'\n");
  }
  return out;
}

[[noreturn]] inline void refuse(YAML::Node const& node, std::string const& why) {
  throw YAML::Exception(node.Mark(), why);
}

inline std::string text_of(YAML::Node const& node, std::string const& key) {
  if (!node.IsScalar() && !node.IsNull()) refuse(node, key + " must be text");
  return node.IsNull() ? "" : std::string(trim(node.Scalar()));
}

inline bool flag_of(YAML::Node const& node, std::string const& key) {
  bool flag = false;
  if (!YAML::convert<bool>::decode(node, flag)) refuse(node, key + " must be true or false");
  return flag;
}

/// A list, or text with commas. A name may have brackets with commas of its own, as `Task(a, b)` does.
inline std::vector<std::string> tool_names_in(YAML::Node const& node) {
  std::string text;
  if (node.IsSequence())
    for (auto const& each : node) text += text_of(each, "a tool") + ',';
  else
    text = text_of(node, "tools");
  std::vector<std::string> names(1);
  bool in_brackets = false;
  for (char const c : text) {
    in_brackets = c == '(' || (in_brackets && c != ')');
    if (!in_brackets && contains(std::string_view(", \t\n"), c))
      names.emplace_back();
    else
      names.back() += c;
  }
  std::erase(names, "");
  return names;
}

/// A map switches tools on and off. One that switches on a way to read, or switches `*` off, lists them all.
inline void read_tool_map(YAML::Node const& map, agent_file& into) {
  std::vector<std::string> granted;
  bool is_whole = false;
  for (auto const& entry : map) {
    auto name = text_of(entry.first, "a tool");
    bool const is_on = flag_of(entry.second, name);
    is_whole =
        is_whole || (is_on ? contains(std::array{"read", "grep", "glob", "read_file", "search", "list_files"},
                                      lowercase(name))
                           : name == "*");
    if (is_on || name != "*") (is_on ? granted : into.denied_tools).push_back(std::move(name));
  }
  if (!is_whole) granted.emplace_back("*");
  into.tools = std::move(granted);
}

/// remit has no rules by pattern, so a tool that is denied for any is denied for all.
inline void read_permissions(YAML::Node const& node, agent_file& into) {
  auto const is_deny = [](YAML::Node const& value) { return value.IsScalar() && value.Scalar() == "deny"; };
  if (is_deny(node)) into.tools.emplace();
  if (!node.IsMap()) return;
  std::vector<std::string> allowed;
  bool denies_rest = false;
  for (auto const& entry : node) {
    auto const name = text_of(entry.first, "a permission");
    bool is_denied = is_deny(entry.second);
    if (entry.second.IsMap())
      for (auto const& rule : entry.second) is_denied = is_denied || is_deny(rule.second);
    if (entry.second.IsMap() && is_denied)
      into.unused_keys.push_back(cat("permission.", name, " by pattern (the tool is denied)"));
    denies_rest = denies_rest || (name == "*" && is_denied);
    auto& list = is_denied ? into.denied_tools : allowed;
    if (name != "*") list.push_back(name);
    if (name == "edit") list.emplace_back("write");
  }
  if (!denies_rest) return;
  if (into.tools && !contains(*into.tools, "*"))
    std::erase_if(*into.tools, [&](std::string const& name) { return !contains(allowed, lowercase(name)); });
  else
    into.tools = std::move(allowed);
}

inline bool is_permissions(std::string_view key) { return key == "permission" || key == "permissions"; }

inline void read_setting(std::string const& typed, YAML::Node const& value, agent_file& into) {
  auto const key = plain_key(typed);
  std::map<std::string, std::string*> const texts{
      {"name", &into.name}, {"description", &into.description}, {"model", &into.model}, {"role", &into.role}};
  if (auto const text = texts.find(key); text != texts.end()) {
    *text->second = text_of(value, key);
  } else if (key == "steps" || key == "maxsteps" || key == "maxturns") {
    into.steps = number_in<std::size_t>(text_of(value, key));
    if (into.steps.value_or(0) == 0) refuse(value, key + " must be a whole number above 0");
  } else if (key == "tools" || key == "allowedtools") {
    if (value.IsMap())
      read_tool_map(value, into);
    else if (!value.IsNull())
      into.tools = tool_names_in(value);
  } else if (key == "disallowedtools") {
    std::ranges::move(tool_names_in(value), std::back_inserter(into.denied_tools));
  } else if (key == "disable" || key == "mode") {
    into.is_offered =
        into.is_offered && (key == "mode" ? text_of(value, key) != "primary" : !flag_of(value, key));
  } else if (key == "permissionmode" && text_of(value, key) == "plan") {
    into.denied_tools.insert(into.denied_tools.end(), {"edit", "write"});
  } else if (!is_permissions(key) && key != "color") {
    into.unused_keys.push_back(typed);
  }
}

} // namespace remit::detail

REMIT_DECL remit::agent_file remit::parse_agent_file(std::string const& path, std::string_view bytes) {
  using namespace detail;
  auto const fault = [&](std::size_t line, std::string_view why) {
    return error(cat(path, ", line ", line, ": ", why));
  };
  if (bytes.size() > max_agent_file_bytes)
    throw fault(1, cat("the file is larger than ", max_agent_file_bytes / kibibyte, " KiB"));
  if (is_binary(bytes)) throw fault(1, "the file is binary, or is UTF-16; save it as UTF-8");
  consume_prefix(bytes, byte_order_mark);
  auto const text = plain_text(bytes);
  std::string_view rest = text;
  std::size_t opening = 1;
  for (; !rest.empty() && trim(rest.substr(0, rest.find('\n'))).empty(); ++opening) take_until(rest, '\n');
  if (trim(take_until(rest, '\n')) != "---")
    throw fault(opening, "the file does not start with front matter between lines of ---");
  std::string yaml;
  for (auto line = take_until(rest, '\n'); !line.starts_with("---") || trim(line) != "---";
       line = take_until(rest, '\n')) {
    if (rest.empty()) throw fault(opening, "the front matter has no closing ---");
    yaml += cat(line, '\n');
  }

  agent_file file{.path = path, .prompt = std::string(trim(rest))};
  try {
    auto const settings = YAML::Load(with_prose_quoted(yaml));
    if (!settings.IsMap()) throw fault(opening + 1, "the front matter must be lines of key: value");
    std::set<std::string> keys;
    for (auto const& entry : settings) {
      auto const key = text_of(entry.first, "a key");
      if (!keys.insert(plain_key(key)).second) refuse(entry.first, key + " is given twice");
      read_setting(key, entry.second, file);
    }
    for (auto const& entry : settings)
      if (is_permissions(plain_key(entry.first.Scalar()))) read_permissions(entry.second, file);
  } catch (YAML::Exception const& failure) {
    throw fault(opening + 1 + static_cast<std::size_t>(std::max(failure.mark.line, 0)),
                bounded(failure.msg, 200));
  }
  file.name = to_plain_name(
      replace_all(file.name.empty() ? std::filesystem::path(path).stem().native() : file.name, " ", "-"));
  if (!is_safe_id(file.name) || file.name.find_first_not_of("_-") == npos)
    throw fault(opening + 1, "the name must be 1 to 64 ASCII letters, digits, _ and -");
  return file;
}
