#include "cli/terminal.hpp"
#include "tap.hpp"

#include <list>

namespace {

/// Starts `remit worker` in a new clone, and returns once it is serving. It ends with the thread.
std::jthread start_worker_process(scratch_repository const& repo, fs::path const& clone,
                                  strings const& flags) {
  repo.git({"clone", "--quiet", ".", clone.string()});
  command worker{.arguments = {"sh", "-c", R"(echo $$ >.git/pid; exec "$0" "$@" 2>.git/log)", REMIT_COMMAND,
                               "worker", "--nats-lease", "2", "--slots", "1", "--api", "openai-chat",
                               "--model", "m"},
                 .folder = clone,
                 .timeout = 5min};
  worker.arguments.insert(worker.arguments.end(), flags.begin(), flags.end());
  std::jthread running([worker](std::stop_token const& stop) {
    try {
      run_command(worker, {stop});
    } catch (stopped_error const&) {
      return;
    }
  });
  await([&] {
    return fs::exists(clone / ".git/log") &&
           repo.read(clone / ".git/log").find("serving") != std::string::npos;
  });
  return running;
}

/// Runs three `remit worker` processes, each with a clone and an endpoint of its own, and `remit run` as the
/// parent.
struct farm : terminal {
  using hook = std::function<void(std::size_t worker, model_request const&)>;

  /// Each child edits its own file in two turns, and calls `midway` between them.
  explicit farm(hook const& midway) {
    for (std::size_t at = 0; at < 3; ++at) {
      script turns;
      for (auto const& id : ids)
        turns[id] = {write_file(id, "one\n"),
                     [=](model_request const& request) {
                       midway(at, request);
                       return replace_text(id, "one", "two");
                     },
                     yield("Done.")};
      auto const& endpoint = endpoints.emplace_back(models.emplace_back(turns));
      workers.push_back(
          start_worker_process(repo, repo.beside("clone" + std::to_string(at)),
                               {"--nats", server.settings().url, "--base-url", endpoint.url()}));
    }
  }

  void kill(std::size_t worker) const {
    ::kill(std::stoi(repo.read("../clone" + std::to_string(worker) + "/.git/pid")), SIGKILL);
  }

  void run_and_merge() {
    std::vector<json> children;
    for (auto const& id : ids) children.push_back(child_named(id, "editor"));
    auto const code =
        run_with({{"root", {dispatch(children), merge(ids), "Done."}}},
                 {"--nats", server.settings().url, "--nats-lease", "2", "--approve", "all", "Go."});
    INFO(err);
    REQUIRE(code == 0);
    for (auto const& id : ids) CHECK(repo.read(id) == "two\n");
    REQUIRE(remit({"trace", "--json"}) == 0);
    for (auto const trace = json::parse(out); auto const& each : trace.at("agents")) {
      CHECK(each.at("status") == "completed");
      CHECK(each.at("steps") == 3);
    }
  }

  [[nodiscard]] std::size_t turns_paid_for() const {
    std::size_t count = 0;
    for (auto const& each : endpoints) count += each.requests().size();
    return count;
  }

  strings const ids{"a", "b", "c", "d", "e", "f"};
  nats_server server;
  std::list<scripted_model> models;
  std::list<test_server> endpoints;
  std::vector<std::jthread> workers;
};

} // namespace

TEST_CASE("a killed worker's child goes on elsewhere, from its last turn") {
  std::once_flag once;
  farm f([&](std::size_t worker, auto const&) { std::call_once(once, [&] { f.kill(worker); }); });
  f.run_and_merge();
  CHECK(f.turns_paid_for() == (f.ids.size() * 3) + 1);
}

TEST_CASE("children outlast a restart of the server") {
  bool const keeps_storage = GENERATE(true, false);
  std::once_flag once;
  farm f([&](std::size_t, auto const&) {
    std::call_once(once, [&] {
      f.server.stop();
      if (!keeps_storage) f.server.lose_storage();
      f.server.start();
    });
  });
  f.run_and_merge();
  CHECK(f.turns_paid_for() <= (f.ids.size() * 3) + 3);
}

TEST_CASE("a result that arrives twice counts once") {
  farm f([](std::size_t, auto const&) {});
  tap wire(f.server, true);
  f.run_and_merge();
  CHECK(f.turns_paid_for() == f.ids.size() * 3);
  CHECK(times_in(wire.all(), R"("call":"end")") >= 2 * f.ids.size());
}

TEST_CASE("a command runs on a worker only if the worker and the parent were each given --shell") {
  auto const [for_worker, for_parent, runs] =
      GENERATE(table<strings, std::string, bool>({{strings{"--shell"}, "--shell", true},
                                                  {strings{"--shell"}, "--no-shell", false},
                                                  {strings(), "--shell", false},
                                                  {strings{"--shell", "--no-shell"}, "--shell", false}}));
  terminal t;
  nats_server const server;
  scripted_model far(script{{"a", {shell("cat a.txt"), yield("Done.")}}});
  test_server const endpoint(far);
  auto flags = for_worker;
  flags.insert(flags.end(), {"--nats", server.settings().url, "--base-url", endpoint.url()});
  auto const worker = start_worker_process(t.repo, t.repo.beside("clone"), flags);
  REQUIRE(t.run_with({{"root", {dispatch({child_named("a")}), "Done."}}},
                     {"--nats", server.settings().url, "--nats-lease", "2", for_parent, "Go."}) == 0);
  CHECK_THAT(far.tool_results("a").at(0), has(runs ? "exit code 0\nold value" : "no tool 'shell'"));
}

TEST_CASE("the command waits for a worker that is still starting, unless it is interrupted") {
  terminal t;
  nats_server const server;
  bool const is_interrupted = GENERATE(false, true);
  scripted_model unused(script{});
  t.repo.write({{"../stderr", ""}});
  std::jthread const latecomer([&](std::stop_token const& stop) {
    await([&] {
      return stop.stop_requested() ||
             t.repo.read("../stderr").find("waiting for a worker") != std::string::npos;
    });
    if (stop.stop_requested()) return;
    if (is_interrupted)
      ::kill(std::stoi(t.repo.read("../pid")), SIGINT);
    else
      remote::serve(usual_team(), unused,
                    {.broker = server.settings(), .repository = t.repo.path(), .stop = stop});
  });
  t.run_with({{"root", {"Done."}}}, {"--nats", server.settings().url, "--json", "Go."});
  CHECK(json::parse(t.out)["status"] == (is_interrupted ? "cancelled" : "completed"));
}

TEST_CASE("the command says that there is no server or no worker, and asks no model") {
  terminal t;
  nats_server server;
  CHECK(t.run_with({}, {"--nats", server.settings().url, "Go."}) == 2);
  CHECK_THAT(t.err, has("no worker is serving") && has("remit worker"));
  server.stop();
  CHECK(t.run_with({}, {"--nats", server.settings().url, "Go."}) == 2);
  CHECK_THAT(t.err, has("cannot connect to the NATS server"));
  CHECK(t.requests.empty());
  CHECK(t.remit({"worker", "--model", "m"}) == 2);
  CHECK_THAT(t.err, has("--nats"));
}
