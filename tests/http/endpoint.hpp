#pragma once

#include "support/server.hpp"
#include "support/world.hpp"

#include <remit/http/models.hpp>

/// Returns a whole reply that says `text`, in this format.
inline http_answer says_in(http::wire_format format, std::string const& text = "done") {
  auto const list = [](json const& entry) { return json::array({entry}); };
  if (format == http::wire_format::openai_chat) return stream_of({delta({{"content", text}}, "stop")});
  json const part{{"type", "text"}, {"text", text}};
  if (format == http::wire_format::anthropic)
    return stream_of({{{"type", "message"}, {"content", list(part)}}});
  return stream_of(
      {{{"status", "completed"}, {"output", list({{"type", "message"}, {"content", list(part)}})}}});
}

inline http::endpoint_settings quick_settings(test_server const& server) {
  return {.model = "m",
          .base_url = server.url(),
          .api_key = "",
          .retries = {.attempts = 2, .first_pause = std::chrono::milliseconds(1), .rate_limit_wait = {}}};
}

inline model_reply send_to(http::endpoint const& model,
                           std::vector<message> const& messages = {{speaker::user, "go"}},
                           std::vector<tool_spec> const& tools = {}) {
  return model.complete({{"root"}, messages, tools, {}});
}

/// Returns a server that answers with `refusal` if a request's body has `text` in it.
inline test_server refusing(http::wire_format format, std::string const& text, http_answer const& refusal) {
  return test_server([=](http_exchange const& request) {
    return request.body.dump().find(text) != std::string::npos ? refusal : says_in(format);
  });
}
