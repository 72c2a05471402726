#pragma once

#include <remit/http/detail/surrogates.hpp>
#include <remit/http/detail/wire.hpp>
#include <remit/http/server_events.hpp>

namespace remit::detail {

/// Turns the bytes of one response into a reply. A server that ignores `stream` is understood too.
template <class Wire>
class reply_reader {
public:
  /// A `key` that the server echoes is taken out of its errors and, if it `is_secret`, out of its replies.
  reply_reader(std::string_view key, bool is_secret) : key_(key), is_secret_(is_secret) {}

  /// Returns true once the reply is whole.
  bool feed(http::response_head const& head, std::string_view piece) {
    if (head.status / 100 == 2 && head.header("content-type").starts_with("text/event-stream"))
      events_.feed(piece, [this](std::string_view text) { add(text); });
    else
      whole_ += piece;
    return wire_.is_over();
  }

  model_reply finish(http::response_head const& head) && {
    auto const on_data = [this](std::string_view text) { add(text); };
    if (head.status / 100 != 2) http::throw_for(head, error_text());
    if (head.header("content-type").starts_with("text/html"))
      throw error("the reply is a web page; check the base URL");
    if (trim(whole_).starts_with('{'))
      add(whole_);
    else
      events_.feed(whole_, on_data);
    events_.finish(on_data);
    auto reply = std::move(wire_).take();
    if (!is_secret_) return reply;
    reply.text = without_key(reply.text);
    scrub(reply.extra);
    // To run a call with the key taken out would be to write something that the model did not.
    for (auto& call : reply.calls) {
      scrub(call.extra);
      if (replace_all(call.arguments, "\\/", "/").find(key_) != npos)
        call.arguments = R"("[left out, for having the API key in them]")";
    }
    return reply;
  }

private:
  /// A very short key is part of ordinary words.
  [[nodiscard]] std::string without_key(std::string_view text) const {
    return key_.size() < 5 ? std::string(text) : replace_all(text, key_, "[key]");
  }

  /// JSON has many ways to spell the key, so it is read first.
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
      event = parse_json(surrogates_.mend(raw));
    } catch (error const&) {
      throw http::passing_fault(
          cat("the reply is not JSON: ", to_utf8(bounded(without_key(raw), 2 * kibibyte))));
    }
    if (!field_of(event, "error").is_null() || !field_of(event, "response", "error").is_null() ||
        text_in(event, "type") == "error" || text_in(event, "object") == "error")
      scrub(event);
    wire_.add(event);
  }

  std::string_view key_;
  bool is_secret_;
  Wire wire_;
  http::server_events events_;
  surrogate_mender surrogates_;
  std::string whole_;
};

} // namespace remit::detail
