#pragma once

#include <remit/core/spelling.hpp>

#include <yaml-cpp/yaml.h>

namespace remit::detail {

[[noreturn]] inline void refuse(YAML::Node const& node, std::string const& why) {
  throw YAML::Exception(node.Mark(), why);
}

inline std::string text_of(YAML::Node const& node, std::string const& key) {
  if (!node.IsScalar() && !node.IsNull()) refuse(node, key + " must be text");
  return node.IsNull() ? "" : std::string(trim(node.Scalar()));
}

/// The plain spelling of a word, and nothing for a list or a map.
inline std::string plain_value(YAML::Node const& node) {
  return node.IsScalar() ? plain_spelling(node.Scalar()) : "";
}

inline bool flag_of(YAML::Node const& node, YAML::Node const& key) {
  bool flag = false;
  if (!YAML::convert<bool>::decode(YAML::Node(plain_value(node)), flag))
    refuse(key, key.Scalar() + " must be true or false");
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

} // namespace remit::detail
