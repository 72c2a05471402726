#pragma once

#include <remit/core/capacity.hpp>
#include <remit/mcp/detail/http_channel.hpp>
#include <remit/mcp/detail/stdio_channel.hpp>
#include <remit/mcp/impl/config.ipp>
#include <remit/mcp/server.hpp>

#include <set>

namespace remit::detail {

inline constexpr std::size_t max_mcp_tools = 1000;

/// What a model reads of a tool's result.
inline std::string mcp_result_text(json const& result) {
  std::vector<std::string> parts;
  for (auto const& block : field_of(result, "content")) {
    auto const& inner = block.contains("resource") ? block["resource"] : block;
    if (inner.contains("text"))
      parts.emplace_back(text_in(inner, "text"));
    else
      parts.push_back(cat('[', text_in(block, "type"), ' ',
                          text_in(inner, inner.contains("uri") ? "uri" : "mimeType"), ", not shown]"));
  }
  if (parts.empty() && result.contains("structuredContent")) return dump_json(result["structuredContent"]);
  return parts.empty() ? "done" : join(parts, "\n");
}

/// Copies into headers the arguments that a tool's schema says a proxy routes by.
inline void add_parameter_headers(json const& schema, json const& value, std::vector<std::string>& headers) {
  if (auto const name = text_in(schema, "x-mcp-header");
      is_plain_name(name) && value.is_primitive() && !value.is_null())
    headers.push_back(cat("Mcp-Param-", name, ": ",
                          mcp_header_value(value.is_string() ? value.get<std::string>() : dump_json(value))));
  for (auto const& field : field_of(schema, "properties").items())
    add_parameter_headers(field.value(), field_of(value, field.key().c_str()), headers);
}

} // namespace remit::detail

namespace remit::mcp {

class server::session {
public:
  session(server_settings given, cancellation const& cancel) : settings(std::move(given)) {
    if (settings.command.empty() == settings.url.empty()) throw error(who() + "give it a command or a URL");
    within(settings.start_timeout, cancel, [&](cancellation const& limited) {
      connect(limited);
      list_tools(limited);
    });
    first_revision = revision_;
  }

  std::string call(json const& tool, json const& arguments, cancellation const& cancel) {
    auto const turn = turns_.borrow(cancel);
    json result;
    within(settings.call_timeout, cancel, [&](cancellation const& limited) {
      if (revision_.empty()) shake_hands(limited); // The last handshake failed.
      std::vector headers{"Mcp-Name: " + detail::mcp_header_value(detail::text_in(tool, "name"))};
      detail::add_parameter_headers(detail::field_of(tool, "inputSchema"), arguments, headers);
      json params{{"name", tool["name"]}, {"arguments", arguments}};
      // A server may ask to be called again, with some state of its own.
      for (int round = 0; round == 0 || detail::text_in(result, "resultType") == "input_required"; ++round) {
        if (round == 10 || result.contains("inputRequests"))
          throw error("it wants input that remit cannot give");
        if (round > 0) params["requestState"] = detail::field_of(result, "requestState");
        result = result_in(call_once(params, headers, limited));
      }
    });
    if (detail::field_of(result, "isError") == true) throw error(detail::mcp_result_text(result));
    return detail::mcp_result_text(result);
  }

  server_settings settings;
  std::string first_revision;
  std::vector<json> tools;

private:
  static constexpr char const* modern = "2026-07-28";
  static constexpr std::array with_handshake{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};

  [[nodiscard]] std::string who() const { return "the MCP server '" + settings.name + "': "; }
  static json client() { return {{"name", "remit"}, {"version", "1"}}; }

  /// Running out of `time` is the server's fault, and not the end of the run.
  template <class Action>
  void within(std::chrono::milliseconds time, cancellation const& cancel, Action action) const try {
    action(cancellation{cancel.token, std::min(cancel.deadline, cancellation::clock::now() + time)});
  } catch (stopped_error const&) {
    cancel.check();
    throw error(detail::cat(who(), "it did not answer within ", time.count(), " ms"));
  } catch (error const& failure) {
    throw error(who() + failure.what());
  }

  json send(json message, std::vector<std::string> headers, cancellation const& cancel) {
    message["jsonrpc"] = "2.0";
    if (revision_ == modern)
      headers.push_back("Mcp-Method: " + message["method"].get<std::string>());
    else
      headers.clear();
    if (!revision_.empty()) headers.push_back("MCP-Protocol-Version: " + revision_);
    return channel_->exchange(message, std::move(headers), cancel);
  }

  json ask(char const* method, json params, cancellation const& cancel,
           std::vector<std::string> headers = {}) {
    if (revision_ == modern)
      params["_meta"] = {{"io.modelcontextprotocol/protocolVersion", modern},
                         {"io.modelcontextprotocol/clientCapabilities", json::object()},
                         {"io.modelcontextprotocol/clientInfo", client()}};
    return send({{"id", ++last_id_}, {"method", method}, {"params", std::move(params)}}, std::move(headers),
                cancel);
  }

