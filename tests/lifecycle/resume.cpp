#include "support/interrupted.hpp"

#include <remit/trace/run_directory.hpp>
#include <remit/transaction/state_folder.hpp>

namespace {

struct drafter : policy<role::lead, authority<cap::read, cap::draft>, isolation::draft, approval::deny> {};
struct caller : policy<role::lead, authority<cap::read, cap::network>, isolation::snapshot, approval::ask> {};

/// Each edit would show if it were made twice.
script long_job() {
  json const on_x{{"depends_on", {"x"}}};
  return {
      {"root",
       {read_file("whole"),
        std::vector{write_file("whole", "rewritten\n"), replace_text("a", "end", "root end")},
        dispatch({task("r", "reviewer")},
                 {{"proposed_transaction", steps_of({replace_text("a", "end", "proposed end")})}}),
        std::vector{in_background({task("x", "editor"), task("y", "editor", on_x)}), wait_for({"x", "y"})},
        merge({"y"}), message_to("x", "More."), merge({"x", "y"}), "over"}},
      {"r", {yield("fine", {{"verdict", "accept"}})}},
      {"x",
       {replace_text("b", "end", "x end"), write_file("c", "c\n"), yield("FROM-X"),
        replace_text("c", "c", "c c"), yield("again")}},
      {"y", {replace_text("b", "end", "y end"), yield("FROM-Y")}}};
}

} // namespace

TEST_CASE(
    "a run that is killed at any event, and again, resumes with no turn paid for and no edit made twice") {
  auto const turns = long_job();
  for (std::uint64_t last = 1;; ++last) {
    CAPTURE(last);
    interrupted w({{"a", "end\n"}, {"b", "\xFF end\n"}, {"whole", "old\n"}});
    if (!w.run_until(usual_team(), turns, [&](event const& happened) { return happened.seq == last; })) break;
    w.run_until(usual_team(), turns,
                [&](event const& happened) { return happened.seq == last + 1 + (last % 7); });
    std::map<std::string, std::size_t> paid;
    for (auto const& each : turns) paid[each.first] = w.turns_logged(each.first);
    w.finish(usual_team(), turns);

    INFO(w.result.error << w.model->seen());
    REQUIRE((w.result.status == agent_status::completed && w.result.summary == "over" &&
             w.result.agents.size() == 4));
    REQUIRE(w.repo.read("a") + w.repo.read("b") + w.repo.read("c") + w.repo.read("whole") ==
            "root proposed end\n\xFF x y end\nc c\nrewritten\n");
    REQUIRE(w.result.changed_files == strings{"a", "b", "c", "whole"});
    for (auto const& [id, script] : turns) REQUIRE(paid[id] + w.model->requests(id) == script.size());
    REQUIRE_THAT(
        w.log,
        !has("\"error:") &&
            !has("have changed since your last turn, so read them again before you rely on them: a\\n"));
    REQUIRE(undo({w.repo.path(), state_folder(w.repo.path())}, w.result.agents[0].agent.run_id).size() == 4);
  }
}

TEST_CASE("a run that was stopped, or ran out of budget, goes on with the children that had not finished") {
  interrupted w;
  std::stop_source stop;
  script turns{{"root", {dispatch({task("a"), task("b", "scout", {{"depends_on", {"a"}}})}), "over"}},
               {"a", {yield("FROM-A")}},
               {"b", {after([&] { stop.request_stop(); }, hang())}}};
  bool const is_stopped = GENERATE(false, true);
  w.options.stop = stop.get_token();
  w.options.budget.requests = is_stopped ? 100 : 2;
  w.finish(usual_team(), turns);
  CHECK(w.result.status == (is_stopped ? agent_status::cancelled : agent_status::budget));
  auto const used = w.result.usage.total();

  w.options.stop = {};
  turns["b"] = {yield("FROM-B")};
  w.finish(usual_team(), turns);
  CHECK((w.result.status == agent_status::completed && w.model->requests("a") == 0 &&
         w.result.usage.total() > used));
  CHECK_THAT(w.model->seen(), has("FROM-A") && has("FROM-B"));
}

TEST_CASE("an approval that was open is asked again, unless a follow-up takes its place") {
  interrupted w;
  script const turns{{"root", {replace_text("a.txt", "old", "new"), "over"}}};
  w.run_until(usual_team(), turns, at_type("approval_answered"));
  recording_approver const asked;
  w.options.approver = asked;
  bool const follows_up = GENERATE(false, true);
  if (follows_up) w.options.instruction = "No, leave it.";
  w.finish(usual_team(), turns);
  CHECK(asked.requests().size() == (follows_up ? 0 : 1));
  CHECK(w.repo.read("a.txt") == (follows_up ? "old value\n" : "new value\n"));
  CHECK(w.model->tool_results().size() == 1);
}

TEST_CASE("a verdict does not carry over to another diff") {
  interrupted w;
  script const turns{{"root",
                      {dispatch({task("r", "reviewer")},
                                {{"proposed_transaction", steps_of({replace_text("a.txt", "old", "new")})}}),
                       "over"}},
                     {"r", {yield("fine", {{"verdict", "accept"}})}}};
  w.run_until(usual_team(), turns, at_type("approval_requested"));
  w.repo.write({{"a.txt", "old value\nand mine\n"}});
  w.finish(usual_team(), turns);
  CHECK((w.report()["transaction"]["status"] == "conflict" && w.result.changed_files.empty()));
}

TEST_CASE("a call that may have acted on the world is not made again") {
  interrupted w;
  int made = 0;
  auto const team = agent<caller>(tool("send", "", [&](handle<cap::network>&) { return ++made; }));
  script const turns{{"root", {call("send"), "over"}}};
  w.run_until(team, turns, [](event const& happened) { return happened.data.contains("call_id"); });
  w.finish(team, turns);
  CHECK(made == 1);
  CHECK_THAT(w.model->tool_results().at(0), refused() && has("may or may not"));
}

