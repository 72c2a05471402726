#include "support/world.hpp"

#include <atomic>
#include <latch>
#include <thread>

namespace {

using statuses = std::map<std::string, std::string>;

json after_ids(strings const& ids) { return {{"depends_on", ids}}; }

struct middle : policy<role::lead, authority<cap::read, cap::dispatch>, isolation::snapshot, approval::deny> {
};
struct top : policy<role::lead, authority<cap::read, cap::dispatch>, isolation::checkout, approval::deny,
                    limits<16, 6, 8, 2>> {};

} // namespace

TEST_CASE("a wave runs together, and a dependant gets the context and its own handoffs") {
  world w;
  std::latch both(2);
  auto const meet = [&](char const* summary) {
    return after([&] { both.arrive_and_wait(); }, yield(summary, {{"data", {{"line", 7}}}}));
  };
  w.run({{"root",
          {dispatch({task("c", "analyst", after_ids({"a"})), task("a"), task("b")}, {{"context", "BRIEF"}}),
           "over"}},
         {"a", {meet("FROM-A")}},
         {"b", {meet("FROM-B")}},
         {"c", {yield("FROM-C")}}});
  CHECK(w.statuses() == statuses{{"a", "completed"}, {"b", "completed"}, {"c", "completed"}});
  CHECK_THAT(w.model->seen("c"), has("BRIEF") && has("FROM-A") && has(R"("status":"completed")") &&
                                     has(R"("changed_files":[])") && has(R"("line":7)") && !has("FROM-B") &&
                                     !has("The task."));
  CHECK(w.report()["agents"][0]["summary"] == "FROM-C");
  CHECK(w.result.agents.size() == 4);
}

TEST_CASE("a bad plan starts no child") {
  world w({{"src/a", ""}, {"other/b", ""}});
  w.options.allow = {"src/**"};
  auto const paths = [](char const* glob) { return json{{"allowed_paths", {glob}}}; };
  auto const [plan, reason] = GENERATE_REF(table<std::vector<json>, std::string>(
      {{{task("b"), task("b")}, "used twice"},
       {{task("../b")}, "not safe"},
       {{task("root")}, "taken by the root"},
       {{task("b", "king")}, "one of scout, analyst, reviewer, editor"},
       {{task("b", "scout", after_ids({"ghost"}))}, "ghost"},
       {{task("hen", "scout", after_ids({"egg"})), task("egg", "scout", after_ids({"hen"}))},
        "hen -> egg -> hen"},
       {{task("b"), task("c"), task("d"), task("e")}, "1 to 4 agents"},
       {{task("b", "scout", {{"max_steps", 7}})}, "from 1 to 6"},
       {{task("b", "scout", {{"max_steps", 0}})}, "from 1 to 6"},
       {{task("b", "scout", paths("other/**"))}, "outside your own paths"},
       {{task("b", "scout", paths("**"))}, "outside your own paths"},
       {{task("b", "scout", paths("/etc"))}, "absolute"},
       {{task("b", "scout", paths("src/../other"))}, "'..'"}}));
  auto tasks = plan;
  tasks.insert(tasks.begin(), task("a"));
  CHECK_THAT(w.ask(dispatch(tasks)), refused() && has(reason));
  CHECK(w.model->requests("a") == 0);
  CHECK_THAT(w.ask(dispatch({})), refused());
}

TEST_CASE("a child's paths are intersected with its parent's") {
  world w({{"src/a.md", "x\n"}, {"src/b.txt", "x\n"}});
  w.options.allow = {"src/**"};
  auto const results = w.play_child({call("list_files"), read_file("src/b.txt"),
                                     write_file("docs/new.md", ""), write_file("src/new.md", "")},
                                    task("a", "editor", {{"allowed_paths", {"*.md"}}}));
  CHECK(results[0] == "src/a.md\n");
  CHECK_THAT(results[1], refused());
  CHECK_THAT(results[2], refused());
  CHECK_THAT(results[3], !refused());
}

