// Tests OpenAI's Responses and Anthropic's Messages.

#include "support/server.hpp"
#include "support/world.hpp"

#include <remit/http/models.hpp>

using namespace std::chrono_literals;
using enum http::wire_format;

namespace {

http::endpoint model_at(http::wire_format format, test_server const& server) {
  return {format,
          {.model = "m",
           .base_url = server.url(),
           .api_key = "sk-secret",
           .retries = {.attempts = 2, .first_pause = 1ms, .rate_limit_wait = 0ms}}};
}

http_answer events(std::string const& list) { return stream_of(parse_json('[' + list + ']'), false); }

model_reply ask(http::wire_format format, std::vector<http_answer> const& answers) {
  return model_at(format, test_server(answers)).complete({{"root"}, {}, {}, {}});
}

std::string const response_says_done = R"(
  {"type": "response.output_item.done", "item": {"type": "message", "content": [{"type": "output_text", "text": "done"}]}})";
std::string const response_ends =
    R"(, {"type": "response.completed", "response": {"usage": {"input_tokens": 1}}})";
std::string const message_says_done = R"(
  {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "do"}},
  {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "ne"}})";
std::string const message_ends =
    R"(, {"type": "message_delta", "usage": {"input_tokens": 1}}, {"type": "message_stop"})";

} // namespace

TEST_CASE("a run speaks Responses, stores nothing, and sends every item back") {
  world const w;
  std::string const reasoning =
      R"({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "x"})";
  std::string const asks =
      R"({"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "diff", "arguments": "{}"})";
  test_server const server(
      {events(R"({"type": "response.created", "response": {"status": "in_progress", "error": null}},
      {"type": "response.output_item.done", "item": )" +
              reasoning + R"(}, {"type": "response.output_item.done", "item": )" + asks + R"(},
      {"type": "response.completed", "response": {"output": [], "usage": {"input_tokens": 9, "output_tokens": 2,
       "input_tokens_details": {"cached_tokens": 4}}}})"),
       events(response_says_done + response_ends)});
  auto const result = usual_team().run(model_at(openai_responses, server), w.options);
  CHECK(result.summary == "done");
  CHECK(result.usage == token_usage{10, 2, 4});
  CHECK(server.connections() == 1);

  auto const [head, body] = server.requests().at(1);
  CHECK_THAT(head, has("POST /v1/responses ") && has("Authorization: Bearer sk-secret"));
  CHECK((body["store"] == false && body["include"] == json{"reasoning.encrypted_content"} &&
         body.contains("prompt_cache_key")));
  CHECK((body["tools"][1]["name"] == "read_file" && body["tools"][1]["strict"] == false &&
         body["instructions"].is_string()));
  CHECK(body["input"] ==
        parse_json(R"([{"role": "user", "content": "The task."}, )" + reasoning + ',' + asks +
                   R"(, {"type": "function_call_output", "call_id": "c1", "output": "no differences"}])"));
}

TEST_CASE("reasoning that came without its content is not sent back, nor are the ids that depend on it") {
  auto const reply =
      ask(openai_responses,
          {answer_with(200, R"({"status": "completed", "output": [{"type": "reasoning", "id": "rs_1"},
      {"type": "function_call", "id": "fc_1", "name": "f", "arguments": {"a": 1}}]})")});
  CHECK(reply.calls.at(0).arguments == R"({"a":1})");
  CHECK_THAT(reply.extra.dump(), has("function_call") && !has("_1"));
}

TEST_CASE("a run speaks Messages, marks the cache, and sends thinking back as it came") {
  world const w;
  test_server const server({events(R"(
      {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 3, "output_tokens": 1,
       "cache_read_input_tokens": 4, "cache_creation_input_tokens": 5}}}, {"type": "ping"},
      {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
      {"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "sig"}},
      {"type": "content_block_start", "index": 1, "content_block": {"type": "redacted_thinking", "data": "x"}},
      {"type": "content_block_start", "index": 2, "content_block": {"type": "text", "text": "\n"}},
      {"type": "content_block_start", "index": 3, "content_block": {"type": "tool_use", "id": "t1", "name": "diff"}},
      {"type": "content_block_start", "index": 4, "content_block": {"type": "tool_use", "id": "t2", "name": "read_file", "input": {}}},
      {"type": "content_block_delta", "index": 4, "delta": {"type": "input_json_delta", "partial_json": "{\"path\":"}},
      {"type": "content_block_delta", "index": 4, "delta": {"type": "input_json_delta", "partial_json": "\"no\"}"}},
      {"type": "message_delta", "delta": {}, "usage": {"output_tokens": 6}},
      {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 7, "input_tokens": null}},
      {"type": "message_stop"})"),
                            events(message_says_done + message_ends)});
  auto const result = usual_team().run(model_at(anthropic, server), w.options);
  CHECK(result.summary == "done");
  CHECK(result.usage == token_usage{13, 7, 4, 5});

  auto const [head, body] = server.requests().at(1);
  CHECK_THAT(head, has("POST /v1/messages ") && has("x-api-key: sk-secret") && has("anthropic-version: ") &&
                       !has("Bearer"));
  CHECK((body.contains("cache_control") && body["system"][0].contains("cache_control") &&
         body["max_tokens"] > 0));
  CHECK(body["tools"][1]["input_schema"]["required"] == json{"path"});
  REQUIRE(body["messages"].size() == 3);
  CHECK(body["messages"][0] == server.requests().at(0).body["messages"][0]);
  CHECK(body["messages"][1]["content"] ==
        parse_json(R"([{"type": "thinking", "thinking": "", "signature": "sig"},
      {"type": "redacted_thinking", "data": "x"}, {"type": "tool_use", "id": "t1", "name": "diff", "input": {}},
      {"type": "tool_use", "id": "t2", "name": "read_file", "input": {"path": "no"}}])"));
  auto const results = body["messages"][2]["content"];
  CHECK(results[0] == json{{"type", "tool_result"}, {"tool_use_id", "t1"}, {"content", "no differences"}});
  CHECK(results[1]["is_error"] == true);
}

