#include "support/world.hpp"

namespace {

struct finding {
  BOOST_HANA_DEFINE_STRUCT(finding, (std::string, path), (int, line));
};
struct finder_role : role::scout {
  using report = finding;
};
struct finder : reader<finder_role> {};
using scout = reader<role::scout>;
using reviewer = reader<role::reviewer>;

auto team_of_three() {
  return agent<lead>(tools::reading, child<scout>(tools::reading), child<finder>(), child<reviewer>());
}

auto the_plan() {
  using declare::step;
  auto plan = declare::plan(
      step<"judge", reviewer, "find", "survey">([](finding const& found, std::string const& survey) {
        if (found.line < 0) throw error("no such line");
        return "Check " + found.path + ':' + std::to_string(found.line) + " of " + survey;
      }),
      step<"find", finder>("Find it."), step<"survey", scout>("Survey.", {"*.md"}));
  plan.context = "BRIEF";
  plan.proposed_transaction = {{edit_step::replace_text("a.txt", "old", "new")}};
  return plan;
}

script turns_finding(int line) {
  return {{"find", {yield("found", {{"data", {{"path", "a.txt"}, {"line", line}}}})}},
          {"survey", {read_file("a.txt"), yield("one file")}},
          {"judge", {yield("fine", {{"verdict", "accept"}})}}};
}

template <class... Steps>
concept declares = requires(Steps... steps) { declare::plan(steps...); };

template <sentence Id, sentence... After>
using node = declare::plan_step<std::string, Id, scout, After...>;

} // namespace

TEST_CASE("a declared plan runs in waves, with typed handoffs, and then its transaction") {
  world w;
  json waves;
  w.options.listeners = {[&](event const& happened) {
    if (happened.type == "dispatch_started") waves = happened.data["waves"];
  }};
  scripted_model model(turns_finding(7));
  auto const result = team_of_three().open(w.options).dispatch(model, the_plan());
  CHECK(waves == parse_json(R"([["find", "survey"], ["judge"]])"));
  CHECK_THAT(model.seen("judge"), has("Check a.txt:7 of one file") && has("BRIEF") && has("+new value"));
  CHECK_THAT(model.tool_results("survey").at(0), refused());
  CHECK(result.report<"find">().value_or(finding{}).line == 7);
  CHECK(result.report<"survey">() == "one file");
  CHECK(w.repo.read("a.txt") == "new value\n");
}

TEST_CASE("a step whose dependency fails, or whose instruction throws, has no report") {
  world const w;
  auto turns = turns_finding(-1);
  bool const finds = GENERATE(false, true);
  if (!finds) turns.erase("find");
  auto const result = team_of_three().open(w.options).dispatch(scripted_model(turns), the_plan());
  CHECK(result.agents.at(0).status == (finds ? agent_status::failed : agent_status::skipped));
  CHECK((!result.report<"judge">() && result.report<"find">().has_value() == finds &&
         result.report<"survey">()));
  CHECK(w.repo.read("a.txt") == "old value\n");
}

TEST_CASE("requires can test a plan") {
  STATIC_REQUIRE(declares<node<"d", "b", "c">, node<"b", "a">, node<"c", "a", "a">, node<"a">>);
  STATIC_REQUIRE((!declares<> && !declares<node<"a", "a">> && !declares<node<"root">> &&
                  !declares<node<"a">, node<"a">>));
  STATIC_REQUIRE((!declares<node<"a", "b">> &&
                  !declares<node<"x", "a">, node<"a", "b">, node<"b", "c">, node<"c", "a">>));
  STATIC_REQUIRE(detail::plan_graph<node<"x", "a">, node<"a", "b">, node<"b", "a">>::first_in_cycle() > 0);
}