TEST_CASE("a child has no tool beyond its authority, and a call to one is refused") {
  world w;
  auto const before = w.repo.state();
  auto const results = w.play_child({std::vector{replace_text("a.txt", "old", "new"),
                                                 together({delete_file("a.txt")}), dispatch({task("b")})}});
  CHECK(w.tool_names("a") == strings{"list_files", "read_file", "search", "diff", "yield"});
  for (auto const& result : results) CHECK_THAT(result, refused() && has("you have no tool"));
  CHECK(w.result.denials.size() == 3);
  CHECK((w.result.denials[0].cause == denial_cause::authority && w.result.denials[0].agent.id == "a"));
  CHECK(w.repo.state() == before);
}

TEST_CASE("the dispatch tool says what delegation costs, and its schema has the roles and the limits") {
  world w;
  w.options.limits = {.children = 100, .child_steps = 3};
  w.play({});
  auto const specs = w.model->tools();
  auto const spec = *std::ranges::find(specs, "dispatch_subagents", &tool_spec::name);
  CHECK_THAT(spec.description, has("1 to 4 children") && has("several times the tokens") &&
                                   has("Do not use it for one lookup"));
  CHECK_THAT(spec.parameters, has(R"(["scout","analyst","reviewer","editor"])") && has(R"("maximum":3)"));
  for (auto const& each : specs) CHECK(parse_json(each.parameters)["type"] == "object");
}

TEST_CASE("a child that does not complete skips its dependants, and costs no sibling's result") {
  world w;
  auto const [failing, status] = GENERATE(
      table<std::vector<turn>, std::string>({{{read_file("a.txt"), call("diff")}, "step_limit"},
                                             {{"talk", "talk"}, "incomplete"},
                                             {std::vector<turn>(), "failed"},
                                             {{std::vector(3, read_file("a.txt"))}, "repeating"},
                                             {{[](model_request const&) -> turn { throw 42; }}, "failed"}}));
  w.run({{"root",
          {dispatch({task("a", "scout", {{"max_steps", 2}}), task("b"),
                     task("c", "scout", after_ids({"a", "b"})), task("d", "scout", after_ids({"c"}))}),
           "over"}},
         {"a", failing},
         {"b", {yield("FROM-B")}}});
  CHECK(w.statuses() == statuses{{"a", status}, {"b", "completed"}, {"c", "skipped"}, {"d", "skipped"}});
  CHECK(w.report()["agents"][1]["summary"] == "FROM-B");
  CHECK(w.result.status == agent_status::completed);
}

