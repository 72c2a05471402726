#include "support/server.hpp"
#include "support/world.hpp"

#include <remit/http/detail/chat_wire.hpp>
#include <remit/http/detail/server_events.hpp>
#include <remit/http/models.hpp>

using namespace std::chrono_literals;

namespace {

http::endpoint_settings settings_for(test_server const& server) {
  return {.model = "m",
          .base_url = server.url(),
          .api_key = "",
          .retries = {.attempts = 3, .first_pause = 1ms, .rate_limit_wait = 0ms}};
}

model_reply ask(http::endpoint_settings const& settings, cancellation const& cancel = {}) {
  std::vector<message> const messages{{speaker::user, "hello"}};
  return http::openai_chat(settings).complete({{"root"}, messages, {}, cancel});
}

json calls(std::string const& pieces) { return delta({{"tool_calls", parse_json(pieces)}}); }

/// Returns each call as `id name arguments`.
strings calls_in(std::vector<json> chunks) {
  chunks.push_back(delta(json::object(), "stop"));
  strings found;
  for (auto const& each : ask(settings_for(test_server({stream_of(chunks)}))).calls)
    found.push_back(each.id + ' ' + each.name + ' ' + each.arguments);
  return found;
}

http_answer whole() { return stream_of({delta({{"content", "whole"}}, "stop")}); }

} // namespace

TEST_CASE("an event stream reads the same however it is split") {
  std::string const stream =
      "\xEF\xBB\xBF"
      "data: one\r\n\r\n: comment\nevent: x\ndata:two\ndata:  2\n\n\rdata: three\r\rdata: last";
  for (std::size_t size = 1; size <= stream.size(); ++size) {
    strings events;
    detail::server_events parser([&](std::string_view data) { events.emplace_back(data); });
    for (std::size_t at = 0; at < stream.size(); at += size) parser.feed(stream.substr(at, size));
    parser.finish();
    REQUIRE(events == strings{"one", "two\n 2", "three", "last"});
  }
}

TEST_CASE("a run speaks Chat Completions, over one connection, and sends back what it does not know") {
  world const w;
  test_server const server(
      {stream_of(
           {delta({{"reasoning_content", "thin"}}), delta({{"reasoning_content", "king"}}),
            calls(
                R"([{"index": 0, "id": "c1", "extra_content": {"sig": 1}, "function": {"name": "diff", "arguments": ""}}])"),
            delta({}, "tool_calls"),
            parse_json(
                R"({"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 4}}})")}),
       whole()});
  auto settings = settings_for(server);
  settings.base_url += '/';
  settings.api_key = "sk-secret\r\n";
  settings.extra_body = {{"temperature", 0}};
  auto const result = usual_team().run(http::openai_chat(settings), w.options);
  CHECK(result.summary == "whole");
  CHECK((result.usage.cache_read_tokens == 4 &&
         result.agents.at(0).usage_is_estimated)); // The second has none.
  CHECK(server.connections() == 1);

  auto const [head, body] = server.requests().at(1);
  CHECK_THAT(head, has("POST /v1/chat/completions ") && has("Authorization: Bearer sk-secret\r\n"));
  CHECK((body["model"] == "m" && body["stream"] == true && body["temperature"] == 0 &&
         body["stream_options"]["include_usage"] == true));
  CHECK(body["tools"][1]["function"]["parameters"]["required"] == json{"path"});
  CHECK(body["messages"][2] ==
        parse_json(R"({"role": "assistant", "content": null, "reasoning_content": "thinking", "tool_calls": [
      {"id": "c1", "type": "function", "extra_content": {"sig": 1}, "function": {"name": "diff", "arguments": "{}"}}]})"));
  CHECK(body["messages"][3] == json{{"role", "tool"}, {"tool_call_id", "c1"}, {"content", "no differences"}});
}

