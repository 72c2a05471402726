#pragma once

#include <remit/http/impl/chat_reply.ipp>
#include <remit/http/openai_chat.hpp>
#include <remit/http/server_events.hpp>

namespace remit::detail {

inline json chat_message(message const& entry) {
  auto out = entry.extra.is_object() ? entry.extra : json::object();
  out["role"] = to_string(entry.from);
  out["content"] = entry.text.empty() && !entry.calls.empty() ? json() : json(entry.text);
  if (entry.from == speaker::tool) out["tool_call_id"] = entry.call_id;
  for (auto const& call : entry.calls) {
    auto& sent = out["tool_calls"].emplace_back(call.extra);
    sent["id"] = call.id;
    sent["type"] = "function";
    // Some servers parse the arguments again, and would refuse the whole conversation over a bad one.
    sent["function"] = {{"name", call.name},
                        {"arguments", json::accept(call.arguments) ? call.arguments : "{}"}};
  }
  return out;
}

inline std::string chat_body(http::openai_settings const& settings, model_request const& turn) {
  json fields{{"model", settings.model}, {"stream", true}, {"stream_options", {{"include_usage", true}}}};
  if (settings.extra_body.is_object()) fields.merge_patch(settings.extra_body);
  auto body = dump_json(fields);
  body.pop_back();

  std::vector<std::string> parts;
  for (auto const& tool : turn.tools)
    parts.push_back(cat(R"({"type":"function","function":{"name":)", dump_json(tool.name),
                        R"(,"description":)", dump_json(tool.description), R"(,"parameters":)",
                        tool.parameters, "}}"));
  if (!parts.empty()) body += cat(R"(,"tools":[)", join(parts, ","), ']');
  parts.clear();
  for (auto const& entry : turn.messages) parts.push_back(dump_json(chat_message(entry)));
  return cat(body, R"(,"messages":[)", join(parts, ","), "]}");
}

/// One try. A server that ignores `stream` and sends one JSON body is understood too.
inline model_reply chat_once(http::transport const& transport, http::request request,
                             cancellation const& cancel) {
  chat_reply reply;
  http::server_events events;
  std::string whole;
  bool done = false;
  auto const add = [&](std::string_view text) {
    done = done || trim(text) == "[DONE]";
    if (done) return reply.end();
    json chunk;
    try {
      chunk = parse_json(text);
    } catch (error const&) {
      throw http::passing_fault(
          cat("the reply is not Chat Completions JSON: ", to_utf8(bounded(text, 2 * kibibyte))));
    }
    reply.add(chunk);
  };
  auto const succeeded = [](http::response_head const& head) { return head.status / 100 == 2; };
  auto const head = transport.send(
      std::move(request), cancel, [&](http::response_head const& so_far, std::string_view piece) {
        if (succeeded(so_far) && so_far.header("content-type").starts_with("text/event-stream"))
          events.feed(piece, add);
        else
          whole += piece;
        return done;
      });
  if (!succeeded(head)) http::throw_for(head, whole);
  if (head.header("content-type").starts_with("text/html"))
    throw error("the reply is a web page; check the base URL");
  if (trim(whole).starts_with('{'))
    add(whole);
  else
    events.feed(whole, add);
  events.finish(add);
  return std::move(reply).take();
}

} // namespace remit::detail

namespace remit::http {

REMIT_DECL openai_chat::openai_chat(openai_settings settings) : settings_(std::move(settings)) {
  using namespace detail;
  settings_.api_key = std::string(trim(settings_.api_key));
  auto query = trim(settings_.base_url);
  auto base = take_until(query, '?');
  if (settings_.model.empty()) throw error("no model is named");
  if (!base.starts_with("http://") && !base.starts_with("https://"))
    throw error("the base URL must start with http:// or https://");
  consume_suffix(base, "/");
  consume_suffix(base, "/chat/completions");
  url_ = cat(base, "/chat/completions", query.empty() ? "" : "?", query);
}

REMIT_DECL model_reply openai_chat::complete(model_request const& turn) const {
  auto const& key = settings_.api_key;
  std::vector<std::string> headers{"Content-Type: application/json"};
  if (!key.empty()) headers.push_back("Authorization: Bearer " + key);
  model_reply reply;
  try {
    with_retries(settings_.retries, turn.cancel, [&] {
      reply = detail::chat_once(
          transport_, {url_, headers, detail::chat_body(settings_, turn), settings_.timeouts}, turn.cancel);
    });
  } catch (stopped_error const&) {
    throw;
  } catch (error const& failure) {
    // Servers echo a key that they refuse. A very short one is a placeholder, and is part of ordinary words.
    std::string const reason = failure.what();
    throw error("the model request failed: " +
                (key.size() < 5 ? reason : detail::replace_all(reason, key, "[key]")));
  }
  return reply;
}

} // namespace remit::http
