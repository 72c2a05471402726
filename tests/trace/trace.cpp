#include "commands/bench.hpp"
#include "support/recorded.hpp"

#include <remit/agent/events.hpp>
#include <remit/trace/page.hpp>
#include <remit/trace/report.hpp>
#include <remit/trace/runs.hpp>
#include <remit/transaction/detail/journal.hpp>

#include <set>

#include <malloc.h>

using namespace std::chrono_literals;

namespace {

/// Traces a dispatch of `a`, `b`, and `c` after both, with each child's start and end at a given second.
run_trace trace_of(std::vector<std::tuple<int, char const*, std::string>> const& moments) {
  tracer seen;
  seen.add({0, {}, "run_started", {"root", "", "root"}, {{"role", "lead"}}});
  seen.add({1,
            {},
            "dispatch_started",
            {"root", "", "root"},
            parse_json(R"({"waves": [["a", "b"], ["c"]], "agents": [
      {"id": "a", "run_id": "a"}, {"id": "b", "run_id": "b"}, {"id": "c", "run_id": "c", "depends_on": ["a", "b"]}]})")});
  for (auto const& [second, type, id] : moments)
    seen.add({0,
              std::chrono::system_clock::time_point(1s * second),
              type,
              {id, "", id, "root"},
              {{"status", "completed"}}});
  return std::move(seen).finish();
}

} // namespace

TEST_CASE(
    "a trace has the roles, waves, tokens, transactions and denials, and warns of an edit with no reviewer") {
  world w;
  auto const trace = trace_run(record_job(w, "words\x1b[2J"));
  auto const report = to_report(trace);
  CHECK((report["status"] == "completed" && trace.usage == w.result.usage &&
         trace.agents.at(1).usage == w.result.agents.at(1).usage));
  CHECK((report["agents"][3]["role"] == "reviewer" && report["agents"][3]["wave"] == 2 &&
         report["agents"][1]["steps"] == 2));
  CHECK(report["dispatches"][0]["waves"] == parse_json(R"([["a", "b"], ["r"]])"));
  auto const& reviewed = report["transactions"][0];
  CHECK((reviewed["status"] == "published" && reviewed["approval"] == "allowed" &&
         reviewed["verdicts"] == json{{"r", "accept"}}));
  CHECK(report["denials"][0]["cause"] == "authority");
  REQUIRE(trace.warnings.size() == 1);
  CHECK_THAT(to_text(trace),
             has("warning: no reviewer saw") && has("write_file on ") && has("wave 2: r") && !has("\x1b"));
}

TEST_CASE("a merge is reviewed only if a reviewer depended on each draft, as it was merged") {
  auto const [then, warnings] = GENERATE(table<std::vector<tool_call>, std::size_t>(
      {{{merge({"x"})}, 0}, {{merge({"x", "y"})}, 1}, {{message_to("x", "More."), merge({"x"})}, 1}}));
  world w;
  tracer seen;
  w.options.listeners = {[&](event const& happened) { seen.add(happened); }};
  w.run(
      {{"root",
        {dispatch({task("x", "editor"), task("y", "editor"), task("r", "reviewer", {{"depends_on", {"x"}}})}),
         then, "over"}},
       {"x", {write_file("x", ""), yield(""), write_file("z", ""), yield("")}},
       {"y", {write_file("y", ""), yield("")}},
       {"r", {yield("", {{"verdict", "accept"}})}}});
  auto const trace = std::move(seen).finish();
  CHECK((trace.transactions.size() == 1 && trace.warnings.size() == warnings));
}

TEST_CASE("overlap and the critical path come from the recorded times") {
  auto const trace = trace_of({{0, "agent_started", "a"},
                               {0, "agent_started", "b"},
                               {2, "agent_finished", "a"},
                               {6, "agent_finished", "b"},
                               {6, "agent_started", "c"},
                               {8, "agent_finished", "c"}});
  auto const dispatch = to_report(trace)["dispatches"][0];
  CHECK((dispatch["critical_path"] == json{"b", "c"} && dispatch["critical_seconds"] == 8));
  CHECK((dispatch["most_at_once"] == 2 && dispatch["overlap"] == 1.25 && trace.warnings.empty()));
}

TEST_CASE("a child that began before its dependency ended is warned of, and is not rescheduled") {
  auto const by_order =
      trace_of({{1, "agent_finished", "a"}, {1, "agent_started", "c"}, {1, "agent_finished", "b"}});
  auto const by_time =
      trace_of({{1, "agent_finished", "a"}, {5, "agent_finished", "b"}, {2, "agent_started", "c"}});
  for (auto const& trace : {by_order, by_time}) {
    CHECK(trace.warnings == strings{"'c' began before its dependency 'b' ended"});
    CHECK(trace.agents.at(3).wave == 2);
  }
}

