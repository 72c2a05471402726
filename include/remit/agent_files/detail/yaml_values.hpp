#pragma once

#include <remit/core/spelling.hpp>

#include <yaml-cpp/yaml.h>

#include <array>

namespace remit::detail {

[[noreturn]] inline void refuse(YAML::Node const& node, std::string const& why) {
  throw YAML::Exception(node.Mark(), why);
}

inline std::string text_of(YAML::Node const& node, std::string const& key) {
  if (!node.IsScalar() && !node.IsNull()) refuse(node, key + " must be text");
  return node.IsNull() ? "" : std::string(trim(node.Scalar()));
}

/// Returns the plain spelling of a scalar, or an empty string for a list or a map.
inline std::string plain_value(YAML::Node const& node) {
  return node.IsScalar() ? plain_spelling(node.Scalar()) : "";
}

inline bool flag_of(YAML::Node const& node, YAML::Node const& key) {
  bool flag = false;
  if (!YAML::convert<bool>::decode(YAML::Node(plain_value(node)), flag))
    refuse(key, key.Scalar() + " must be true or false");
  return flag;
}

/// Returns the names in a list, or in text with commas. A name may have brackets with commas of its own, as
/// `Task(a, b)` does.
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

/// Tells whether the first line of `text` starts another setting, and not a turn of an example dialogue.
inline bool starts_setting(std::string_view text) {
  auto const key = text.substr(0, text.find_first_of(":\n"));
  auto const name = key.substr(0, key.find_last_not_of(" \t") + 1);
  return text.starts_with('#') ||
         (is_plain_name(name) && text.substr(key.size()).starts_with(':') &&
          !contains(std::array{"user", "assistant", "context", "example", "examples", "commentary"},
                    lowercase(name)));
}

/// Quotes the description, and any lone `*`, without changing line numbers. People write a description as
/// prose, with colons, `#` and several lines, which YAML would refuse or cut short.
inline std::string with_prose_quoted(std::string_view yaml) {
  std::string out;
  while (!yaml.empty()) {
    auto const line = take_until(yaml, '\n');
    auto rest = line;
    auto const key = take_until(rest, ':');
    std::string prose(trim(rest));
    if (prose != "*" && (lowercase(trim(key)) != "description" || prose.empty() ||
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

} // namespace remit::detail
