// These tests cover which server gets which key.

#include "terminal.hpp"

namespace {

/// Runs the command with two servers to choose from. A request for any other host would go to `proxy`.
struct two_servers : terminal {
  explicit two_servers(http_answer const& answer = answer_with(401, "who are you?"))
      : first({answer}), second({answer}), proxy({answer}) {
    variables = {"ANTHROPIC_API_KEY=sk-ant-CANARY0123456789", "GATE=Named0123456789",
                 "http_proxy=" + proxy.url(), "https_proxy=" + proxy.url()};
  }

  /// Returns the head of the one request that the command made, which must have gone to `server`.
  std::string head_at(test_server const& server, strings const& words) {
    auto const before = server.requests().size();
    remit(words);
    INFO(err);
    REQUIRE(server.requests().size() == before + 1);
    return server.requests().back().head;
  }

  test_server first;
  test_server second;
  test_server proxy;
};

} // namespace

TEST_CASE("a server that only --base-url names gets no key, and its refusal says how to send one") {
  two_servers t;
  auto const* const format = GENERATE("openai-chat", "openai-responses", "anthropic");
  t.variables.insert(t.variables.end(),
                     {"OPENAI_BASE_URL=" + t.second.url(), "ANTHROPIC_BASE_URL=" + t.second.url()});
  strings words{"run", "Go.", "--model", "m", "--api", format, "--base-url", t.first.url()};
  CHECK_THAT(t.head_at(t.first, words), !has("CANARY"));
  CHECK_THAT(t.err, has("no key was sent") && has("_API_KEY goes only to") && has("--api-key-env"));

  words.insert(words.end(), {"--api-key-env", "GATE"});
  CHECK_THAT(t.head_at(t.first, words), has("Named0123456789") && !has("CANARY"));
  CHECK_THAT(t.err, has("the key came from GATE"));
}

TEST_CASE("a base URL variable names the server, its wire format, and where the usual key may go") {
  two_servers t;
  auto const [variable, model, path, key] =
      GENERATE(table<std::string, std::string, std::string, std::string>(
          {{"OPENAI_BASE_URL", "m", "/v1/chat/completions", "Bearer sk-CANARY"},
           {"ANTHROPIC_BASE_URL", "claude-m", "/v1/messages", "x-api-key: sk-ant-CANARY"}}));
  t.variables.push_back(variable + '=' + t.first.url());
  CHECK_THAT(t.head_at(t.first, {"run", "Go.", "--model", model}), has(path) && has(key));
  CHECK_THAT(t.head_at(t.first, {"run", "Go.", "--model", model, "--base-url", t.first.url()}),
             has(path) && has(key));
  t.variables.back() = variable + "=127.0.0.1";
  CHECK(t.remit({"run", "Go.", "--model", model}) == 2);
  CHECK_THAT(t.err, has(variable + " must start with http"));
}

TEST_CASE("a gateway serves any model's name when nothing else is set up, and needs no key") {
  two_servers t;
  t.variables.front() = "OPENAI_BASE_URL=" + t.first.url();
  CHECK_THAT(t.head_at(t.first, {"run", "Go.", "--model", "claude-m"}), has("/chat/completions"));
  t.variables.front() = "ANTHROPIC_BASE_URL=" + t.first.url();
  CHECK_THAT(t.head_at(t.first, {"run", "Go.", "--model", "claude-m"}), has("/messages") && !has("CANARY"));
  CHECK_THAT(t.err, has("no key was sent, because ANTHROPIC_API_KEY is not set"));
}

TEST_CASE("with no URL, the named key goes only to the main model's provider") {
  two_servers t;
  scripted_model model({{"root", {dispatch({child_named("a")}), "over"}}});
  test_server const main(model);
  t.variables.insert(t.variables.end(),
                     {"OPENAI_BASE_URL=" + main.url(), "ANTHROPIC_BASE_URL=" + t.second.url()});
  CHECK_THAT(t.head_at(t.second,
                       {"run", "Go.", "--model", "m", "--model", "scout=claude-m", "--api-key-env", "GATE"}),
             has("sk-ant-CANARY") && !has("Named"));
  CHECK_THAT(main.requests().at(0).head, has("Bearer Named0123456789"));
}

TEST_CASE("a stored key's name is not used for a server other than the one that it was stored with") {
  two_servers t;
  t.repo.write({{"../.config/remit/config.toml",
                 "model = 'm'\napi-key-env = 'GATE'\nbase-url = '" + t.first.url() + "'\n"}});
  CHECK_THAT(t.head_at(t.first, {"run", "Go."}), has("Named"));
  CHECK_THAT(t.head_at(t.first, {"run", "Go.", "--base-url", t.first.url() + "/other"}), has("Named"));
  CHECK_THAT(t.head_at(t.second, {"run", "Go.", "--base-url", t.second.url()}), !has("Named"));
  t.variables.push_back("OPENAI_BASE_URL=" + t.second.url());
  CHECK_THAT(t.head_at(t.second, {"run", "Go.", "--api", "openai-chat"}), !has("Named"));

  t.remit({"run", "Go.", "--api-key-env", "GATE"});
  CHECK_THAT(t.head_at(t.second, {"resume", "--base-url", t.second.url()}), !has("Named"));

  fs::remove(t.repo.beside(".config/remit/config.toml"));
  t.remit({"run", "Go.", "--model", "m", "--api-key-env", "GATE", "--base-url", t.first.url()});
  CHECK_THAT(t.head_at(t.first, {"resume"}), has("Named"));
  CHECK_THAT(t.head_at(t.second, {"resume", "--base-url", t.second.url()}), !has("Named"));
  CHECK_THAT(t.head_at(t.second, {"resume"}), !has("Named"));
}

TEST_CASE("the named key reaches no hook, agent or log, whatever its variable is called") {
  terminal t({{"a.txt", "Named0123456789\n"}, {"b.txt", "ollama\n"}});
  t.variables = {"GATE=Named0123456789", "COPY=Named0123456789", "WORD=ollama"};
  script const turns{{"root", {read_file("a.txt"), read_file("b.txt"), "over"}}};
  REQUIRE(t.run_with(turns,
                     {"--api-key-env", "GATE", "--hook", "env >../seen", "--run-dir", "../run", "Go."}) == 0);
  CHECK_THAT(t.repo.read("../seen"), has("WORD=") && !has("Named"));
  CHECK_THAT(t.model->seen() + t.repo.read("../run/events.jsonl"), !has("Named0123456789"));

  REQUIRE(t.run_with(turns, {"--api-key-env", "WORD", "Go."}) == 0);
  CHECK_THAT(t.model->tool_results().at(1), has("ollama"));
}

TEST_CASE("--api-key-env must name a variable that is set, and a key in its place is not repeated") {
  terminal t;
  CHECK(t.run_with({}, {"--api-key-env", "UNSET", "Go."}) == 2);
  CHECK_THAT(t.err, has("UNSET is not set"));
  CHECK(t.run_with({}, {"--api-key-env", "sk-typed0123456789", "Go."}) == 2);
  CHECK_THAT(t.err, has("the name of a variable") && !has("sk-typed"));
}

TEST_CASE("a proxy is used for other machines, and not for this one") {
  two_servers t;
  t.head_at(t.first, {"run", "Go.", "--model", "m", "--base-url", t.first.url()});
  CHECK(t.proxy.requests().empty());
  CHECK_THAT(t.head_at(t.proxy, {"run", "Go.", "--model", "m", "--base-url", "http://model.invalid/v1"}),
             has("POST http://model.invalid/v1/"));
}
