#pragma once

#include <remit/tool/codec.hpp>
#include <remit/tool/definition.hpp>

namespace remit::detail {

/// Defines a built-in tool. Its body gets the `invocation` itself, because it updates the read log and the
/// steps.
template <class Needs, class Arguments>
auto builtin(char const* name, char const* description, std::string (*body)(invocation&, Arguments const&),
             json_schema schema = schema_of<Arguments>()) {
  return define_tool(
      name, description, std::move(schema), capabilities_of<Needs>,
      [body](invocation& call, json const& args) { return body(call, read_checked<Arguments>(args)); });
}

} // namespace remit::detail
