#pragma once

#include <remit/mcp/detail/session.hpp>
#include <remit/mcp/server.hpp>

namespace remit::mcp {

REMIT_DECL server::server(server_settings settings, cancellation const& cancel)
    : session_(std::make_shared<detail::mcp_session>(std::move(settings), cancel)) {}

REMIT_DECL std::string const& server::revision() const { return session_->first_revision; }

REMIT_DECL detail::tool_list server::define(capability_list needs) const {
  using namespace detail;
  tool_list defined;
  for (auto const& tool : session_->tools) {
    // A name that is not plain, or that another server's tool could have too, gets a hash as its suffix.
    auto name = cat("mcp__", session_->settings.name, "__", text_in(tool, "name"));
    auto const& owner = session_->settings.name;
    if (!is_plain_name(name) || owner.find("__") != npos)
      name = cat(to_plain_name(name).substr(0, 57), '_', stable_hash(cat(owner, '/', name)) % 1'000'000);
    auto schema = field_of(tool, "inputSchema").is_object() ? tool["inputSchema"] : json::object();
    schema["type"] = "object";
    if (!schema["properties"].is_object()) schema["properties"] = json::object();
    // The server checks the arguments against its own schema.
    defined.push_back(std::make_shared<tool_definition const>(tool_definition{
        {std::move(name), bounded(text_in(tool, "description"), 4 * kibibyte), dump_json(schema)},
        schema_of<std::map<std::string, json>>(),
        needs,
        [self = session_, &tool](invocation& call, json const& args) {
          return self->call(tool, args, call.context.cancel);
        }}));
  }
  return defined;
}

} // namespace remit::mcp
