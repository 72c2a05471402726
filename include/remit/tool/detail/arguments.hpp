#pragma once

#include <remit/tool/definition.hpp>
#include <remit/tool/detail/coercion.hpp>

/// These functions turn the arguments that a model sent into those that hooks, guards and the tool see.
namespace remit::detail {

/// Coerces the arguments, and throws `error` if they still do not fit. An MCP tool's own schema takes any
/// object, because its server does the checking, so that tool is coerced by the schema that the model saw.
inline json checked_arguments(tool_spec const& tool, json_schema const& schema, json given) {
  auto const rules =
      schema.type == json_schema::kind::object ? schema.text(json_schema::reader::coercion) : tool.parameters;
  auto arguments = coerce_arguments(parse_json(rules, 2 * max_json_depth), std::move(given));
  schema.check(arguments);
  return arguments;
}

/// Makes the absolute paths in a built-in tool's checked arguments relative, if they lie in the repository.
inline void make_paths_relative(file_view const& files, json& arguments) {
  for (auto const& field : arguments.items()) {
    auto& value = field.value();
    if (field.key() == "path" && value.is_string()) {
      value = files.relative(text_in(value));
    } else if (field.key() == "allowed_paths") {
      for (auto& glob : value) glob = files.relative_glob(text_in(glob));
    } else if (value.is_structured() && field.key() != "output_schema") {
      make_paths_relative(files, value);
    }
  }
}

} // namespace remit::detail
