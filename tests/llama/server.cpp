// Tests the three wire formats against llama.cpp's own server. This tests the wire, and nothing about
// answers.

#include "reciter.hpp"
#include "support/service.hpp"
#include "support/world.hpp"

#include <remit/http/models.hpp>

using enum http::wire_format;

namespace {

http::endpoint reciter(http::wire_format format, std::string const& key = "sk-local") {
  static scratch_repository const folder{{"reciter.gguf", reciter_gguf()}};
  static service const server(
      [](std::string const& port) {
        return command{{REMIT_LLAMA_SERVER, "--model", "reciter.gguf", "--offline", "--host", "127.0.0.1",
                        "--port", port, "--ctx-size", "8192", "--parallel", "1", "--threads", "1",
                        "--api-key", "sk-local"},
                       folder.path()};
      },
      "/health");
  return {format, {.model = "reciter", .base_url = server.url(), .api_key = key}};
}

} // namespace

TEST_CASE("a run reads a file through llama-server, in each format") {
  auto const format = GENERATE(openai_chat, openai_responses, anthropic);
  CAPTURE(format);
  world w;
  strings results;
  w.options.listeners = {[&](event const& happened) {
    if (happened.type == "message" && happened.data["from"] == "tool")
      results.push_back(happened.data["text"]);
  }};
  auto const result = agent<lead>(tools::reading).run(reciter(format), w.options);
  INFO(result.error);
  CHECK(result.summary == "All read.");
  REQUIRE(results.size() == 1);
  CHECK_THAT(results[0], has("old value"));
  CHECK((result.usage.input_tokens > 1000 && result.usage.output_tokens > 5 &&
         result.usage.cache_read_tokens > 0));
}

TEST_CASE("llama-server's refusals are understood, in each format") {
  auto const format = GENERATE(openai_chat, openai_responses, anthropic);
  CAPTURE(format);
  std::vector<message> const messages{{speaker::user, repeated("x", 9000)}};
  CHECK_THROWS_AS(reciter(format).complete({{"root"}, messages, {}, {}}), context_error);
  CHECK_THROWS_WITH(reciter(format, "sk-wrong").complete({{"root"}, messages, {}, {}}),
                    has("check the API key"));
}

TEST_CASE("a model of llama-server's that cannot see still answers a task with an image, in each format") {
  auto const format = GENERATE(openai_chat, openai_responses, anthropic);
  CAPTURE(format);
  std::vector<message> const messages{{speaker::user, "Look.", {}, "", {}, {{"image/png", "AAAA"}}}};
  strings retries;
  auto const on_retry = [&](std::string const& reason, auto /*pause*/) { retries.push_back(reason); };
  CHECK(reciter(format).complete({{"root"}, messages, {}, {}, "", on_retry}).usage.output_tokens > 0);
  REQUIRE(retries.size() == 1);
  CHECK_THAT(retries[0], has("image"));
}
