#include "server.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

using remit::json;
using remit::detail::cat;

http_answer answer_with(int status, std::string const& body, std::string const& headers) {
  return {cat("HTTP/1.1 ", status, " X\r\nContent-Length: ", body.size(), "\r\n", headers, "\r\n", body)};
}

std::string event_text(std::vector<json> const& chunks, bool done) {
  std::string text;
  for (auto const& chunk : chunks) text += cat("data: ", chunk.dump(), "\n\n");
  return done ? text + "data: [DONE]\n\n" : text;
}

http_answer stream_of(std::vector<json> const& chunks, bool done) {
  return answer_with(200, event_text(chunks, done), "Content-Type: text/event-stream\r\n");
}

json delta(json const& fields, json const& finish) {
  return {{"choices", json::array({{{"index", 0}, {"delta", fields}, {"finish_reason", finish}}})}};
}

namespace {

http_answer play(remit::testing::scripted_model& model, json const& body) {
  using remit::speaker;
  std::vector<remit::message> messages;
  for (auto const& entry : body["messages"]) {
    auto& added = messages.emplace_back();
    for (auto const from : {speaker::system, speaker::assistant, speaker::tool})
      if (entry["role"] == to_string(from)) added.from = from;
    if (entry["content"].is_string()) added.text = entry["content"];
  }
  std::vector<remit::tool_spec> tools;
  for (auto const& tool : body.value("tools", json::array())) tools.push_back({tool["function"]["name"]});

  auto const& opening = messages.at(1).text;
  auto const mark = opening.find("{{");
  remit::agent_identity const who{
      mark == std::string::npos ? "root" : opening.substr(mark + 2, opening.find("}}", mark) - mark - 2)};
  auto const reply = model.complete({who, messages, tools, {}});

  json fields{{"content", reply.text}};
  for (auto const& call : reply.calls) {
    auto const index = fields["tool_calls"].size();
    fields["tool_calls"].push_back({{"index", index},
                                    {"id", cat('c', messages.size(), '_', index)},
                                    {"function", {{"name", call.name}, {"arguments", call.arguments}}}});
  }
  return stream_of({delta(fields, "stop"), {{"usage", {{"prompt_tokens", 90}, {"completion_tokens", 10}}}}});
}

} // namespace

test_server::test_server(handler answer)
    : answer_(std::move(answer)), listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (::bind(listener_.get(), generic, size) != 0 || ::listen(listener_.get(), 128) != 0 ||
      ::getsockname(listener_.get(), generic, &size) != 0)
    remit::detail::throw_errno("cannot listen");
  url_ = cat("http://127.0.0.1:", ntohs(address.sin_port), "/v1");
  acceptor_ = std::jthread([this] {
    for (int connection = 0;
         (connection = ::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      std::scoped_lock const lock(mutex_);
      connections_.emplace_back(connection);
      workers_.emplace_back([this, connection] { serve(connection); });
    }
  });
}

test_server::test_server(std::vector<http_answer> const& answers)
    : test_server([this, answers](http_exchange const&) {
        return answers[std::min(requests().size(), answers.size()) - 1];
      }) {}

test_server::test_server(remit::testing::scripted_model& model)
    : test_server([&model](http_exchange const& request) {
        try {
          return play(model, request.body);
        } catch (remit::error const& failure) {
          return answer_with(400, failure.what());
        }
      }) {}

test_server::~test_server() {
  ::shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
  for (auto const& connection : connections_) ::shutdown(connection.get(), SHUT_RDWR);
}

std::vector<http_exchange> test_server::requests() const {
  std::scoped_lock const lock(mutex_);
  return requests_;
}

std::size_t test_server::connections() const {
  std::scoped_lock const lock(mutex_);
  return connections_.size();
}

void test_server::serve(int connection) try {
  using remit::detail::read_up_to;
  for (;;) {
    std::string head;
    while (!head.ends_with("\r\n\r\n")) {
      auto const next = read_up_to(connection, 1, "a request");
      if (next.empty()) return;
      head += next;
    }
    auto const length = head.find("Content-Length: ");
    auto const size = length == std::string::npos ? 0 : std::stoul(head.substr(length + 16));
    http_exchange const request{head, json::parse(read_up_to(connection, size, "a request"), nullptr, false)};
    {
      std::scoped_lock const lock(mutex_);
      requests_.push_back(request);
    }
    auto const answer = answer_(request);
    ::send(connection, answer.bytes.data(), answer.bytes.size(), MSG_NOSIGNAL);
    if (answer.close) ::shutdown(connection, SHUT_RDWR);
  }
} catch (remit::error const&) { // NOLINT(bugprone-empty-catch): the client hung up.
}
