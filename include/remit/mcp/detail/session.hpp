#pragma once

#include <remit/core/capacity.hpp>
#include <remit/mcp/detail/http_channel.hpp>
#include <remit/mcp/detail/result.hpp>
#include <remit/mcp/detail/stdio_channel.hpp>
#include <remit/mcp/detail/tool_choice.hpp>

#include <span>

namespace remit::detail {

inline constexpr std::size_t max_mcp_tools = 1000;
/// A server is started again at most this many times without answering a call.
inline constexpr int max_mcp_restarts = 3;

/// Copies into headers the arguments that a tool's schema says a proxy routes by.
inline void add_parameter_headers(json const& schema, json const& value, std::vector<std::string>& headers) {
  if (auto const name = text_in(schema, "x-mcp-header");
      is_plain_name(name) && value.is_primitive() && !value.is_null())
    headers.push_back(cat("Mcp-Param-", name, ": ",
                          mcp_header_value(value.is_string() ? text_in(value) : dump_json(value))));
  for (auto const& field : field_of(schema, "properties").items())
    add_parameter_headers(field.value(), field_of(value, field.key().c_str()), headers);
}

/// Speaks the client's side of the protocol with one server: the handshake, the list of tools, and calls.
class mcp_session {
public:
  mcp_session(mcp::server_settings given, cancellation const& cancel) : settings(std::move(given)) {
    if (settings.command.empty() == settings.url.empty())
      throw error(error_prefix() + "give it a command or a URL");
    with_timeout(settings.start_timeout, cancel, [&](cancellation const& limited) {
      connect(limited);
      choice = mcp_tool_choice(settings, list_tools(limited));
    });
    first_revision = revision_;
  }

  /// Calls a tool. Returns the text of its result, and adds the result's images to `images`.
  std::string call(json const& tool, json const& arguments, std::vector<image>& images,
                   cancellation const& cancel) {
    auto const slot = slots_.borrow(cancel);
    bool const has_ended = !channel_ || channel_->has_ended();
    if (has_ended) restart(cancel);
    json result;
    with_timeout(settings.call_timeout, cancel, [&](cancellation const& limited) {
      if (revision_.empty()) handshake(limited); // The last handshake failed.
      std::vector headers{"Mcp-Name: " + mcp_header_value(text_in(tool, "name"))};
      add_parameter_headers(field_of(tool, "inputSchema"), arguments, headers);
      json params{{"name", tool["name"]}, {"arguments", arguments}};
      // A server may ask to be called again, with some state of its own.
      for (int round = 0; round == 0 || text_in(result, "resultType") == "input_required"; ++round) {
        if (round == 10 || result.contains("inputRequests"))
          throw error("it wants input that remit cannot give");
        if (round > 0) params["requestState"] = field_of(result, "requestState");
        auto reply = call_once(params, headers, limited);
        restarts_ = 0;
        result = result_in(std::move(reply));
      }
    });
    bool const has_failed = field_of(result, "isError") == true;
    auto text = cat(has_ended ? "[the server had ended, and was started again without its state]\n" : "",
                    mcp_result_text(result, has_failed ? nullptr : &images));
    if (has_failed) throw error(text, error_kind::service);
    return text;
  }

  mcp::server_settings settings;
  std::string first_revision;
  mcp_tool_choice choice;

private:
  static constexpr char const* modern = "2026-07-28";
  static constexpr std::array with_handshake{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};

  [[nodiscard]] std::string error_prefix() const { return "the MCP server '" + settings.name + "': "; }
  static json client() { return {{"name", "remit"}, {"version", "1"}}; }