TEST_CASE("a follow-up continues the conversation, on the same paths, and says which files changed") {
  interrupted w({{"a.txt", "old\n"}, {"d/edited", ""}, {"d/gone", ""}, {"d/same", ""}, {"closed", ""}});
  w.repo.write({{"d/untracked", ""}});
  w.options.allow = {"a.txt", "d"};
  script const turns{{"root",
                      {read_file("d/untracked"), replace_text("a.txt", "old", "new"), dispatch({task("a")}),
                       "one", read_file("closed"), message_to("a", "More."), "two", "three"}},
                     {"a", {yield("FIRST"), yield("SECOND")}}};
  w.finish(usual_team(), turns);
  auto const before = w.model->messages();
  w.finish(usual_team(), turns);
  CHECK((w.result.summary == "one" && w.model->requests("root") == 0));

  w.repo.commit({{"d/edited", "now"}, {"d/new", ""}, {"closed", "now"}});
  for (auto const* const name : {"d/gone", "d/untracked"}) fs::remove(w.repo.path() / name);
  w.options.allow.clear();
  w.options.instruction = "And then?";
  w.finish(usual_team(), turns);
  auto const now = w.model->messages();
  CHECK(std::ranges::equal(before, std::span(now).first(before.size()), {}, &message::text, &message::text));
  CHECK_THAT(now.at(before.size() + 1).text, has(": d/edited, d/gone, d/new, d/untracked\nAnd then?"));
  CHECK_THAT(w.model->tool_results().at(3), refused());
  CHECK_THAT(w.model->seen("a"), has("d/edited") && has("More."));

  w.options.instruction = "Anything else?";
  w.finish(usual_team(), turns);
  CHECK((w.result.summary == "three" && w.model->messages().size() == now.size() + 2));
}

TEST_CASE("after an undo, a child has its draft again") {
  interrupted w;
  script const turns{
      {"root", {dispatch({task("x", "editor")}), merge({"x"}), "one", message_to("x", "Look."), "two"}},
      {"x", {replace_text("a.txt", "old", "new"), yield(""), read_file("a.txt"), yield("")}}};
  w.finish(usual_team(), turns);
  undo({w.repo.path(), state_folder(w.repo.path())}, w.result.agents[0].agent.run_id);
  w.options.instruction = "Once more.";
  w.finish(usual_team(), turns);
  CHECK_THAT(w.model->seen(), has("rely on them: a.txt\n"));
  CHECK_THAT(w.model->tool_results("x").at(2), has("new value"));
}

TEST_CASE("a root's own draft outlasts a kill") {
  interrupted w;
  script const turns{
      {"root", {replace_text("a.txt", "old", "new"), replace_text("a.txt", "value", "worth"), "over"}}};
  w.run_until(agent<drafter>(tools::editing), turns,
              [](event const& happened) { return happened.data.contains("call_id"); });
  w.finish(agent<drafter>(tools::editing), turns);
  CHECK_THAT(w.result.patch, has("-old value\n+new worth\n"));
  w.finish(usual_team(), turns);
  CHECK_THAT(w.result.error, has("left a draft"));
  w.options.allow = {"other"};
  w.finish(agent<drafter>(tools::editing), turns);
  CHECK_THAT(w.result.error, has("a.txt, which is no longer allowed"));
}

TEST_CASE("a run directory goes on after a torn line, for one process at a time") {
  world w;
  auto const folder = w.repo.beside("run");
  script const turns{
      {"root",
       {dispatch({task("a")}), dispatch({task("a", "editor")}), "one", message_to("a", "More."), "two"}},
      {"a", {write_file("x", ""), yield("first"), write_file("y", ""), yield("second")}}};
  w.options.listeners = {record_in(folder)};
  w.run(turns);
  auto const log = w.repo.read("../run/events.jsonl");
  w.repo.write({{"../run/events.jsonl", log.substr(0, log.size() - GENERATE(1U, 20U))}});

  auto [history, recorder] = reopen_run(folder);
  CHECK_THROWS_WITH(reopen_run(folder), has("still going"));
  w.options.listeners = {recorder};
  w.options.instruction = "Go on.";
  CHECK(usual_team().resume(scripted_model(turns), std::move(history), w.options).summary == "two");
  CHECK_NOTHROW(reopen_run(folder));
  CHECK(w.repo.read("../run/subagents/a/report.md") + w.repo.read("../run/subagents/a~1/report.md") ==
        "secondfirst");
  CHECK_THAT(w.repo.read("../run/subagents/a/changes.patch"), has("b/x") && has("b/y"));
  CHECK_THAT(w.repo.read("../run/subagents/a/changes~1.patch"), !has("b/y"));

  w.repo.write({{"../run/events.jsonl", detail::replace_all(log, R"("format":1)", R"("format":2)")}});
  CHECK_THROWS_WITH(read_run(folder), has("line 1: this version of remit cannot read that format"));
  CHECK_THROWS_WITH(read_run(w.repo.path()), has("not a run directory"));
}

TEST_CASE("a member of the metadata that has a secret in it is recorded as null") {
  interrupted w;
  w.options.secrets = {"open \"sesame\""};
  w.options.metadata = {{"flags", {{"check", strings{"make", "login open \"sesame\""}}, {"model", "m"}}}};
  w.finish(usual_team(), {{"root", {"over"}}});
  CHECK_THAT(w.log, has(R"("metadata":{"flags":{"check":null,"model":"m"}})") && !has("sesame"));
}
