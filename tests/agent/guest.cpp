// remit inside someone else's process.

#include "support/world.hpp"

#include <remit/core/detail/posix.hpp>
#include <remit/trace/run_directory.hpp>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <latch>
#include <thread>

#include <sys/mman.h>

namespace {

script job(std::string const& file) {
  return {{"root",
           {dispatch({task("a"), task("b", "analyst"), task("r", "reviewer", {{"depends_on", {"a", "b"}}})},
                     {{"proposed_transaction", steps_of({replace_text(file, "old", "new")})}}),
            "over"}},
          {"a", {search_for("value"), yield("found")}},
          {"b", {read_file(file), call("diff", {{"path", file}}), yield("read")}},
          {"r", {yield("fine", {{"verdict", "accept"}})}}};
}

std::ptrdiff_t count_of(char const* folder) { return std::distance(fs::directory_iterator(folder), {}); }

} // namespace

TEST_CASE("fifty runs of one team share a process, a checkout and one bound") {
  constexpr std::size_t runs = 50;
  file_map files;
  for (std::size_t at = 0; at < runs; ++at) files[std::to_string(at)] = "old value\n";
  world w(files);
  w.options.capacity =
      std::make_shared<capacity>(capacity_limits{.threads = 6, .requests = 3, .cache_bytes = 200});

  struct counting_model {
    scripted_model inner;
    std::atomic<int>& in_flight;
    std::atomic<bool>& passed;

    model_reply complete(model_request const& request) {
      if (++in_flight > 3) passed = true;
      auto reply = inner.complete(request);
      --in_flight;
      return reply;
    }
  };
  std::atomic<int> in_flight = 0;
  std::atomic<bool> passed = false;
  auto const team = usual_team();
  auto const descriptors = count_of("/proc/self/fd");
  std::vector<run_result> results(runs);
  std::latch all(runs);
  std::vector<std::jthread> threads;
  threads.reserve(runs);
  for (std::size_t at = 0; at < runs; ++at)
    threads.emplace_back([&, at] {
      auto options = w.options;
      options.listeners = {
          [types = strings()](event const& happened) mutable { types.push_back(happened.type); }};
      all.arrive_and_wait();
      results[at] =
          team.run(counting_model{scripted_model(job(std::to_string(at))), in_flight, passed}, options);
    });
  threads.clear();

  for (std::size_t at = 0; at < runs; ++at) {
    CHECK(std::ranges::count(results[at].agents, agent_status::completed, &agent_result::status) == 4);
    CHECK(results[at].changed_files == strings{std::to_string(at)});
    CHECK(w.repo.read(std::to_string(at)) == "new value\n");
  }
  CHECK_FALSE(passed);
  CHECK(count_of("/proc/self/fd") == descriptors);
  CHECK(w.options.capacity->threads.try_borrow(6));
}

TEST_CASE("a run prints nothing, installs no signal handler, and needs no folder") {
  world w;
  w.options.hooks = {hook::shell("echo out; echo err >&2")};
  auto const handlers = [] {
    std::vector<void (*)(int)> all;
    for (int number = 1; number < SIGSYS; ++number)
      if (struct sigaction action{}; ::sigaction(number, nullptr, &action) == 0)
        all.push_back(action.sa_handler);
    return all;
  };
  auto const before = handlers();
  detail::descriptor const sink(::memfd_create("output", 0));
  detail::descriptor const out(::dup(STDOUT_FILENO));
  detail::descriptor const err(::dup(STDERR_FILENO));
  auto const redirect = [](int to_out, int to_err) {
    std::ignore = std::fflush(nullptr);
    ::dup2(to_out, STDOUT_FILENO);
    ::dup2(to_err, STDERR_FILENO);
  };
  redirect(sink.get(), sink.get());
  w.run(job("a.txt"));
  redirect(out.get(), err.get());

  CHECK(w.result.changed_files == strings{"a.txt"});
  CHECK(::lseek(sink.get(), 0, SEEK_END) == 0);
  CHECK((handlers() == before));
  CHECK(count_of(w.repo.beside("").c_str()) == 1);
}

TEST_CASE("a stop token ends the whole tree, with every child accounted for") {
  world w;
  std::stop_source stop;
  w.options.stop = stop.get_token();
  auto turns = job("a.txt");
  turns["a"] = {after([&] { stop.request_stop(); }, search_for("x"))};
  CHECK(w.run(turns).status == agent_status::cancelled);
  CHECK(w.result.agents.at(1).status == agent_status::cancelled);
  CHECK(w.result.agents.at(3).status == agent_status::skipped);
  CHECK(w.result.changed_files.empty());
}

TEST_CASE("events come in order, and name each child's parent") {
  world w;
  std::vector<event> events;
  w.options.listeners = {[&](event const& happened) { events.push_back(happened); }};
  w.run(job("a.txt"));
  strings of_root;
  for (std::size_t at = 0; at < events.size(); ++at) {
    auto const& [seq, time, type, who, data] = events[at];
    CHECK(seq == at);
    CHECK(who.parent_run_id == (who.id == "root" ? "" : events[0].agent.run_id));
    if (who.id == "root" && type != "message") of_root.push_back(type);
  }
  CHECK(of_root == strings{"run_started", "dispatch_started", "transaction_proposed", "approval_requested",
                           "approval_answered", "transaction_committed", "dispatch_finished",
                           "run_finished"});
}

TEST_CASE("a run that cannot be recorded fails before it changes anything") {
  world w;
  std::string const type = GENERATE("run_started", "agent_finished", "approval_answered");
  w.options.listeners = {[&](event const& happened) {
    if (happened.type == type) throw error("disk full");
  }};
  CHECK(w.run(job("a.txt")).status == agent_status::failed);
  CHECK_THAT(w.result.error, has("disk full"));
  CHECK(w.repo.read("a.txt") == "old value\n");
}

TEST_CASE("the run directory holds the log and each child's work, for its user alone") {
  world w({{"a.txt", "caf\xE9\nold\n"}});
  auto const folder = w.repo.beside("state/run");
  w.options.listeners = {record_in(folder)};
  auto const echo = [](model_request const& request) { return yield(request.agent.run_id); };
  w.run({{"root",
          {dispatch({task("a", "editor")}), dispatch({task("a", "editor")}, {{"context", "again"}}), "over"}},
         {"a", {replace_text("a.txt", "old", "new"), echo}}});

  CHECK(w.repo.read("../state/run/subagents/a~1/report.md") == w.result.agents.at(1).agent.run_id);
  CHECK(w.repo.read("../state/run/subagents/a/report.md") == w.result.agents.at(2).agent.run_id);
  CHECK_THAT(w.repo.read("../state/run/subagents/a/transcript.jsonl"), has("again") && has("replace_text"));
  CHECK_NOTHROW(w.repo.git({"apply", "--check", folder / "subagents/a/changes.patch"}));
  for (std::size_t seq = 0; auto const& line : lines_in(w.repo.read("../state/run/events.jsonl"))) {
    auto const entry = parse_json(line);
    CHECK(entry["seq"] == seq++);
    CHECK(entry["parent_run_id"].is_null() == (entry["agent"] == "root"));
    CHECK(entry["time"].get<std::string>().size() == std::string("2027-01-02T03:04:05.000006Z").size());
  }
  for (auto const& entry : fs::recursive_directory_iterator(w.repo.beside("state")))
    CHECK((entry.status().permissions() & (fs::perms::group_all | fs::perms::others_all)) == fs::perms::none);
  CHECK_THROWS_WITH(record_in(folder), has("not an empty folder"));
}
