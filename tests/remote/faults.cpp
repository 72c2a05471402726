#include "tap.hpp"

#include <remit/agent/detail/edit_log.hpp>
#include <remit/agent/events.hpp>

namespace {

/// Answers pings as a worker does, but takes no job.
std::jthread ping_answerer(remote::broker_settings const& settings, std::function<void()> on_answer = [] {}) {
  return std::jthread([settings, on_answer = std::move(on_answer)](std::stop_token const& done) {
    detail::broker const nats(settings);
    auto const pings = nats.subscribe("who");
    while (!done.stop_requested())
      if (auto const asked = detail::next_message(pings, 20ms)) {
        nats.reply(asked, "");
        on_answer();
      }
  });
}

/// Takes one job, and makes these calls in place of doing it.
std::jthread scripted_worker(remote::broker_settings const& settings, std::vector<json> calls) {
  return std::jthread([settings, calls = std::move(calls)](std::stop_token const& done) {
    detail::broker const nats(settings);
    auto const queue = nats.open_queue();
    detail::nats_message ticket;
    while (!ticket && !done.stop_requested()) ticket = detail::broker::take_ticket(queue);
    std::stop_source stop;
    std::stop_callback const at_end(done, [&] { stop.request_stop(); });
    try {
      detail::rpc_client parent(nats, detail::body_of(ticket), stop);
      for (auto const& each : calls) parent.call({each});
    } catch (stopped_error const&) {
      return;
    }
  });
}

json edit_call(std::string const& path, char const* before, file_mode mode = file_mode::regular,
               char const* now = "planted") {
  auto const bytes = [](char const* text) {
    return text != nullptr ? std::make_shared<std::string const>(text) : nullptr;
  };
  std::array const edits{file_change{path, {bytes(before)}, {bytes(now), mode}}};
  return {{"call", "event"},
          {"type", "transaction_committed"},
          {"data", {{"edits", detail::edit_log().encode(edits)}}}};
}

json event_call(typed_event const& data) {
  auto const made = encode_event(data);
  return {{"call", "event"}, {"type", made.type}, {"data", made.data}};
}

json command_call() {
  return {{"call", "guard"}, {"op", "shell"}, {"args", {{"command", "true"}}}, {"edits", json::array()}};
}

json turn_call(std::uint64_t tokens) { return {{"call", "turn"}, {"tokens", tokens}, {"cost", 0}}; }

json reply_call(std::vector<tool_call> calls) {
  json data = message{speaker::assistant, "", std::move(calls)};
  data.update({{"cost", 0}, {"usage", token_usage{}}, {"estimated", false}});
  return {{"call", "event"}, {"type", "message"}, {"data", data}};
}

/// Runs the tasks with a worker that makes these calls and is lost, and then with a good one that has one
/// slot.
void run_after_loss(cluster& c, std::vector<json> const& tasks, std::vector<json> calls) {
  auto const present = ping_answerer(c.server.settings());
  await([probe = remote::pool(c.server.settings())] { return probe.has_worker(); });
  c.options.budget.time = 60s;
  auto run = std::async(std::launch::async, [&] { c.run({{"root", {dispatch(tasks), "Done."}}}); });
  scripted_worker(c.server.settings(), std::move(calls)).join();
  c.start_worker(usual_team(), {{"a", {yield("ok")}}, {"b", {yield("ok")}}}, {.slots = 1});
  run.get();
}

json end_call(json const& report) {
  return {
      {"call", "end"}, {"status", "completed"}, {"error", ""}, {"checks", json::array()}, {"report", report}};
}

} // namespace