TEST_CASE("tool calls are put together however a server streams them") {
  CHECK(
      calls_in(
          {calls(
               R"([{"index": 0, "id": "a", "function": {"name": "f", "arguments": "{\"x\""}}, {"index": 1, "id": "b", "function": {"name": "g"}}])"),
           calls(R"([{"index": 1, "function": {"arguments": "{}"}}])"),
           calls(R"([{"index": 0, "id": "", "function": {"name": "", "arguments": ":1}"}}])")}) ==
      strings{"a f {\"x\":1}", "b g {}"});
  CHECK(calls_in({calls(R"([{"id": "a", "function": {"name": "f", "arguments": "{"}}])"),
                  calls(R"([{"function": {"arguments": "}"}}])"),
                  calls(R"([{"id": "b", "function": {"name": "f", "arguments": {"x": 1}}}])")}) ==
        strings{"a f {}", "b f {\"x\":1}"});
  CHECK(calls_in({calls(R"([{"index": 0, "id": "a", "function": {"name": "f"}}])"),
                  calls(R"([{"index": 0, "id": "b", "function": {"name": "f"}}])")}) ==
        strings{"a f ", "b f "});
  CHECK(
      calls_in({calls(
          R"([{"function": {"name": "f", "arguments": "{}"}}, {"function": {"name": "f", "arguments": "{}"}}])")}) ==
      strings{" f {}", " f {}"});
}

TEST_CASE("a reply is read even if it is not streamed, is cut by the token limit, or is never closed") {
  CHECK(ask(settings_for(
                test_server({answer_with(200, R"({"choices": [{"message": {"content": "plain"}}]})")})))
            .text == "plain");
  CHECK(ask(settings_for(test_server({stream_of({delta({{"content", "ha"}}, "length")})}))).cut_short);
  http_answer const open{"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n" +
                         event_text({delta({{"content", "open"}}, "stop")})};
  CHECK(ask(settings_for(test_server({open}))).text == "open");
}

TEST_CASE("a transient failure is retried, and half a reply is never a success") {
  auto const fault = GENERATE(
      answer_with(429, "{}", "Retry-After: 0\r\n"), answer_with(503, "", "retry-after-ms: 1.5\r\n"),
      answer_with(408, "", "Retry-After: Wed, 21 Oct 2015 07:28:00 GMT\r\n"), answer_with(409, ""),
      answer_with(402, "", "Retry-After: 0\r\n"), answer_with(529, ""),
      stream_of({delta({{"content", "half"}}, "abort")}), stream_of({delta({{"content", ""}}, "tool_calls")}),
      answer_with(400, R"({"error": {"code": "tool_use_failed"}})"),
      stream_of({delta({{"content", "half"}}), {{"object", "error"}}}),
      answer_with(200, event_text({delta({{"content", "half"}})}, false) + "error: {}\n\ndata: [DONE]\n\n"),
      stream_of({delta({{"content", "cut sh"}})}, false), stream_of({}),
      stream_of({delta({{"content", "x"}}), {{"error", {{"message", "overloaded"}}}}}),
      http_answer{whole().bytes.substr(0, 100), true}, answer_with(200, "data: {\"choi\n\n"));
  CAPTURE(fault.bytes);
  CHECK(ask(settings_for(test_server({fault, whole()}))).text == "whole");
  test_server const broken({fault});
  CHECK_THROWS_WITH(ask(settings_for(broken)), has("attempts: 3"));
  CHECK(broken.requests().size() == 3);
}

TEST_CASE("an endpoint's failure has the kind model, whether or not it was retried") {
  test_server const server({answer_with(GENERATE(400, 401, 404, 500), "no")});
  auto settings = settings_for(server);
  settings.retries.attempts = 1;
  try {
    ask(settings);
    FAIL("nothing was thrown");
  } catch (error const& failure) {
    CHECK(failure.kind() == error_kind::model);
  }
}

