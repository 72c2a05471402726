#pragma once

#include <remit/mcp/detail/session.hpp>
#include <remit/mcp/server.hpp>

#include <future>

namespace remit::mcp {

REMIT_DECL server::server(server_settings settings, cancellation const& cancel)
    : session_(std::make_shared<detail::mcp_session>(std::move(settings), cancel)) {}

REMIT_DECL std::string const& server::revision() const { return session_->first_revision; }

REMIT_DECL std::vector<std::string> const& server::notes() const { return session_->choice.notes; }

REMIT_DECL detail::tool_list server::define(capability_list needs) const {
  using namespace detail;
  tool_list defined;
  // The server checks the arguments against its own schema.
  for (auto const& tool : session_->choice.tools)
    defined.push_back(std::make_shared<tool_definition const>(tool_definition{
        {tool.name, bounded(text_in(tool.listed, "description"), 4 * kibibyte), dump_json(tool.input.schema)},
        schema_of<std::map<std::string, json>>(),
        needs,
        [self = session_, &tool](invocation& call, json const& args) {
          return self->call(tool.listed, tool.input.for_server(args), call.images, call.context.cancel);
        }}));
  return defined;
}

REMIT_DECL started_servers start_servers(config const& wanted, cancellation const& cancel) {
  std::vector<std::future<server>> starting;
  starting.reserve(wanted.servers.size());
  for (auto const& each : wanted.servers)
    starting.push_back(std::async(std::launch::async, [&] { return server(each, cancel); }));
  started_servers started{.notes = wanted.notes};
  for (auto& each : starting) {
    try {
      auto next = each.get();
      for (auto const& earlier : started.servers)
        next.session_->choice.leave_out_clashes(earlier.session_->choice);
      started.notes.insert(started.notes.end(), next.notes().begin(), next.notes().end());
      started.servers.push_back(std::move(next));
    } catch (error const& failure) {
      started.notes.emplace_back(failure.what());
    }
  }
  return started;
}

} // namespace remit::mcp
