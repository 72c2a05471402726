#include "endpoint.hpp"

using namespace std::chrono_literals;
using enum http::wire_format;

namespace {

/// Returns the first retry's reason and pause, and cancels the request instead of waiting.
std::pair<std::string, std::chrono::milliseconds> first_retry_of(http::endpoint const& model) {
  std::pair<std::string, std::chrono::milliseconds> found;
  std::stop_source stop;
  auto const on_retry = [&](std::string const& reason, std::chrono::milliseconds pause) {
    found = {reason, pause};
    stop.request_stop();
  };
  CHECK_THROWS_AS(model.complete({{"root"}, {}, {}, {stop.get_token()}, "", on_retry}), stopped_error);
  return found;
}

} // namespace

TEST_CASE("a rate limit's delay is read from the body too") {
  auto const [answer, pause] = GENERATE(table<http_answer, long>(
      {{answer_with(429, "Please try again in 2.5s."), 2500},
       {answer_with(429, "Please try again in 1m3.5s. Visit"), 63'500},
       {answer_with(429, "try again in 120ms"), 120},
       {answer_with(429, "Please retry after 20 seconds."), 20'000},
       {answer_with(429, "try again in 9s", "Retry-After: 4\r\n"), 4000},
       {answer_with(429, R"([{"error": {"message": "x", "details": [{"retryDelay": "36s"}]}}])"), 36'000},
       {stream_of({{{"error",
                     {{"code", "rate_limit_exceeded"}, {"message", "Too many tokens. Try again in 7s"}}}}}),
        7000}}));
  test_server const server({answer});
  CHECK(first_retry_of(http::openai_chat(quick_settings(server))).second.count() == pause);
}

TEST_CASE("a rate limit is waited out past the attempts, but not for ever") {
  CHECK(http::retry_policy().rate_limit_wait > 1min);
  test_server const server({answer_with(429, "", "retry-after-ms: 2\r\n")});
  auto settings = quick_settings(server);
  settings.retries.rate_limit_wait = 20ms;
  CHECK_THROWS_WITH(send_to(http::openai_chat(settings)), has("attempts: 11"));
  settings.retries.attempts = 1;
  CHECK_THROWS_WITH(send_to(http::openai_chat(settings)), has("attempts: 1)"));
}

TEST_CASE("every request to an endpoint waits for its rate limit, and no request to another") {
  test_server const server({answer_with(429, "", "Retry-After: 100\r\n"), says_in(openai_chat)});
  auto const model = http::openai_chat(quick_settings(server));
  first_retry_of(model);
  CHECK_THAT(first_retry_of(model.with_model("other", {})).first, has("another request"));
  CHECK(server.requests().size() == 1);
  CHECK(send_to(http::openai_chat(quick_settings(server))).text == "done");
}

TEST_CASE("a retry is an event") {
  world w;
  std::vector<json> retries;
  w.options.listeners = {[&](event const& happened) {
    if (happened.type == "request_retried") retries.push_back(happened.data);
  }};
  test_server const server({answer_with(503, "busy", "retry-after-ms: 3\r\n"), says_in(openai_chat)});
  CHECK(usual_team().run(http::openai_chat(quick_settings(server)), w.options).summary == "done");
  CHECK(retries == std::vector{json{{"reason", "HTTP 503: busy"}, {"pause_ms", 3}}});
}

TEST_CASE("text that announces a call and has none is an answer only if the model says so") {
  auto const announcing = [](std::string const& text) {
    return stream_of({delta({{"content", text}}, "tool_calls"), {{"usage", {{"prompt_tokens", 9}}}}});
  };
  world const w;
  test_server const mislabels({announcing("The answer."), announcing("NONE.")});
  auto const result = usual_team().run(http::openai_chat(quick_settings(mislabels)), w.options);
  CHECK((result.summary == "The answer." && result.usage.input_tokens == 18));

  test_server const loses({announcing("Let me look."), announcing("LOST"), announcing("Let me look.")});
  CHECK_THROWS_WITH(send_to(http::openai_chat(quick_settings(loses))), has("a tool call, but has none"));
}
