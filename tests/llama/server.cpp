// The three wire formats against llama.cpp's own server. This tests the wire, and nothing about answers.

#include "support/server.hpp"
#include "reciter.hpp"
#include "support/world.hpp"

#include <remit/http/models.hpp>
#include <remit/process/command.hpp>

#include <future>

using namespace std::chrono_literals;
using enum http::wire_format;

namespace {

class llama_server {
public:
  llama_server() : url_(test_server(std::vector<http_answer>{}).url()) { // A port that was free a moment ago.
    folder_.write({{"reciter.gguf", reciter_gguf()}});
    command const start{.arguments = {REMIT_LLAMA_SERVER, "--model", "reciter.gguf", "--offline", "--host",
                                      "127.0.0.1", "--port", lines_in(lines_in(url_, ':').at(2), '/').at(0),
                                      "--ctx-size", "8192", "--parallel", "1", "--threads", "1", "--api-key",
                                      "sk-local"},
                        .folder = folder_.path(),
                        .timeout = 5min};
    ended_ = std::async(std::launch::async,
                        [this, start] { return run_command(start, {stop_.get_token()}).output; });
    http::transport const client;
    while (!answers(client))
      if (ended_.wait_for(20ms) == std::future_status::ready)
        throw error("llama-server ended: " + ended_.get());
  }
  llama_server(llama_server const&) = delete;
  llama_server& operator=(llama_server const&) = delete;
  ~llama_server() { stop_.request_stop(); }

  [[nodiscard]] http::endpoint model(http::wire_format format, std::string const& key = "sk-local") const {
    return {format, {.model = "reciter", .base_url = url_, .api_key = key}};
  }

private:
  [[nodiscard]] bool answers(http::transport const& client) const try {
    return client.send({url_ + "/health"}, {}, [](auto const&, auto) { return false; }).status == 200;
  } catch (http::passing_fault const&) {
    return false;
  }

  scratch_repository folder_;
  std::string url_;
  std::stop_source stop_;
  std::future<std::string> ended_;
};

llama_server const& server() {
  static llama_server const running;
  return running;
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
  auto const result = agent<lead>(tools::reading).run(server().model(format), w.options);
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
  CHECK_THROWS_AS(server().model(format).complete({{"root"}, messages, {}, {}}), context_error);
  CHECK_THROWS_WITH(server().model(format, "sk-wrong").complete({{"root"}, messages, {}, {}}),
                    has("check the API key"));
}