TEST_CASE("a final error says what to fix, and never has the key in it") {
  auto const [answer, advice] = GENERATE(table<http_answer, std::string>(
      {{answer_with(401, R"({"error": {"message": "bad key sk-secret"}})"),
        "bad key [key] (check the API key)"},
       {answer_with(403, R"({"error": "sk\u002dsecret"})"), "[key]"},
       {answer_with(404, "no"), "base URL"},
       {answer_with(307, "", "Location: /elsewhere\r\n"), "base URL"},
       {answer_with(200, "<html>", "Content-Type: text/html\r\n"), "base URL"},
       {answer_with(429, R"({"error": {"code": "insufficient_quota"}})"), "quota"},
       {answer_with(429, "", "Retry-After: 86400\r\n"), "86400 s"},
       {answer_with(400, repeated("x", 2030) + "sk-secret" + repeated("y", 500)), "HTTP 400"},
       {answer_with(429, R"({"error": {"details": {"error_code": "enforced_spend_limit_reached"}}})"),
        "quota"},
       {answer_with(
            400,
            R"({"error": {"message": "Provider returned error", "metadata": {"raw": "{\"error\": {\"message\": \"no sk-secret\"}}"}}})"),
        "Provider returned error: no [key]"},
       {answer_with(402, "Insufficient Balance"), "quota"},
       {answer_with(400, R"([{"error": {"message": "Model Not Exist"}}])"),
        ": Model Not Exist (check the model's name)"},
       {stream_of({{{"error", {{"code", 400}, {"message", "too long"}}}}}), "too long"}}));
  test_server const server({answer});
  auto settings = settings_for(server);
  settings.api_key = "sk-secret";
  CHECK_THROWS_WITH(ask(settings), has(advice) && !has("sk-"));
  CHECK(server.requests().size() == 1);
}

TEST_CASE("a server that is silent or gone does not hang a run") {
  http::endpoint_settings settings;
  {
    test_server const silent({http_answer{}});
    settings = settings_for(silent);
    CHECK_THROWS_AS(ask(settings, {.deadline = cancellation::clock::now() + 30ms}), stopped_error);
    settings.timeouts.idle = 20ms;
    CHECK_THROWS_WITH(ask(settings), has("sent nothing"));
  }
  settings.timeouts = {};
  CHECK_THROWS_WITH(ask(settings), has("that the server is running"));
  settings.base_url = "file:///etc";
  CHECK_THROWS_WITH(ask(settings), has("http://"));
}

TEST_CASE("a character that is split between two events is put together") {
  auto const says = [](std::string const& escaped) {
    return R"(data: {"choices": [{"delta": {"content": ")" + escaped + "\"}}]}\n\n";
  };
  auto const stream = says(R"(a\\ud83d\ud83d)") + says(R"(\uDE00\ud83d\ude00)") + says(R"(\ude00\ud83dz)") +
                      "data: [DONE]\n\n";
  CHECK(ask(settings_for(test_server({answer_with(200, stream)}))).text ==
        "a\\ud83d\U0001F600\U0001F600\uFFFD\uFFFDz");
}

TEST_CASE("a key that a server echoes in a reply is taken out, and a placeholder is not") {
  test_server const server(
      {stream_of({delta({{"content", "ollama sk-se"}, {"reasoning", "sk-se"}}),
                  delta({{"content", "cret"}, {"reasoning", "cret"}}),
                  calls(R"([{"function": {"name": "f", "arguments": "sk-secret"}}])")})});
  auto settings = settings_for(server);
  settings.api_key = "sk-secret";
  auto const reply = ask(settings);
  CHECK(reply.text + reply.extra.dump() == R"(ollama [key]{"chat":{"reasoning":"[key]"}})");
  CHECK_THAT(reply.calls.at(0).arguments, has("left out"));
  settings.api_key = "ollama";
  CHECK(ask(settings).text == "ollama sk-secret");
}

