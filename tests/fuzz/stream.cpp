// A reply reads the same however its bytes are split, and can be sent back as valid JSON.

#include "fuzz.hpp"

#include <remit/http/models.hpp>

using namespace remit;

namespace {

template <class Wire>
std::string sent_back(std::string_view bytes, std::size_t piece) try {
  http::response_head const head{200, {{"content-type", "text/event-stream"}}};
  detail::reply_reader<Wire> reader("sk-key", true);
  for (std::size_t at = 0; at < bytes.size(); at += piece) reader.feed(head, bytes.substr(at, piece));
  auto const reply = std::move(reader).finish(head);
  std::array const messages{message{speaker::assistant, reply.text, reply.calls, "", reply.extra}};
  http::endpoint_settings const settings;
  agent_identity const agent;
  cancellation const never;
  model_request const turn{agent, messages, {}, never};
  std::set<std::string> const refused;
  detail::wire_request request{settings, turn, refused};
  auto body = Wire::body(request);
  expect(json::accept(body));
  return body;
} catch (error const& failure) {
  return failure.what();
}

template <class Wire>
void try_wire(std::string_view bytes) {
  expect(sent_back<Wire>(bytes, 3) == sent_back<Wire>(bytes, bytes.size()));
}

} // namespace

void try_input(std::string_view input) {
  if (input.empty()) return;
  switch (static_cast<unsigned char>(input.back()) % 3) {
  case 0: return try_wire<detail::chat_wire>(input);
  case 1: return try_wire<detail::responses_wire>(input);
  default: return try_wire<detail::anthropic_wire>(input);
  }
}
