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

  /// Tells whether the server's process is known to be gone.
  [[nodiscard]] virtual bool has_ended() const { return false; }

protected:
  /// Parses a JSON object, and returns null for any other text. What nests too deeply is cut off, so that one
  /// tool's schema does not lose the whole list.
  static json parse_or_null(std::string_view text) try {
    if (!trim(text).starts_with('{')) return {};
    auto message = parse_json(surrogate_joiner().feed(text), 1000 * max_json_depth);
    cut_below(message, max_json_depth);
    return message;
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

private:
  static void cut_below(json& value, int levels) {
    if (value.is_structured() && levels == 0) value = "[nested too deeply]";
    if (value.is_structured())
      for (auto& inner : value) cut_below(inner, levels - 1);
  }
};

} // namespace remit::detail
