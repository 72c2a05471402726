#pragma once

#include <remit/http/detail/server_events.hpp>
#include <remit/http/detail/surrogates.hpp>
#include <remit/http/detail/wire.hpp>

namespace remit::detail {

/// Turns the bytes of one response into a reply. A server that ignores `stream` is understood too.
template <class Wire>
class reply_reader {
public:
  /// Redacts `key` from the server's errors and, if it `is_secret`, from the server's replies too.
  reply_reader(std::string_view key, bool is_secret) : key_(key), is_secret_(is_secret) {}

  /// Reads the next piece of the body, and returns true once the reply is complete.
  bool feed(http::response_head const& head, std::string_view piece) {
    if (head.status / 100 == 2 && head.header("content-type").starts_with("text/event-stream"))
      events_.feed(piece);
    else
      whole_ += piece;
    return wire_.is_over();
  }

  model_reply finish(http::response_head const& head) && {
    if (head.status / 100 != 2) throw_for(head, error_text());
    if (head.header("content-type").starts_with("text/html"))
      throw error("the reply is a web page; check the base URL");
    if (trim(whole_).starts_with('{'))
      add(whole_);
    else
      events_.feed(whole_);
    events_.finish();
    if (!wire_.finished) throw http::transient_error("the reply was cut off, or is in another wire format");
    wire_.assemble();
    auto reply = std::move(wire_.reply);
    if (wire_.promises_call && reply.calls.empty())
      throw http::transient_error("the reply says that it ends in a tool call, but has none");
    if (!is_secret_) return reply;
    reply.text = without_key(reply.text);
    scrub(reply.extra);
    // A call that has the key is not run, because redacting it would change what the model wrote.
    for (auto& call : reply.calls) {
      scrub(call.extra);
      if (replace_all(call.arguments, "\\/", "/").find(key_) != npos)
        call.arguments = R"("[left out, for having the API key in them]")";
    }
    return reply;
  }

private:
  /// Redacts the key, unless it is so short that ordinary words contain it.
  [[nodiscard]] std::string without_key(std::string_view text) const {
    return key_.size() < 5 ? std::string(text) : replace_all(text, key_, "[key]");
  }

  /// Returns the body with the key redacted. JSON can escape the key in many ways, so the body is parsed
  /// first.
  [[nodiscard]] std::string error_text() const try {
    auto value = parse_json(whole_);
    scrub(value);
    return dump_json(value);
  } catch (error const&) {
    return without_key(whole_);
  }

  void scrub(json& value) const {
    if (value.is_string()) value = without_key(text_in(value));
    if (value.is_structured())
      for (auto& inner : value) scrub(inner);
  }

  void add(std::string_view raw) {
    if (wire_.is_over() || trim(raw).empty()) return;
    if (trim(raw) == "[DONE]") return wire_.end();
    json event;
    try {
      event = parse_json(surrogates_.feed(raw));
    } catch (error const&) {
      throw http::transient_error(
          cat("the reply is not JSON: ", to_utf8(bounded(without_key(raw), 2 * kibibyte))));
    }
    if (!field_of(event, "error").is_null() || !field_of(event, "response", "error").is_null() ||
        text_in(event, "type") == "error" || text_in(event, "object") == "error")
      scrub(event);
    if (auto const& failure = field_of(event, "error"); !failure.is_null()) throw_streamed(failure);
    wire_.add(event);
  }

  std::string_view key_;
  bool is_secret_;
  Wire wire_;
  server_events events_{[this](std::string_view text) { add(text); }};
  surrogate_joiner surrogates_;
  std::string whole_;
};

} // namespace remit::detail