TEST_CASE("a call that the token limit cut is neither run nor sent back") {
  world const w;
  auto const [format, cut, done] = GENERATE(table<http::wire_format, std::string, std::string>(
      {{anthropic,
        R"({"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "id": "CUT", "name": "diff"}},
          {"type": "message_delta", "delta": {"stop_reason": "max_tokens"}}, {"type": "message_stop"})",
        message_says_done + message_ends},
       {openai_responses,
        R"({"type": "response.incomplete", "response": {"incomplete_details": {"reason": "max_output_tokens"},
          "output": [{"type": "function_call", "call_id": "CUT", "name": "diff"}]}})",
        response_says_done + response_ends}}));
  test_server const server({events(cut), events(done)});
  CHECK(usual_team().run(model_at(format, server), w.options).summary == "done");
  CHECK_THAT(server.requests().at(1).body.dump(),
             has("length limit") && !has("CUT") && !has(R"("content":[])"));
}

TEST_CASE("a full context that is given as the reason why a reply ended is a context error") {
  auto const* const reason =
      GENERATE("model_context_window_exceeded", "context_length_exceeded", "model_length");
  auto through_gateway = delta({{"content", "half"}}, "length");
  through_gateway["choices"][0]["native_finish_reason"] = reason;
  for (auto const& [format, event] : std::vector<std::pair<http::wire_format, json>>{
           {openai_chat, delta({{"content", ""}}, reason)},
           {openai_chat, through_gateway},
           {anthropic, {{"type", "message_delta"}, {"delta", {{"stop_reason", reason}}}}},
           {openai_responses,
            {{"type", "response.incomplete"}, {"response", {{"incomplete_details", {{"reason", reason}}}}}}}})
    CHECK_THROWS_AS(ask(format, {stream_of({event})}), context_error);
}

TEST_CASE("a stream that is cut or fails is tried again, unless the failure is final") {
  auto const [format, fault] = GENERATE(table<http::wire_format, std::string>(
      {{anthropic, message_says_done},
       {anthropic, message_says_done + R"(, {"type": "error", "error": {"type": "overloaded_error"}})"},
       {openai_responses, response_says_done},
       {openai_responses, R"({"type": "error", "code": "server_error"})"},
       {openai_responses,
        R"({"type": "response.failed", "response": {"error": {"code": "rate_limit_exceeded"}}})"}}));
  auto const whole =
      events(format == anthropic ? message_says_done + message_ends : response_says_done + response_ends);
  CHECK(ask(format, {events(fault), whole}).text == "done");
  CHECK_THROWS_WITH(ask(format, {events(fault)}), has("attempts: 2"));
  CHECK_THROWS_WITH(
      ask(format,
          {events(R"({"type": "error", "error": {"type": "authentication_error", "message": "sk-secret"}})"),
           whole}),
      has("[key] (check the API key)"));
}

TEST_CASE("a message that stops for a tool call but has none is tried again, and then fails with the cause") {
  auto const lost =
      events(message_says_done + R"(, {"type": "message_delta", "delta": {"stop_reason": "tool_use"}})" +
             message_ends);
  CHECK(ask(anthropic, {lost, events(message_says_done + message_ends)}).text == "done");
  CHECK_THROWS_WITH(ask(anthropic, {lost}), has("a tool call, but has none") && has("attempts: 2"));
}

TEST_CASE("a conversation from one format can go on in another, and Anthropic is never made to call a tool") {
  std::vector<message> const messages{
      {speaker::user, "go"},
      {speaker::assistant, "", {{"a.b:0", "f", "broken"}}, "", {{"chat", {{"x", 1}}}}},
      {speaker::tool, "", {}, "a.b:0"},
      {speaker::user, "more"}};
  test_server const server(
      {events(message_says_done + message_ends), events(response_says_done + response_ends)});
  for (auto const format : {anthropic, openai_responses})
    CHECK(model_at(format, server).complete({{"root"}, messages, {}, {}, "f"}).text == "done");
  auto const sent = server.requests();
  CHECK_FALSE(sent.at(0).body.contains("tool_choice"));
  CHECK(sent[0].body["messages"][1]["content"] ==
        parse_json(R"([{"type": "tool_use", "id": "a_b_0", "name": "f", "input": {}}])"));
  CHECK(sent[0].body["messages"][2]["content"] ==
        parse_json(R"([{"type": "tool_result", "tool_use_id": "a_b_0"}, {"type": "text", "text": "more"}])"));
  CHECK(sent.at(1).body["tool_choice"]["name"] == "f");
  CHECK(sent[1].body["input"][1] ==
        parse_json(R"({"type": "function_call", "call_id": "a.b:0", "name": "f", "arguments": "{}"})"));
}

TEST_CASE("models at one endpoint share its connections") {
  world const w;
  scripted_model script(
      {{"root", {dispatch({{{"id", "a"}, {"role", "scout"}, {"instruction", "{{a}}"}}}), "over"}},
       {"a", {yield("")}}});
  test_server const server(script);
  auto const strong = model_at(openai_chat, server);
  usual_team().run(model_router{strong, {{"scout", strong.with_model("cheap", {})}}}, w.options);
  strings names;
  for (auto const& request : server.requests()) names.push_back(request.body["model"]);
  CHECK(names == strings{"m", "cheap", "m"});
  CHECK(server.connections() == 1);
}
