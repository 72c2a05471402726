// A run or a session that a tool's body uses gets at most what the tool's handles give.

#include "support/world.hpp"

#include <remit/transaction/publish.hpp>
#include <remit/transaction/state_folder.hpp>

namespace nested {

struct unasked : policy<role::lead, authority<cap::read, cap::modify, cap::dispatch>, isolation::checkout,
                        approval::allow_all> {};

edit_plan an_edit() { return {{edit_step::write_file("made", "x")}}; }

/// Has a scout call `inner`, and returns what the scout is told.
std::string through_a_scout(world& w, auto const& inner, json const& fields = task("a")) {
  w.run(agent<lead>(child<reader<role::scout>>(inner)),
        {{"root", {dispatch({fields}), "over"}}, {"a", {call("inner"), yield("ok")}}});
  return w.model->tool_results("a").at(0);
}

TEST_CASE("a team that a scout's tool runs can read, and cannot publish or dispatch") {
  world w{{"src/a", "mine\n"}, {"other", "not mine\n"}, {"src/.env", "hidden\n"}};
  auto const before = w.repo.state();
  scripted_model model({{"root",
                         {read_file("src/a"), write_file("made", "x"), dispatch({task("b")}),
                          read_file("other"), read_file("src/.env"), "over"}}});
  auto options = w.options;
  options.expose = {"**"};
  auto const second = agent<unasked>(tools::editing, child<reader<role::scout>>(tools::reading));
  through_a_scout(w, tool("inner", "", [&](workspace<cap::read>&) { second.run(model, options); }),
                  task("a", "scout", {{"allowed_paths", {"src"}}}));
  auto const told = model.tool_results();
  CHECK(told.at(0) == "1\tmine\n");
  CHECK_THAT(told.at(1), refused() && has("inside a tool call"));
  CHECK_THAT(told.at(2), refused() && has("inside a tool call"));
  CHECK_THAT(told.at(3), refused() && has("outside the paths"));
  CHECK_THAT(told.at(4), refused());
  CHECK(w.repo.state() == before);
}

TEST_CASE("a team that a tool with no handle runs cannot read") {
  world w;
  scripted_model model({{"root", {read_file("a.txt"), "over"}}});
  through_a_scout(w, tool("inner", "", [&] { agent<unasked>(tools::reading).run(model, w.options); }));
  CHECK_THAT(model.tool_results().at(0), refused() && has("do not give 'read'"));
}

TEST_CASE("even the tool of a root that may modify cannot publish through a second team") {
  world w;
  scripted_model model({{"root", {write_file("made", "x"), "over"}}});
  auto const inner = tool("inner", "", [&](workspace<cap::read, cap::modify>&) {
    agent<unasked>(tools::editing).run(model, w.options);
  });
  w.run(agent<lead>(inner), {{"root", {call("inner"), "over"}}});
  CHECK_THAT(model.tool_results().at(0), refused() && has("nothing can be published"));
  CHECK(!fs::exists(w.repo.path() / "made"));
}

TEST_CASE("a session that a tool has captured does not publish, and works again afterwards") {
  world w;
  auto captured = agent<unasked>().open(w.options);
  auto approved = captured.approve(captured.guard(captured.propose(an_edit())));
  std::function<std::string()> use;
  SECTION("in one step") {
    use = [&] { return "error: " + captured.transact(an_edit()).reason; };
  }
  SECTION("with an approval from before") {
    use = [&] { return captured.commit(std::move(approved)), "done"; };
  }
  CHECK_THAT(through_a_scout(w, tool("inner", "", [&](workspace<cap::read>&) { return use(); })),
             refused() && has("inside a tool call"));
  CHECK(!fs::exists(w.repo.path() / "made"));
  CHECK(captured.transact(an_edit()).status == transaction_status::committed);
}

TEST_CASE("a child's tool cannot use the session that dispatched the child, even from another thread") {
  world w;
  std::function<transaction_result()> transact;
  transaction_result outcome;
  auto const inner = tool("inner", "", [&] { std::jthread([&] { outcome = transact(); }).join(); });
  auto run = agent<unasked>(child<reader<role::scout>>(inner)).open(w.options);
  transact = [&] { return run.transact(an_edit()); };
  run.dispatch(scripted_model({{"a", {call("inner"), yield("ok")}}}), {{{"a", "scout", "Look."}}});
  CHECK(outcome.status == transaction_status::denied);
  CHECK(!fs::exists(w.repo.path() / "made"));
}

TEST_CASE("a tool cannot undo a run, or have a branch made") {
  world w;
  w.play({write_file("made", "x")});
  auto const id = w.result.agents.at(0).agent.run_id;
  auto const root = fs::canonical(w.repo.path());
  CHECK_THAT(through_a_scout(w, tool("inner", "", [&] { undo({root, state_folder(root)}, id); })), refused());
  CHECK(w.repo.read("made") == "x");

  auto options = w.options;
  options.branch_prefix = "drafts";
  CHECK_THAT(through_a_scout(
                 w, tool("inner", "", [&] { return usual_team().run(scripted_model({}), options).error; })),
             has("inside a tool call"));
}

TEST_CASE("a listener may ask its session for the result so far") {
  world w;
  std::function<void()> look = [] {};
  w.options.listeners = {[&](event const&) { look(); }};
  auto run = usual_team().open(w.options);
  std::size_t looks = 0;
  look = [&] { looks += run.result().agents.empty() ? 0U : 1U; };
  run.dispatch(scripted_model({{"a", {yield("ok")}}, {"b", {yield("ok")}}}),
               {{{"a", "scout", "Look."}, {"b", "scout", "Look."}}});
  CHECK(run.transact(an_edit()).status == transaction_status::committed);
  CHECK(looks > 10);
}

} // namespace nested
