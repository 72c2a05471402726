// These tests cover the options that shape a request, for the run and for each role.

#include "terminal.hpp"

namespace {

/// Runs a lead that dispatches one scout, with a server for each.
struct lead_and_scout : terminal {
  lead_and_scout() : terminal({{"a.txt", "MainHead0123 ScoutKey0123 ScoutHead0123\n"}}) {
    variables = {"MAIN=MainKey0123", "SCOUT=ScoutKey0123"};
  }

  scripted_model lead_model{
      {{"root",
        {read_file("a.txt"), dispatch({child_named("a")}), "over", dispatch({child_named("b")}), "again"}}}};
  scripted_model scout_model{{{"a", {yield("found")}}, {"b", {yield("found")}}}};
  test_server main{lead_model};
  test_server local{scout_model};
};

} // namespace

TEST_CASE("each role's key, headers and extra fields go only to its own server, and no secret is recorded") {
  lead_and_scout t;
  REQUIRE(t.remit({"run",           "Go.",
                   "--run-dir",     "../run",
                   "--model",       "m",
                   "--base-url",    t.main.url(),
                   "--api-key-env", "MAIN",
                   "--header",      "X-Gate: MainHead0123",
                   "--extra-body",  R"({"a": "x=y"})",
                   "--effort",      "high",
                   "--base-url",    "scout=" + t.local.url(),
                   "--api-key-env", "scout=SCOUT",
                   "--header",      "scout=X-Gate: ScoutHead0123",
                   "--effort",      "scout=low"}) == 0);
  auto const lead_request = t.main.requests().back();
  auto const scout_request = t.local.requests().at(0);
  CHECK_THAT(lead_request.head, has("MainKey") && has("X-Gate: MainHead") && !has("Scout"));
  CHECK_THAT(scout_request.head, has("ScoutKey") && has("X-Gate: ScoutHead") && !has("Main"));
  CHECK((lead_request.body["reasoning_effort"] == "high" && lead_request.body["a"] == "x=y"));
  CHECK((scout_request.body["reasoning_effort"] == "low" && !scout_request.body.contains("a")));
  CHECK_THAT(lead_request.body.dump() + t.repo.read("../run/events.jsonl") + t.err,
             !has("Head0123") && !has("Key0123"));

  CHECK(t.remit({"resume", "../run", "More.", "--header", "X-Gate: MainHead0123"}) == 2);
  CHECK_THAT(t.err, has("give --header again"));
  // The scout has moved, so its key and its header stay behind.
  test_server const moved(t.scout_model);
  REQUIRE(t.remit({"resume", "../run", "More.", "--header", "X-Gate: MainHead0123", "--base-url",
                   "scout=" + moved.url()}) == 0);
  CHECK_THAT(moved.requests().at(0).head, !has("0123"));
  CHECK_THAT(t.main.requests().back().head, has("MainKey"));
}

TEST_CASE("a role's URL on the command line leaves the config's endpoint to the other roles") {
  lead_and_scout t;
  t.repo.write({{"../.config/remit/config.toml",
                 "model = 'm'\nheader = 'X-Gate: MainHead0123'\nbase-url = '" + t.main.url() + "'\n"}});
  REQUIRE(t.remit({"run", "Go.", "--base-url", "scout=" + t.local.url(), "--header", "X-Team: blue"}) == 0);
  CHECK_THAT(t.main.requests().at(0).head, has("MainHead") && has("X-Team: blue"));
  CHECK_THAT(t.local.requests().at(0).head, !has("X-"));
}

TEST_CASE("a bad header, body or role stops the command, and is not repeated") {
  terminal t;
  auto const words = GENERATE(strings{"--header", "X: CANARY\r\nY: z"}, strings{"--header", "CANARY"},
                              strings{"--header", "CANARY=x"}, strings{"--extra-body", "[1]"},
                              strings{"--effort", "nobody=low"}, strings{"--api", "scout=other"},
                              strings{"--base-url", "scout="});
  CHECK(t.run_with({}, {words[0], words[1], "Go."}) == 2);
  CHECK_THAT(t.err, !has("CANARY"));
}

TEST_CASE("ANTHROPIC_AUTH_TOKEN is a bearer token, for the server in ANTHROPIC_BASE_URL alone") {
  terminal t;
  test_server const named({answer_with(401, "not Bearer0123456789")});
  test_server const other({answer_with(401, "no")});
  t.variables = {"ANTHROPIC_AUTH_TOKEN=Bearer0123456789", "ANTHROPIC_BASE_URL=" + named.url()};
  t.remit({"run", "Go.", "--model", "claude-m"});
  CHECK_THAT(named.requests().at(0).head, has("Authorization: Bearer Bearer0123456789") && !has("x-api-key"));
  CHECK_THAT(t.err, has("not [key]"));
  t.remit({"run", "Go.", "--model", "claude-m", "--api", "anthropic", "--base-url", other.url()});
  CHECK_THAT(other.requests().at(0).head, !has("Bearer"));
}

TEST_CASE("the CA bundle is the option's, or else CURL_CA_BUNDLE, or else SSL_CERT_FILE") {
  terminal t;
  test_server const server({answer_with(500, "")});
  strings words{"run", "Go.", "--model", "m", "--base-url", "https" + server.url().substr(4)};
  // No bundle exists, so the error names the one that was chosen.
  for (std::string const variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    t.variables.push_back(variable + '=' + t.repo.beside(variable + ".pem").string());
    t.remit(words);
    CHECK_THAT(t.err, has(variable + ".pem"));
  }
  words.insert(words.end(), {"--ca-bundle", "option.pem"});
  t.remit(words);
  CHECK_THAT(t.err, has("option.pem"));
}

TEST_CASE("the command shows a retry, and says what a price without cache rates assumed") {
  terminal t;
  test_server const server(
      {answer_with(503, "busy", "retry-after-ms: 1\r\n"),
       stream_of({delta({{"content", "over"}}, "stop"),
                  {{"usage", {{"prompt_tokens", 9}, {"prompt_cache_hit_tokens", 4}}}}})});
  t.remit({"run", "Go.", "--model", "m", "--base-url", server.url(), "--price", "1,2"});
  CHECK_THAT(t.err, has("[root] tries again in 1 s: HTTP 503: busy") && has("assuming the price of input"));
  t.remit({"run", "Go.", "--model", "m", "--base-url", server.url(), "--price", "1,2,0.1"});
  CHECK_THAT(t.err, has("cost") && !has("assuming"));
}
