#include "support/server.hpp"
#include "support/world.hpp"

#include <remit/core/environment.hpp>
#include <remit/mcp/detail/http_channel.hpp>
#include <remit/mcp/server.hpp>

#include <sys/wait.h>

using namespace std::chrono_literals;

namespace {

struct caller : policy<role::lead, authority<cap::mcp>, isolation::snapshot, approval::ask> {};

mcp::server_settings scripted(std::string const& on_probe = "refuses") {
  return {.name = "s",
          .command = {"python3", REMIT_TESTS "/mcp/scripted.py", on_probe},
          .start_timeout = 30s,
          .call_timeout = 10s};
}

tool_call act(std::string const& what) { return call("mcp__s__do", {{"what", what}}); }

strings results_of(world& w, mcp::server const& server, std::vector<turn> turns) {
  turns.emplace_back("over");
  CHECK(w.run(agent<caller>(server.tools<cap::mcp>()), {{"root", std::move(turns)}}).status ==
        agent_status::completed);
  return w.model->tool_results();
}

template <class Policy, class... Caps>
concept can_use_server = requires(mcp::server const& server) { agent<Policy>(server.tools<Caps...>()); };

static_assert(can_use_server<caller, cap::mcp>);
static_assert(!can_use_server<lead, cap::mcp>, "the agent must hold what the programmer says the tools need");
static_assert(!can_use_server<lead, cap::read>, "no server's tools go unasked");

} // namespace

TEST_CASE(
    "an older server is reached whatever it does about the probe, and every page of its tools is listed") {
  mcp::server const server(scripted(GENERATE("refuses", "ignores", "dies", "dies late")));
  CHECK(server.revision() == "2025-06-18");
  world w;
  CHECK_THAT(results_of(w, server, {act("ping")}).at(0), has(R"("result":{})"));
  auto const names = w.tool_names("root");
  REQUIRE(names.size() == 4);
  CHECK((std::ranges::all_of(names, detail::is_plain_name) && names[1] != names[2]));
  CHECK(results_of(w, server, {call(names[1])}).at(0) == "a.b 0");
}

TEST_CASE("each call needs approval, whatever the server says of itself") {
  world w;
  recording_approver const asked([](auto const&, approval_answer answer) { answer.deny(); });
  w.options.approver = asked;
  for (auto const& result : results_of(w, mcp::server(scripted()), {act("a"), act("b")}))
    CHECK_THAT(result, refused() && has("did not approve"));
  CHECK(asked.requests().at(1).arguments == json{{"what", "b"}});
}

TEST_CASE("a server that fails, hangs, prints garbage or dies gives a tool error, and the run goes on") {
  world w;
  auto settings = scripted();
  settings.call_timeout = 2s;
  auto const results =
      results_of(w, mcp::server(settings),
                 {act("fail"), act("hang"), act("rubbish"), act("fine"), act("die"), act("fine")});
  CHECK(results.at(0) == "error: do 0");
  CHECK_THAT(results.at(1), refused() && has("did not answer"));
  CHECK_THAT(results.at(2), refused() && has("not JSON"));
  CHECK(results.at(3) == "do 1"); // It was told that the call had been given up.
  CHECK_THAT(results.at(4), refused() && has("has ended"));
  CHECK_THAT(results.at(5), !refused() && has("started again") && has("do 0"));
}

TEST_CASE("a server that keeps dying is started only a few times, and no call is repeated") {
  world w;
  auto settings = scripted();
  settings.folder = w.repo.beside("");
  settings.command.insert(settings.command.begin(), {"sh", "-c", R"(printf x >>starts; exec "$@")", "sh"});
  auto const die = [](int number) { return call("mcp__s__do", {{"what", "die"}, {"number", number}}); };
  mcp::server const server(settings);
  CHECK_THAT(results_of(w, server, {die(1), die(2), act("fine")}).at(2), !refused());
  auto const results = results_of(w, server, {die(1), die(2), die(3), die(4), die(5)});
  CHECK_THAT(results.at(3), refused() && has("may have taken effect"));
  CHECK_THAT(results.at(4), refused() && has("not started again"));
  CHECK(w.repo.read("../starts") == "xxxxxx");
}

TEST_CASE("a server that will not exit is killed, and one that cannot start says why") {
  world w;
  auto settings = scripted();
  settings.call_timeout = 200ms;
  results_of(w, mcp::server(settings), {act("stay")});
  CHECK(::waitpid(-1, nullptr, WNOHANG) == -1);
  CHECK_THROWS_WITH(mcp::server({"s", {"sh", "-c", "echo bad $T >&2"}, {{"T", "secret"}}}),
                    has("'s'") && has("bad $T"));
  CHECK_THROWS_WITH(mcp::server({"s", {"no-such-program"}}), has("cannot run no-such-program"));
  CHECK_THROWS_WITH(mcp::server({.name = "s", .command = {"yes"}, .start_timeout = 200ms}),
                    has("did not answer"));
}