  static json result_in(json reply) {
    if (detail::field_of(reply, "result").is_object()) return std::move(reply["result"]);
    auto const said = detail::text_in(reply, "error", "message");
    throw error(said.empty() ? "its answer has no result" : bounded(said, 2 * detail::kibibyte));
  }

  void open() {
    if (settings.url.empty())
      channel_ = std::make_unique<detail::stdio_channel>(settings);
    else
      channel_ = std::make_unique<detail::http_channel>(settings);
  }

  bool discover(cancellation const& cancel) {
    revision_ = modern;
    auto const reply = ask("server/discover", json::object(), cancel);
    return detail::contains(detail::field_of(reply, "result", "supportedVersions"), json(modern));
  }

  /// An older server may refuse the probe, ignore it, or die of it.
  void connect(cancellation const& cancel) {
    open();
    try {
      auto const patience =
          std::min<std::chrono::milliseconds>(settings.start_timeout / 4, std::chrono::seconds(3));
      if (discover({cancel.token, std::min(cancel.deadline, cancellation::clock::now() + patience)})) return;
    } catch (stopped_error const&) {
      cancel.check();
    } catch (error const&) {
      open();
    }
    try {
      shake_hands(cancel);
    } catch (detail::lost_server const&) {
      open(); // It was slow to start, and has only now read the probe.
      shake_hands(cancel);
    }
  }

  void shake_hands(cancellation const& cancel) try {
    revision_.clear();
    auto const reply = ask(
        "initialize",
        {{"protocolVersion", with_handshake[0]}, {"capabilities", json::object()}, {"clientInfo", client()}},
        cancel);
    // A modern server that was slow to start has taken the probe after all.
    if (reply.contains("error") && discover(cancel)) return;
    revision_ = detail::text_in(result_in(reply), "protocolVersion");
    if (!detail::contains(with_handshake, revision_))
      throw error("it speaks only the revision '" + bounded(revision_, 80) + "'");
    send({{"method", "notifications/initialized"}}, {}, cancel);
  } catch (...) {
    revision_.clear();
    throw;
  }

  void list_tools(cancellation const& cancel) {
    std::set<std::string> names;
    for (auto params = json::object();;) {
      auto const page = result_in(ask("tools/list", params, cancel));
      for (auto const& tool : detail::field_of(page, "tools"))
        if (auto const name = detail::text_in(tool, "name"); !name.empty() && names.emplace(name).second)
          tools.push_back(tool);
      if (tools.size() > detail::max_mcp_tools)
        throw error(detail::cat("it has more than ", detail::max_mcp_tools, " tools"));
      auto const& next = detail::field_of(page, "nextCursor");
      if (!next.is_string() || next == detail::field_of(params, "cursor")) return;
      params["cursor"] = next;
    }
  }

  json call_once(json const& params, std::vector<std::string> const& headers,
                 cancellation const& cancel) try {
    return ask("tools/call", params, cancel, headers);
  } catch (detail::lost_server const&) {
    if (settings.url.empty()) throw;
    shake_hands(cancel);
    return ask("tools/call", params, cancel, headers);
  } catch (stopped_error const&) {
    // Over modern HTTP, hanging up has said this. If saying it fails, that is the same news.
    if (revision_ != modern || settings.url.empty())
      send({{"method", "notifications/cancelled"}, {"params", {{"requestId", last_id_}}}}, {},
           {.deadline = cancellation::clock::now() + std::chrono::milliseconds(200)});
    throw;
  }

  std::unique_ptr<detail::mcp_channel> channel_;
  std::string revision_; ///< Empty until a handshake is whole.
  quota turns_{1};
  std::uint64_t last_id_ = 0;
};

REMIT_DECL server::server(server_settings settings, cancellation const& cancel)
    : session_(std::make_shared<session>(std::move(settings), cancel)) {}

REMIT_DECL std::string const& server::revision() const { return session_->first_revision; }

REMIT_DECL detail::tool_list server::define(capability_list needs) const {
  using namespace detail;
  tool_list defined;
  for (auto const& tool : session_->tools) {
    // A name that has to be changed, or could be another server's, gets a number made from it, which keeps it
    // apart from the others.
    auto name = cat("mcp__", session_->settings.name, "__", text_in(tool, "name"));
    auto const& owner = session_->settings.name;
    if (!is_plain_name(name) || owner.find("__") != npos)
      name = cat(to_plain_name(name).substr(0, 57), '_', stable_hash(cat(owner, '/', name)) % 1'000'000);
    auto schema = field_of(tool, "inputSchema").is_object() ? tool["inputSchema"] : json::object();
    schema.update(
        {{"type", "object"},
         {"properties", field_of(schema, "properties").is_object() ? schema["properties"] : json::object()}});
    // The server checks the arguments against its own schema.
    defined.push_back(std::make_shared<tool_definition const>(tool_definition{
        {std::move(name), bounded(text_in(tool, "description"), 4 * kibibyte), dump_json(schema)},
        {.type = json_schema::kind::map, .members = {{}}},
        needs,
        [self = session_, &tool](invocation& call, json const& args) {
          return self->call(tool, args, call.context.cancel);
        }}));
  }
  return defined;
}

} // namespace remit::mcp