  /// Runs `action` with a timeout, and names the server in any error. A timeout is the server's failure, and
  /// does not stop the run.
  template <class Action>
  void with_timeout(std::chrono::milliseconds time, cancellation const& cancel, Action action) const try {
    action(cancellation{cancel.token, std::min(cancel.deadline, cancellation::clock::now() + time)});
  } catch (stopped_error const&) {
    cancel.check();
    throw error(cat(error_prefix(), "it did not answer within ", time.count(), " ms"), error_kind::service);
  } catch (error const& failure) {
    throw error(error_prefix() + failure.what(), error_kind::service);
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

  json request(char const* method, json params, cancellation const& cancel,
               std::vector<std::string> headers = {}) {
    if (revision_ == modern)
      params["_meta"] = {{"io.modelcontextprotocol/protocolVersion", modern},
                         {"io.modelcontextprotocol/clientCapabilities", json::object()},
                         {"io.modelcontextprotocol/clientInfo", client()}};
    return send({{"id", ++last_id_}, {"method", method}, {"params", std::move(params)}}, std::move(headers),
                cancel);
  }

  static json result_in(json reply) {
    if (field_of(reply, "result").is_object()) return std::move(reply["result"]);
    auto const message = text_in(reply, "error", "message");
    throw error(message.empty() ? "its answer has no result" : bounded(message, 2 * kibibyte));
  }

  void open() {
    channel_.reset(); // The old process may hold a lock or a port.
    if (settings.url.empty())
      channel_ = std::make_unique<stdio_channel>(settings);
    else
      channel_ = std::make_unique<http_channel>(settings);
  }

  bool discover(cancellation const& cancel) {
    revision_ = modern;
    auto const reply = request("server/discover", json::object(), cancel);
    return contains(field_of(reply, "result", "supportedVersions"), json(modern));
  }

  /// Probes for the modern revision, and falls back to a handshake. An older server may refuse the probe,
  /// ignore it or crash.
  void connect(cancellation const& cancel) {
    open();
    try {
      auto const probe_timeout =
          std::min<std::chrono::milliseconds>(settings.start_timeout / 4, std::chrono::seconds(3));
      if (discover({cancel.token, std::min(cancel.deadline, cancellation::clock::now() + probe_timeout)}))
        return;
    } catch (stopped_error const&) {
      cancel.check();
    } catch (error const&) {
      open();
    }
    try {
      handshake(cancel);
    } catch (connection_lost const&) {
      open(); // The server was slow to start, and has only now crashed on the probe.
      handshake(cancel);
    }
  }

  void handshake(cancellation const& cancel) try {
    revision_.clear();
    auto const reply = request(
        "initialize",
        {{"protocolVersion", with_handshake[0]}, {"capabilities", json::object()}, {"clientInfo", client()}},
        cancel);
    // A modern server that was slow to start has taken the probe after all.
    if (reply.contains("error") && discover(cancel)) return;
    revision_ = text_in(result_in(reply), "protocolVersion");
    if (!contains(with_handshake, revision_))
      throw error("it speaks only the revision '" + bounded(revision_, 80) + "'");
    send({{"method", "notifications/initialized"}}, {}, cancel);
  } catch (...) {
    revision_.clear();
    throw;
  }

  /// Starts the program again. Its tools are not listed again, since a conversation's tools are fixed.
  void restart(cancellation const& cancel) try {
    with_timeout(settings.start_timeout, cancel, [&](cancellation const& limited) {
      if (restarts_ == max_mcp_restarts)
        throw error(cat("it has ended, and is not started again after ", restarts_, " tries in a row"));
      ++restarts_;
      connect(limited);
    });
  } catch (...) {
    channel_.reset();
    throw;
  }

  std::vector<json> list_tools(cancellation const& cancel) {
    std::vector<json> tools;
    for (auto params = json::object();;) {
      auto const page = result_in(request("tools/list", params, cancel));
      auto const known = std::ssize(tools);
      for (auto const& tool : field_of(page, "tools")) {
        // A server that ignores the cursor repeats a page.
        if (!contains(std::span(tools.begin(), tools.begin() + known), tool)) tools.push_back(tool);
        if (tools.size() > max_mcp_tools) throw error(cat("it has more than ", max_mcp_tools, " tools"));
      }
      auto const& next = field_of(page, "nextCursor");
      if (!next.is_string() || next == field_of(params, "cursor")) return tools;
      params["cursor"] = next;
    }
  }

  json call_once(json const& params, std::vector<std::string> const& headers,
                 cancellation const& cancel) try {
    return request("tools/call", params, cancel, headers);
  } catch (connection_lost const& failure) {
    // Only a server that has forgotten the session is known not to have acted.
    if (settings.url.empty())
      throw error(cat("the call may have taken effect, and is not repeated, but ", failure.what()));
    handshake(cancel);
    return request("tools/call", params, cancel, headers);
  } catch (stopped_error const&) {
    // Over modern HTTP, closing the connection has already cancelled the call. If the notice times out, that
    // throws `stopped_error` too.
    if (revision_ != modern || settings.url.empty())
      send({{"method", "notifications/cancelled"}, {"params", {{"requestId", last_id_}}}}, {},
           {.deadline = cancellation::clock::now() + std::chrono::milliseconds(200)});
    throw;
  }

  std::unique_ptr<mcp_channel> channel_;
  std::string revision_; ///< The agreed revision, or empty until a handshake completes.
  quota slots_{1};
  std::uint64_t last_id_ = 0;
  int restarts_ = 0;
};

} // namespace remit::detail
