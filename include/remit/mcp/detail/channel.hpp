#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/detail/loose_json.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/http/detail/surrogates.hpp>

namespace remit::detail {

inline constexpr std::size_t max_mcp_message_bytes = 32 * mebibyte;

/// The server has exited, or has forgotten this session.
class connection_lost : public error {
public:
  using error::error;
};

/// Exchanges JSON-RPC messages with one server. It is not thread-safe.
class mcp_channel {
public:
  mcp_channel() = default;
  mcp_channel(mcp_channel const&) = delete;
  mcp_channel& operator=(mcp_channel const&) = delete;
  virtual ~mcp_channel() = default;

  /// Sends a message and, if it is a request, returns the response. `headers` matter only over HTTP.
  virtual json exchange(json const& message, std::vector<std::string> headers,
                        cancellation const& cancel) = 0;

protected:
  /// Parses a JSON object, and returns null for any other text.
  static json parse_or_null(std::string_view text) try {
    return trim(text).starts_with('{') ? parse_json(surrogate_joiner().feed(text)) : json();
  } catch (error const&) {
    return {};
  }

  static bool is_request(json const& message) { return message.contains("id") && message.contains("method"); }

  static bool answers(json const& reply, json const& request) {
    return !reply.contains("method") && field_of(reply, "id") == request["id"];
  }

  /// Returns the response to a server's request. remit supports only `ping`.
  static json answer_to(json const& request) {
    json reply{{"jsonrpc", "2.0"}, {"id", request["id"]}};
    if (request["method"] == "ping")
      reply["result"] = json::object();
    else
      reply["error"] = {{"code", -32601}, {"message", "this client has no such method"}};
    return reply;
  }
};

} // namespace remit::detail