TEST_CASE("a server's failure has the kind service") {
  try {
    mcp::server const server({"s", {"false"}});
    FAIL("nothing was thrown");
  } catch (error const& failure) {
    CHECK(failure.kind() == error_kind::service);
  }
}

TEST_CASE("over HTTP, a session that the server forgets is restarted, and a finished one is deleted") {
  int sessions = 0;
  int const forgotten = GENERATE(404, 400);
  test_server const remote([&](http_exchange const& request) {
    if (!request.body.contains("id")) return answer_with(202, "");
    auto const reply = [&](json const& result, std::string const& headers = "") {
      return answer_with(200, json{{"id", request.body["id"]}, {"result", result}}.dump(), headers);
    };
    auto const& method = request.body["method"];
    if (method == "initialize")
      return reply({{"protocolVersion", "2025-11-25"}},
                   "Mcp-Session-Id: s" + std::to_string(++sessions) + "\r\n");
    if (method == "tools/list") return reply(parse_json(R"({"tools": [{"name": "do"}]})"));
    return sessions == 2 ? reply({{"structuredContent", 7}})
                         : answer_with(sessions == 0 ? 400 : forgotten, "No such session");
  });
  world w;
  CHECK(
      results_of(w, mcp::server({.name = "s", .url = remote.url(), .headers = {{"X-Token", "t"}}}), {act("")})
          .at(0) == "7");
  poll_until([&] { return remote.requests().back().head.starts_with("DELETE"); }, 5s);
  CHECK_THAT(remote.requests().back().head, has("DELETE ") && has("Mcp-Session-Id: s2") && has("X-Token: t"));
}

TEST_CASE("a handshake that fails midway is made again before the next call") {
  int begun = 0;
  test_server const remote([&](http_exchange const& request) {
    auto const method = request.body.is_object() ? request.body.value("method", "") : "";
    if (!request.body.contains("id")) return answer_with(begun == 2 ? 403 : 202, "");
    auto const reply = [&](json const& result) {
      return answer_with(200, json{{"id", request.body["id"]}, {"result", result}}.dump(),
                         "Mcp-Session-Id: s\r\n");
    };
    begun += method == "initialize" ? 1 : 0;
    if (method == "initialize") return reply({{"protocolVersion", "2025-11-25"}});
    if (method == "tools/list") return reply(parse_json(R"({"tools": [{"name": "do"}]})"));
    return begun > 1 ? reply({{"structuredContent", begun}}) : answer_with(begun == 0 ? 400 : 404, "<html>");
  });
  world w;
  auto const results = results_of(w, mcp::server({.name = "s", .url = remote.url()}), {act("a"), act("b")});
  CHECK_THAT(results.at(0), refused() && has("403"));
  CHECK(results.at(1) == "3");
}

TEST_CASE("a file of mcpServers is read as people write it") {
  scratch_repository const place;
  auto const read = [&](std::string const& text) {
    place.write({{"mcp.json", text}});
    return mcp::read_config(place.path() / "mcp.json");
  };
  auto const servers = read("\xEF\xBB\xBF"
                            R"({"mcpServers": {"off": {"disabled": true},
      "a": {"command": "run", "args": ["${PATH}", 80], "env": {"K": "<${UNSET_NAME:-else}>"}},
      "b": {"url": "http://127.0.0.1/", "headers": {"H": "${env:PATH}"}, "timeout": 2000}}})")
                           .servers;
  REQUIRE(servers.size() == 2);
  CHECK((servers[0].command == strings{"run", environment_variable("PATH"), "80"} &&
         servers[0].environment.at("K") == "<else>"));
  CHECK((servers[1].headers.at("H") == environment_variable("PATH") && servers[1].call_timeout == 2s));
  CHECK_THAT(read(R"({"mcpServers": {"a": {"command": "${UNSET_NAME}"}}})").notes.at(0),
             has("server 'a': the variable UNSET_NAME is not set"));
  CHECK_THAT(read(R"({"mcpServers": {"a": {"type": "sse", "url": "x"}}})").notes.at(0),
             has("'sse' is not supported"));
  CHECK_THROWS_WITH(read("{\n\"mcpServers\": {,}}"), has("mcp.json") && has("line 2"));
}

TEST_CASE("a header's value is sent in Base64 unless it is plain ASCII") {
  CHECK(detail::mcp_header_value("").empty());
  CHECK(detail::mcp_header_value("us west") == "us west");
  CHECK(detail::mcp_header_value(" ") == "=?base64?IA==?=");
  CHECK(detail::mcp_header_value("\xC3\xA9") == "=?base64?w6k=?=");
  CHECK(detail::mcp_header_value("\xE2\x82\xAC") == "=?base64?4oKs?=");
  CHECK(detail::mcp_header_value("a\nb\xFF") == "=?base64?YQpi/w==?=");
}