TEST_CASE("the parent trusts nothing that a worker returns") {
  cluster c{{"src/a.txt", "old\n"}, {"b.txt", "old\n"}};
  json const inside{{"allowed_paths", {"src/**"}}};
  std::vector<std::tuple<std::string, json, std::string>> const cases{
      {"scout", edit_call("src/a.txt", "old\n"), "has no tool for that"},
      {"editor", edit_call("b.txt", "old\n"), "outside the paths"},
      {"editor", edit_call("src/../../x", nullptr), "'..'"},
      {"editor", edit_call("src/.git/config", nullptr), ".git"},
      {"editor", edit_call("src/.env", nullptr), "is hidden"},
      {"editor", edit_call("src/a.txt", "other\n"), "not what its edit started from"},
      {"editor", edit_call("src/link", nullptr, file_mode::link), "not be an ordinary file"},
      {"scout", command_call(), "has no tool for that"},
      {"reviewer", end_call({{"summary", "No verdict."}}), "verdict"},
      {"scout", reply_call({}), "a turn that it was not given"},
      {"scout", json::array(), "was refused"}};
  auto settings = c.server.settings();
  for (auto const& [role, call, reason] : cases) {
    settings.pool += 'x'; // A new pool has nothing left of the last case.
    remote::pool const workers(settings);
    c.options.workers = workers;
    auto const present = ping_answerer(settings);
    auto const worker = scripted_worker(settings, {call, end_call({{"summary", "Done."}})});
    await([&] { return workers.has_worker(); });
    auto const& child = c.send(task("a", role, inside));
    CHECK(child.status == agent_status::failed);
    CHECK_THAT(child.error, has(reason));
    CHECK(child.patch.empty());
  }
}

TEST_CASE("the parent trusts nothing that a worker says of a command") {
  auto const link_to = [](char const* target) { return edit_call("link", nullptr, file_mode::link, target); };
  auto const [role, calls, reason] = GENERATE_REF(table<std::string, std::vector<json>, std::string>(
      {{"scout", {command_call(), edit_call("new", nullptr)}, "has no tool for that"},
       {"editor", {command_call(), link_to("../outside")}, "leads out"},
       {"editor", {command_call(), link_to(".env")}, "is hidden"},
       {"editor", std::vector{link_to("a.txt")}, "not be an ordinary file"},
       {"editor", std::vector{event_call(events::command_finished{})}, "was not approved"}}));
  cluster c;
  auto const present = ping_answerer(c.server.settings());
  await([probe = remote::pool(c.server.settings())] { return probe.has_worker(); });
  auto const worker = scripted_worker(c.server.settings(), calls);
  auto const child = c.send(shell_team(), task("a", role));
  CHECK_THAT(child.error, has(reason));
  CHECK(child.patch.empty());
}