TEST_CASE("pieces of signed reasoning go back as one, and each server's cache counts are read") {
  auto const reasons = [](std::string const& pieces) {
    return delta({{"reasoning_details", parse_json(pieces)}});
  };
  auto const reply = ask(settings_for(test_server({stream_of(
      {reasons(R"([{"type": "reasoning.text", "text": "a", "signature": null, "index": 0}])"),
       reasons(
           R"([{"type": "reasoning.text", "text": "b", "signature": "s", "index": 0}, {"type": "reasoning.encrypted"}])"),
       parse_json(
           R"({"usage": {"prompt_tokens": 9, "total_tokens": 12, "prompt_cache_hit_tokens": 4, "prompt_tokens_details": {"cache_write_tokens": 2}}})")})})));
  CHECK(
      reply.extra["chat"]["reasoning_details"] ==
      parse_json(
          R"([{"type": "reasoning.text", "text": "ab", "signature": "s", "index": 0}, {"type": "reasoning.encrypted"}])"));
  CHECK(reply.usage == token_usage{9, 3, 4, 2});
}

TEST_CASE("an optional field that a server refuses is left out from then on") {
  test_server const server([](http_exchange const& request) {
    if (request.body.contains("max_tokens")) return answer_with(400, "Unsupported parameter: 'max_tokens'");
    return request.body.contains("tool_choice") ? answer_with(400, "not while thinking") : whole();
  });
  auto settings = settings_for(server);
  settings.max_output_tokens = 7;
  auto const model = http::openai_chat(settings);
  for (int turn = 0; turn < 2; ++turn) CHECK(model.complete({{"root"}, {}, {}, {}, "yield"}).text == "whole");
  auto const sent = server.requests();
  REQUIRE(sent.size() == 4);
  CHECK((sent[0].body["max_tokens"] == 7 && sent[0].body["tool_choice"]["function"]["name"] == "yield"));
  CHECK(sent[3].body["max_completion_tokens"] == 7);
}

TEST_CASE("each server's way to say that a conversation is too long is understood") {
  auto const answer = GENERATE(
      answer_with(400, R"({"error": {"code": "context_length_exceeded"}})"),
      answer_with(400, R"({"error": {"message": "prompt is too long: 9 tokens > 8 maximum"}})"),
      answer_with(400, "This endpoint's maximum context length is 8 tokens."),
      answer_with(400, "This model's maximum prompt length is 8"),
      answer_with(400, "Please reduce the length of the messages"),
      answer_with(400, "prompt token count of 9 exceeds the limit of 8"),
      answer_with(400, "Your request exceeded model token limit: 8"),
      answer_with(
          400,
          R"({"error": {"message": "Provider returned error", "metadata": {"raw": "too many tokens"}}})"),
      answer_with(500, "the request exceeds the available context size"), answer_with(413, ""),
      answer_with(
          400,
          R"x([{"error": {"message": "The input token count (9) exceeds the maximum number of tokens allowed (8)"}}])x"),
      stream_of({{{"error", {{"message", "Your input exceeds the context window of this model."}}}}}));
  test_server const server({answer});
  CHECK_THROWS_AS(ask(settings_for(server)), context_error);
  CHECK(server.requests().size() == 1);
}

TEST_CASE("OpenAI and OpenRouter get their own fields") {
  auto const body_for = [](std::string const& url) { // It is written, and not sent.
    http::endpoint_settings const settings{.model = "anthropic/m", .base_url = url, .max_output_tokens = 7};
    agent_identity const who{"a", "scout", "run-1", "run"};
    cancellation const never;
    model_request const turn{who, {}, {}, never};
    std::set<std::string> const refused;
    detail::wire_request request{settings, turn, refused};
    return detail::chat_wire::body(request);
  };
  CHECK_THAT(body_for("https://api.openai.com/v1"), has(R"("max_completion_tokens":7)") &&
                                                        has(R"("prompt_cache_key":"run-scout")") &&
                                                        !has("max_tokens"));
  CHECK_THAT(body_for("https://openrouter.ai/api/v1"),
             has(R"("max_tokens":7)") && has("cache_control") && !has("prompt_cache_key"));
}