TEST_CASE("a trace and its page show each command, how it ended, and its sandbox") {
  bench b(sandbox_kind::copy);
  b.options.listeners = {record_in(b.repo.beside("run"))};
  std::string const odd = "# <script>\x1b[2J\nexit 3";
  b.work({{"root", {shell(odd), dispatch({task("a")}), "over"}},
          {"a", {call("shell", {{"command", "sleep 60"}, {"timeout", 1}}), yield("")}}});
  auto const trace = trace_run(b.repo.beside("run"));
  auto const report = to_report(trace);
  CHECK(report["commands"].at(0) ==
        json{{"agent", "root"}, {"command", odd}, {"exit_code", 3}, {"timed_out", false}});
  REQUIRE(report["sandboxes"].size() == 1);
  CHECK(report["sandboxes"][0]["agents"] == json::array({"root", "a"}));
  CHECK_THAT(to_text(trace), has("\nsandbox copy, for the commands of root, a") &&
                                 has("\ncommand by root (exit code 3): # <script>") && !has("\nexit 3") &&
                                 has("\ncommand by a (timed out): sleep 60\n") && !has("\x1b"));
  CHECK_THAT(trace_page(b.repo.beside("run")),
             has("Sandbox copy") && has("<b>exit code 3</b></a></p><pre># &#60;script") &&
                 has("<b>timed out</b>") && !has("<script") && !has("\x1b"));
}

TEST_CASE("a trace says why a better sandbox was not used, and how long a publication waited") {
  bool const has_ended = GENERATE(true, false);
  tracer seen;
  auto const add = [&](int second, typed_event const& data) {
    auto happened = encode_event(data);
    happened.time = std::chrono::system_clock::time_point(1s * second);
    happened.agent = {"root", "lead", "root"};
    seen.add(happened);
  };
  add(0, events::run_started{});
  add(1, events::sandbox_chosen{{sandbox_kind::landlock, {"overlay: no bwrap"}, {"memory"}}, {}, true});
  add(2, events::transaction_proposed{"write_file", {"a"}});
  add(3, events::publication_waiting{});
  if (has_ended) add(8, events::transaction_committed{{"a"}, true});
  auto const trace = std::move(seen).finish();
  CHECK_THAT(to_text(trace),
             has("sandbox landlock, for the checks of root; not overlay: no bwrap; bounds: memory\n") &&
                 has(has_ended ? "waited 5.0 s for the checkout" : "waiting for the checkout"));
  CHECK(to_report(trace)["transactions"][0]["wait"] == json{{"start", 3}, {"end", has_ended ? 8 : 3}});
}

TEST_CASE("a killed run's log is read, wherever it was torn") {
  world w;
  auto const folder = record_job(w, "words");
  auto const log = w.repo.read("../run/events.jsonl");
  for (auto size = log.find('\n'); size + 1 < log.size(); size += 397) {
    w.repo.write({{"../run/events.jsonl", log.substr(0, size)}});
    REQUIRE_THAT(to_text(trace_run(folder)), has("no end recorded"));
  }
}

TEST_CASE("a million events take no more memory than a few") {
  auto const in_use = [] { return ::mallinfo2().uordblks + ::mallinfo2().hblkhd; };
  tracer seen;
  std::array const events{event{.type = "message", .data = {{"text", repeated("x", 1000)}}},
                          event{.type = "denied", .data = {{"reason", "no"}}}};
  auto const before = in_use();
  for (std::size_t count = 0; count < 1'000'000; ++count) seen.add(events.at(count % 50 == 0 ? 1 : 0));
  CHECK(in_use() < before + 4'000'000);
  auto const trace = std::move(seen).finish();
  CHECK((trace.events == 1'000'000 && trace.denials.size() + trace.left_out == 20'000));
}

TEST_CASE("old runs are pruned, but never one that is going, or has unpublished work or an open journal") {
  world w;
  auto const root = w.repo.path();
  auto const record = [&](std::string const& name, std::vector<turn> turns) {
    w.options.instruction = name;
    w.options.listeners = {record_in(new_run_path(root))};
    turns.emplace_back("over");
    return w.run({{"root", std::move(turns)}, {"x", {write_file(name, ""), yield("")}}})
        .agents.at(0)
        .agent.run_id;
  };
  auto const drafts = dispatch({task("x", "editor")});
  record("plain", {});
  auto const merged = record("merged", {drafts, merge({"x"})});
  record("unmerged", {drafts});
  undo({root, state_folder(root)}, record("undone", {drafts, merge({"x"})}));
  auto const crashed = record("crashed", {});
  w.options.listeners = {record_in(new_run_path(root))};
  w.options.instruction = "going";
  auto const going = usual_team().open(w.options);
  detail::store_entry({crashed}, state_folder(root) / "swap");

  auto const names_in = [](std::vector<stored_run> const& runs) {
    std::set<std::string> names;
    for (auto const& run : runs) names.insert(run.instruction);
    return names;
  };
  auto const now = std::chrono::system_clock::now();
  CHECK(prune_runs(root, now - 1h).empty());
  CHECK(names_in(prune_runs(root, now)) == std::set<std::string>{"merged", "plain"});
  CHECK(names_in(list_runs(root)) == std::set<std::string>{"crashed", "going", "undone", "unmerged"});
  CHECK_FALSE(fs::exists(state_folder(root) / "published" / merged));
}