TEST_CASE("a long report is cut on a character, marked, and readable whole") {
  world w;
  auto const report = "x" + repeated("é", 40'000) + "END";
  auto const page = [](char const* id, std::size_t offset) {
    return call("read_artifact", {{"id", id}, {"offset", offset}});
  };
  w.run({{"root",
          {dispatch({task("a"), task("b", "scout", after_ids({"a"})), task("c")}), page("a", 0),
           page("a", 49'151), page("a", 99'999), "over"}},
         {"a", {yield(report)}},
         {"b", {page("c", 0), page("a", 49'151), yield("ok")}},
         {"c", {yield("ok")}}});
  std::string const summary = w.report()["agents"][0]["summary"];
  CHECK((summary.size() <= 32'768 && summary.size() > 32'000));
  CHECK_THAT(summary, has("[cut at") && has("read_artifact") && !has("\uFFFD"));
  CHECK(w.model->messages("b").at(1).text.size() < 9000);

  auto const results = w.model->tool_results();
  CHECK_THAT(results[1], has("go on with offset 49151]"));
  CHECK(results[1].substr(0, 49'151) + results[2] == report);
  CHECK_THAT(results[3], refused());
  CHECK_THAT(w.model->tool_results("b").at(0), refused());
  CHECK(w.model->tool_results("b").at(1) == results[2]);
  CHECK(w.result.agents.at(1).summary == report);
}

TEST_CASE("an id may be used again, and then names the latest child") {
  world w;
  auto const echo = [](model_request const& request) {
    return yield(request.messages[1].text.substr(0, 16));
  };
  w.run({{"root",
          {dispatch({task("a")}, {{"context", "FIRST"}}), dispatch({task("a")}, {{"context", "AGAIN"}}),
           call("read_artifact", {{"id", "a"}}), "over"}},
         {"a", {echo}}});
  CHECK_THAT(w.model->tool_results().at(2), has("AGAIN"));
  CHECK(w.result.agents.at(1).agent.run_id != w.result.agents.at(2).agent.run_id);
}

TEST_CASE("one bound on concurrency holds at every depth, and nesting does not deadlock") {
  world w;
  w.options.budget.concurrent = GENERATE(1U, 2U);
  std::atomic<std::size_t> working = 0;
  std::atomic<bool> passed = false;
  auto const work = after(
      [&] {
        if (++working > w.options.budget.concurrent) passed = true;
        std::this_thread::sleep_for(std::chrono::milliseconds(3));
        --working;
      },
      yield("ok"));
  script turns{{"root", {dispatch({task("a", "lead"), task("b", "lead"), task("c", "lead")}), "over"}}};
  for (std::string const id : {"a", "b", "c"}) {
    turns[id] = {dispatch({task("x"), task("y")}), work};
    turns[id + "/x"] = turns[id + "/y"] = {work};
  }
  w.run(agent<top>(child<middle>(child<reader<role::scout>>())), turns);
  CHECK(std::ranges::count(w.result.agents, agent_status::completed, &agent_result::status) == 10);
  CHECK_FALSE(passed);
}

TEST_CASE("an agent without modify edits only its own draft") {
  world w;
  auto const before = w.repo.state();
  std::vector<turn> const edits{replace_text("a.txt", "old", "new"), write_file("d/new", "new\n"),
                                search_for("new")};
  std::string patch;
  SECTION("a child") {
    CHECK(w.play_child(edits, task("a", "editor")).at(2) == "a.txt:1:new value\nd/new:1:new\n");
    CHECK(w.report()["agents"][0]["changed_files"] == json{"a.txt", "d/new"});
    patch = w.result.agents.at(1).patch;
  }
  SECTION("a root, whose children see its draft") {
    using drafter = policy<role::lead, authority<cap::read, cap::draft, cap::dispatch>, isolation::draft,
                           approval::allow_all>;
    w.run(agent<drafter>(tools::editing, child<reader<role::scout>>(tools::reading)),
          {{"root", {edits[0], edits[1], dispatch({task("a")}), "over"}},
           {"a", {read_file("d/new"), yield("ok")}}});
    CHECK(w.model->tool_results("a").at(0) == "1\tnew\n");
    patch = w.result.patch;
  }
  CHECK(w.result.changed_files.empty());
  CHECK(w.repo.state() == before);
  w.repo.write({{"../patch", patch}});
  w.repo.git({"apply", "../patch"});
  CHECK(w.repo.read("a.txt") + w.repo.read("d/new") == "new value\nnew\n");
}

TEST_CASE("a program can dispatch with no root model") {
  world const w;
  scripted_model model({{"a", {yield("found")}}, {"r", {yield("fine", {{"verdict", "accept"}})}}});
  auto run = usual_team().open(w.options);
  auto const result = run.dispatch(
      model, {.agents = {{"a", "scout", "Look."}, {"r", "reviewer", "Check.", {"a"}}},
              .proposed_transaction = edit_plan{{edit_step::replace_text("a.txt", "old", "new")}}});
  CHECK(result.agents.at(1).verdict == verdict::accept);
  CHECK(result.transaction.value_or(transaction_result{}).status == transaction_status::committed);
  CHECK(w.repo.read("a.txt") == "new value\n");
  CHECK_THROWS_WITH(run.dispatch(model, {{{"a", "king", "Rule."}}}), has("no role 'king'"));
  CHECK_THROWS_WITH(run.dispatch(model, {{{"a", "scout", "Look.", {}, {}, 7}}}), has("from 1 to 6"));
  CHECK_THROWS_AS(
      agent<top>(child<middle>())
          .open(w.options)
          .dispatch(model, {{{"a", "lead", "x"}}, "", edit_plan{{edit_step::delete_file("a.txt")}}}),
      denied_error);
}
