// Tests what an endpoint's settings add to a request, and what a turn costs.

#include "endpoint.hpp"

using enum http::wire_format;

TEST_CASE("an effort is sent in each format's own way, and extra fields are merged with it") {
  auto const [format, path] =
      GENERATE(table<http::wire_format, std::string>({{openai_chat, "/reasoning_effort"},
                                                      {openai_responses, "/reasoning/effort"},
                                                      {anthropic, "/output_config/effort"}}));
  test_server const server({says_in(format)});
  auto settings = quick_settings(server);
  settings.extra_body = {{"reasoning", {{"summary", "auto"}}}};
  http::endpoint const model(format, settings);
  send_to(model);
  send_to(model.with_effort("high"));
  auto const sent = server.requests();
  CHECK_THAT(sent.at(0).body.dump(), !has("effort"));
  CHECK(sent.at(1).body.at(json::json_pointer(path)) == "high");
  CHECK(sent[1].body["reasoning"]["summary"] == "auto");
}

TEST_CASE("a header replaces remit's own, and a secret in it is taken out of errors") {
  test_server const server({answer_with(403, "blue may not use Gate0123456789")});
  auto settings = quick_settings(server);
  settings.api_key = "sk-replaced";
  settings.headers = {"X-Team: blue", "authorization: Basic Gate0123456789"};
  CHECK_THROWS_WITH(send_to(http::openai_chat(settings)), has("blue may not use [key]"));
  CHECK_THAT(server.requests().at(0).head,
             has("X-Team: blue\r\n") && has("Basic Gate") && !has("sk-replaced"));
}

TEST_CASE("a malformed header is refused, and is not repeated") {
  std::string const line = GENERATE("X: CANARY\r\nY: b", "X: CANARY\n", "CANARY", ": CANARY", "X CANARY: b");
  CHECK_THROWS_WITH(http::openai_chat({.model = "m", .headers = {line}}), has("header") && !has("CANARY"));
}

TEST_CASE("words and URLs in headers are no secrets") {
  CHECK(http::secrets_in_headers(
            {"X-Team: platform-team", "HTTP-Referer: https://example.com/A1", "X-Title: My App",
             "anthropic-beta: feature-2026-01-01", "X-Api-Key: ollama", "X-Gate: a1b2c3d4e5",
             "X-Token: correct-horse-battery"}) == strings{"a1b2c3d4e5", "correct-horse-battery"});
}

TEST_CASE("a token comes from its callback, is refreshed once after a 401, and is redacted") {
  auto const format = GENERATE(openai_chat, openai_responses, anthropic);
  test_server const server(
      {answer_with(401, "expired"), says_in(format, "Token0000001"), answer_with(401, "not Token0000002")});
  auto settings = quick_settings(server);
  settings.token = [count = std::make_shared<int>()](bool was_refused) {
    return "Token000000" + std::to_string(*count += was_refused ? 1 : 0);
  };
  http::endpoint const model(format, settings);
  CHECK(send_to(model).text == "[key]");
  CHECK_THROWS_WITH(send_to(model), has("not [key]"));
  strings sent;
  for (auto const& each : server.requests())
    sent.push_back(each.head.substr(each.head.find("Bearer Token") + 18, 1));
  CHECK(sent == strings{"0", "1", "1", "2"});
}

TEST_CASE("a refusal's usage is counted") {
  auto const [format, stream] = GENERATE(table<http::wire_format, std::string>(
      {{openai_chat,
        R"([{"choices": [{"finish_reason": "content_filter"}]}, {"usage": {"prompt_tokens": 9, "completion_tokens": 2}}])"},
       {openai_responses,
        R"([{"status": "incomplete", "incomplete_details": {"reason": "content_filter"}, "usage": {"input_tokens": 9, "output_tokens": 2}}])"},
       {anthropic,
        R"([{"type": "message_delta", "delta": {"stop_reason": "refusal", "stop_details": {"explanation": "WHY"}}, "usage": {"input_tokens": 9, "output_tokens": 2}}])"}}));
  world const w;
  test_server const server({stream_of(parse_json(stream))});
  auto settings = quick_settings(server);
  settings.traits.prices = {1e6, 1e6};
  auto const result = usual_team().run(http::endpoint(format, settings), w.options);
  CHECK(result.status == agent_status::failed);
  CHECK_THAT(result.error, has(format == anthropic ? "stopped the reply: WHY" : "stopped the reply"));
  CHECK((result.usage == token_usage{9, 2} && result.cost == 11));
}

TEST_CASE("cached tokens count against the budget by their weight") {
  world w;
  w.options.budget.tokens = 1000;
  auto const status_after = [&](token_usage const& used) {
    return w.run({{"root", {model_reply{"", {read_file("a.txt")}, used}, "over"}}}).status;
  };
  CHECK(status_after({9000, 0, 9000}) == agent_status::completed);
  CHECK(status_after({10'000, 0, 10'000}) == agent_status::budget);
  CHECK(status_after({800, 0, 0, 800}) == agent_status::budget);
}
