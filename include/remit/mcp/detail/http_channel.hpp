#pragma once

#include <remit/core/detail/base64.hpp>
#include <remit/core/words.hpp>
#include <remit/http/detail/server_events.hpp>
#include <remit/http/transport.hpp>
#include <remit/mcp/detail/channel.hpp>
#include <remit/mcp/server.hpp>

namespace remit::detail {

/// Encodes a header's value as the protocol requires: in Base64, unless it is plain ASCII.
inline std::string mcp_header_value(std::string_view text) {
  if (trim(text) == text && !text.starts_with("=?base64?") &&
      std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }))
    return std::string(text);
  return cat("=?base64?", to_base64(text), "?=");
}

/// Talks to a server over streamable HTTP. Each message is a POST, whose reply is JSON or an event stream.
class http_channel final : public mcp_channel {
public:
  explicit http_channel(mcp::server_settings settings) : settings_(std::move(settings)) {}

  ~http_channel() override {
    try {
      if (!session_.empty())
        transport_.send(request_with({}, "DELETE"),
                        {.deadline = cancellation::clock::now() + std::chrono::milliseconds(300)},
                        [](auto const&, auto) { return true; });
    } catch (...) { // NOLINT(bugprone-empty-catch): the server will forget the session in time.
    }
  }

  json exchange(json const& message, std::vector<std::string> headers, cancellation const& cancel) override {
    if (field_of(message, "method") == "initialize") session_.clear();
    auto post = request_with(headers);
    post.body = dump_json(message);
    json reply;
    std::string body;
    server_events events([&](std::string_view data) {
      auto found = parse_or_null(data);
      if (is_request(found) && is_request(message))
        exchange(answer_to(found), headers, cancel);
      else if (is_request(message) && answers(found, message))
        reply = std::move(found);
    });
    std::size_t size = 0;
    auto const head = transport_.send(
        std::move(post), cancel, [&](http::response_head const& so_far, std::string_view piece) {
          if (size += piece.size(); size > max_mcp_message_bytes)
            throw error(cat("it sent more than ", max_mcp_message_bytes / mebibyte, " MiB"));
          if (so_far.header("content-type").starts_with("text/event-stream"))
            events.feed(piece);
          else
            body += piece;
          return !reply.is_null();
        });
    events.finish();

    // The protocol asks for 404, but many servers answer 400 once they have restarted.
    bool const is_unknown =
        head.status == 404 || (head.status == 400 && has_any_of(lowercase(body), {"session"}));
    if (is_unknown && !session_.empty()) throw connection_lost("it has forgotten the session");
    if (auto const id = head.header("mcp-session-id"); !id.empty()) session_ = id;
    if (head.status == 401 || head.status == 403)
      throw error(cat("HTTP ", head.status, "; check its headers"));
    if (!is_request(message) || !reply.is_null()) return reply;
    if (auto whole = parse_or_null(body); whole.contains("result") || field_of(whole, "error").is_object())
      return whole;
    throw error(head.status / 100 == 2 ? "its reply has no JSON-RPC answer in it"
                                       : cat("HTTP ", head.status, ' ', head.header("location"),
                                             to_utf8(utf8_prefix(body, 200))));
  }

private:
  [[nodiscard]] http::request request_with(std::vector<std::string> headers, std::string method = {}) const {
    headers.insert(headers.end(),
                   {"Content-Type: application/json", "Accept: application/json, text/event-stream"});
    if (!session_.empty()) headers.push_back("Mcp-Session-Id: " + session_);
    for (auto const& [name, value] : settings_.headers) headers.push_back(cat(name, ": ", value));
    auto const longest =
        std::max(settings_.call_timeout, settings_.start_timeout) * 2; // The caller's deadline comes first.
    return {settings_.url, std::move(headers), {}, {.idle = longest, .total = longest}, std::move(method)};
  }

  mcp::server_settings settings_;
  http::transport transport_;
  std::string session_;
};

} // namespace remit::detail
