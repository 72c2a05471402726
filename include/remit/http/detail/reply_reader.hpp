#pragma once

#include <remit/http/detail/server_events.hpp>
#include <remit/http/detail/surrogates.hpp>
#include <remit/http/detail/wire.hpp>

namespace remit::detail {

/// Turns the bytes of one response into a reply. A server that ignores `stream` is understood too.
template <class Wire>
class reply_reader {
public:
  /// Redacts `key` from the server's errors and, if it `is_secret`, from the server's replies too. The
  /// `others` are redacted from both.
  reply_reader(std::string_view key, bool is_secret, std::vector<std::string> others = {})
      : key_(key), secrets_(std::move(others)) {
    if (is_secret) secrets_.emplace_back(key);
  }

  /// Reads the next piece of the body, and returns true once the reply is complete.
  bool feed(http::response_head const& head, std::string_view piece) {
    if (head.status / 100 == 2 && head.header("content-type").starts_with("text/event-stream"))
      events_.feed(piece);
    else
      whole_ += piece;
    return wire_.is_over();
  }

  /// Tells whether the finished reply says that it ends in a tool call, but has none.
  [[nodiscard]] bool lacks_call() const { return lacks_call_; }

  /// Returns the reply. Call it once.
  model_reply finish(http::response_head const& head) {
    if (head.status / 100 != 2) throw failed_response(head, error_text());
    if (head.header("content-type").starts_with("text/html"))
      throw error("the reply is a web page; check the base URL");
    if (trim(whole_).starts_with('{'))
      add(whole_);
    else
      events_.feed(whole_);
    events_.finish();
    if (!wire_.finished && !wire_.refusal)
      throw http::transient_error("the reply was cut off, or is in another wire format");
    wire_.assemble();
    auto reply = std::move(wire_.reply);
    if (auto const& why = wire_.refusal)
      throw refusal_error(cat("the provider's content filter stopped the reply", why->empty() ? "" : ": ",
                              bounded(without_key(*why), 2 * kibibyte)),
                          reply.usage);
    lacks_call_ = wire_.promises_call && reply.calls.empty();
    if (secrets_.empty()) return reply;
    key_ = {}; // A placeholder stays in a reply.
    reply.text = without_key(reply.text);
    scrub(reply.extra);
    // A call that has the key is not run, because redacting it would change what the model wrote.
    for (auto& call : reply.calls) {
      scrub(call.extra);
      if (auto const plain = replace_all(call.arguments, "\\/", "/"); without_key(plain) != plain)
        call.arguments = R"("[left out, for having the API key in them]")";
    }
    return reply;
  }

private:
  /// Redacts the secrets, and the key unless it is so short that ordinary words contain it.
  [[nodiscard]] std::string without_key(std::string_view text) const {
    std::string clean(text);
    for (auto const& secret : secrets_) clean = replace_all(clean, secret, "[key]");
    return key_.size() < 5 ? clean : replace_all(clean, key_, "[key]");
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
  std::vector<std::string> secrets_;
  bool lacks_call_ = false;
  Wire wire_;
  server_events events_{[this](std::string_view text) { add(text); }};
  surrogate_joiner surrogates_;
  std::string whole_;
};

} // namespace remit::detail