TEST_CASE("a worker's account of its sandbox and its commands is redacted and bounded") {
  cluster c;
  c.options.secrets = {"CANARY"};
  auto const text = "CANARY" + repeated("x", 20'000);
  auto const present = ping_answerer(c.server.settings());
  await([probe = remote::pool(c.server.settings())] { return probe.has_worker(); });
  auto const worker = scripted_worker(
      c.server.settings(),
      {command_call(),
       event_call(events::sandbox_chosen{{sandbox_kind::copy, strings(40, text), {text}}, {}}),
       event_call(events::command_finished{{}, text}), end_call({{"summary", "Done."}})});
  REQUIRE(c.send(shell_team(), task("a")).status == agent_status::completed);
  for (auto const* const type : {"sandbox_chosen", "command_finished"}) {
    auto const stored = c.first(type).data.dump();
    CHECK_THAT(stored, has("[key]xxx") && !has("CANARY"));
    CHECK(stored.size() < 20'000);
  }
}

TEST_CASE("what a lost worker had reserved holds up no sibling") {
  cluster c;
  run_after_loss(c, {task("a"), task("b")}, {turn_call(c.options.budget.tokens)});
  CHECK(c.statuses() == std::map<std::string, std::string>{{"a", "completed"}, {"b", "completed"}});
}

TEST_CASE("a child whose last step was on a lost worker gets no other") {
  cluster c;
  c.options.limits.child_steps = 1;
  run_after_loss(c, {task("a")}, {turn_call(1), reply_call({{"1", "list_files", "{}"}})});
  CHECK(c.statuses().at("a") == "step_limit");
  CHECK(c.far->requests("a") == 0);
}

TEST_CASE("a queued child waits out a gap between workers") {
  cluster c;
  std::atomic<int> answers = 0;
  auto present = ping_answerer(c.server.settings(), [&] { ++answers; });
  await([probe = remote::pool(c.server.settings())] { return probe.has_worker(); });
  auto child = std::async(std::launch::async, [&] { return c.send(); });
  await([&] { return answers >= 3; });
  present = {};
  std::this_thread::sleep_for(1s); // A child that had never seen a worker would give up by now.
  c.start_worker({{"a", {yield("ok")}}});
  CHECK(child.get().status == agent_status::completed);
}

TEST_CASE("a slow child keeps its worker") {
  cluster c;
  c.start_worker({{"a", {after([] { std::this_thread::sleep_for(5s); }, yield("Done."))}}});
  c.start_worker({});
  CHECK(c.send().status == agent_status::completed);
  CHECK(c.far->requests("a") == 1);
}

TEST_CASE("a worker that is stopped hands its child on, but not for ever") {
  cluster c;
  std::atomic<std::size_t> started = 0;
  auto const good_turn = GENERATE(std::size_t{2}, std::size_t{99});
  c.start_worker({{"a", {write_file("b", "kept\n"), [&](model_request const&) {
                           return ++started == good_turn ? turn(yield("Done.")) : hang();
                         }}}});
  auto child = std::async(std::launch::async, [&] { return c.send(task("a", "editor")); });
  for (std::size_t lost = 1; lost < std::min<std::size_t>(good_turn, 5); ++lost) {
    await([&] { return started == lost; });
    c.start_worker({});
    c.workers.at(lost - 1) = {};
  }
  auto const result = child.get();
  CHECK(result.error == (good_turn == 2 ? "" : "4 workers were lost while they ran it"));
  CHECK_THAT(result.patch, has("+kept"));
}

TEST_CASE("with no worker or no server, a child fails, says why, and can be revived") {
  cluster c;
  CHECK(c.send().error == "no worker is serving the pool");
  c.run({{"root",
          {dispatch({task("a")}),
           after([&] { c.start_worker({{"a", {yield("Found.")}}}); }, message_to("a", "Go on.")), "Done."}}});
  CHECK(c.result.agents.at(1).summary == "Found.");
  CHECK_THAT(c.far->seen("a"), has("# Your instruction"));

  c.server.stop();
  CHECK_THAT(c.send().error, has("the NATS server is gone"));
  CHECK_THROWS_WITH(remote::pool(c.server.settings()), has("cannot connect to the NATS server"));
}

TEST_CASE("a server can require a password and TLS") {
  scratch_repository const keys;
  auto const file = [&](char const* name) { return (keys.path() / name).string(); };
  REQUIRE(run_command({.arguments = {"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                     "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=localhost", "-addext",
                                     "subjectAltName=DNS:localhost,IP:127.0.0.1", "-keyout", file("key"),
                                     "-out", file("cert")}})
              .exit_code == 0);
  nats_server const server("authorization { user: me, password: CANARY }\ntls { verify: true, cert_file: '" +
                           file("cert") + "', ca_file: '" + file("cert") + "', key_file: '" + file("key") +
                           "' }");
  auto const port = server.address().substr(server.address().find(':'));
  remote::broker_settings settings{.url = "tls://me:CANARY@localhost" + port,
                                   .authority = file("cert"),
                                   .certificate = file("cert"),
                                   .key = file("key")};
  CHECK_FALSE(remote::pool(settings).has_worker());

  SECTION("a wrong password") { settings.url = "tls://me:CANARY2@localhost" + port; }
  SECTION("a URL that is not one") { settings.url = "tls://me:CANARY@localhost:port"; }
  SECTION("the authority is unknown") { settings.authority.clear(); }
  SECTION("the client has no certificate") { settings.certificate.clear(); }
  SECTION("the credentials file is missing") { settings.credentials = file("missing"); }
  CHECK_THROWS_WITH(remote::pool(settings), has("NATS") && !has("CANARY"));
  nats_server const plain;
  CHECK_THROWS_WITH(remote::pool({.url = "tls://" + plain.address()}), has("cannot connect"));
}

TEST_CASE("a server can require a token") {
  nats_server const server("authorization { token: CANARY }");
  CHECK_FALSE(remote::pool({.url = "nats://CANARY@" + server.address()}).has_worker());
  CHECK_THROWS_WITH(remote::pool({.url = "nats://CANARY2@" + server.address()}),
                    has("Authorization") && !has("CANARY"));
}

TEST_CASE("a server can require a credentials file") {
  scratch_repository const keys;
  nats_server const server(
      run_command({{"python3", REMIT_TESTS "/remote/issue_credentials.py"}, keys.path()}).output);
  auto settings = server.settings();
  CHECK_THROWS_WITH(remote::pool(settings), has("Authorization"));
  settings.credentials = keys.path() / "user.creds";
  CHECK_FALSE(remote::pool(settings).has_worker());
}
