#include "support/world.hpp"

namespace {

struct finding {
  BOOST_HANA_DEFINE_STRUCT(finding, (std::string, path), (int, line));
};
struct finder : role::scout {
  static constexpr std::string_view name = "finder";
  using report = finding;
};

agent_result child_after(world& w, std::vector<turn> turns, std::size_t steps = 6) {
  return w
      .run({{"root", {dispatch({task("a", "scout", {{"max_steps", steps}})}), "over"}},
            {"a", std::move(turns)}})
      .agents.at(1);
}

} // namespace

TEST_CASE("a child is reminded to yield three times, within its steps, and all its text is kept") {
  world w;
  auto const silent = child_after(w, {"one", "two", "three", "four", "five"});
  CHECK((silent.status == agent_status::incomplete && silent.steps == 4));
  CHECK(silent.summary == "one\n\ntwo\n\nthree\n\nfour");
  CHECK(child_after(w, {"one", "two"}, 2).status == agent_status::incomplete);
  CHECK(child_after(w, {"one", "two", "three", yield("at last")}).summary == "at last");
  CHECK(child_after(w, {model_reply{"so far", {read_file("a.txt")}}, call("diff")}, 2).summary == "so far");
  CHECK_THAT(w.model->seen("a"), has("last step"));
}

TEST_CASE("a role's report type is validated at yield, and comes back typed") {
  world w;
  w.run(agent<lead>(child<reader<finder>>()),
        {{"root", {dispatch({task("a", "finder")}), "over"}},
         {"a",
          {yield("x"), yield("x", {{"data", {{"path", "a"}, {"line", "seven"}}}}),
           yield("x", {{"data", {{"path", "a"}, {"line", 7}}}})}}});
  CHECK_THAT(w.model->tool_results("a").at(0), refused() && has("'data' is missing"));
  CHECK_THAT(w.model->tool_results("a").at(1), refused() && has("'data.line'"));
  CHECK(w.result.reports<finder>().at(0).line == 7);
}

TEST_CASE("the third identical call in a row with the same result ends the agent") {
  world w;
  int runs = 0;
  w.options.hooks = {[&](hook_call const&) {
    ++runs;
    return objection();
  }};
  tool_call const spaced{"", "read_file", R"( { "path" : "a.txt" } )"};
  CHECK(w.run({{"root", {read_file("a.txt"), spaced, read_file("a.txt"), "over"}}}).status ==
        agent_status::repeating);
  CHECK(runs == 3);
  CHECK(w.run({{"root", {spaced, spaced, call("diff"), spaced, spaced, "over"}}}).status ==
        agent_status::completed);
}

TEST_CASE("nothing is run from a reply that was cut short, and it is not an ending") {
  world w;
  w.run({{"root",
          {model_reply{.text = "Half", .calls = {delete_file("a.txt")}, .cut_short = true}, " and whole"}}});
  CHECK(w.result.summary == "Half and whole");
  CHECK(w.result.changed_files.empty());
}

TEST_CASE("every call has an id and a result, and the conversation only grows") {
  world w;
  std::vector<message> first;
  w.play({std::vector{read_file("a.txt"), call("absent")}, [&](model_request const& request) {
            first.assign(request.messages.begin(), request.messages.end());
            return call("diff");
          }});
  auto const& calls = first.at(2).calls;
  CHECK((calls.at(0).id != calls.at(1).id && first.at(3).call_id == calls[0].id &&
         first.at(4).call_id == calls[1].id));
  CHECK(std::ranges::equal(first, std::span<message const>(w.model->messages().data(), first.size()), {},
                           &message::text, &message::text));
}

TEST_CASE("the budget covers the whole tree") {
  world w;
  std::vector<turn> busy;
  busy.reserve(6);
  for (int step = 0; step < 6; ++step)
    busy.emplace_back(model_reply{"", {search_for(std::to_string(step))}, {90, 10}});
  script const turns{
      {"root", {dispatch({task("a"), task("b")}), dispatch({task("a")}), "over"}}, {"a", busy}, {"b", busy}};
  auto const requests = [&] {
    return w.model->requests("root") + w.model->requests("a") + w.model->requests("b");
  };
  SECTION("usage adds up") {
    auto expected = w.run(turns).agents.at(0).usage; // The root's is an estimate.
    CHECK((w.result.agents.at(0).usage_is_estimated && expected.input_tokens > 1000));
    CHECK(w.result.usage == (expected += {18 * 90UL, 18 * 10UL}));
    CHECK(w.result.agents.at(1).usage.input_tokens == 6 * 90UL);
  }
  SECTION("requests") {
    w.options.budget.requests = 5;
    CHECK(w.run(turns).status == agent_status::budget);
    CHECK(requests() == 5);
  }
  SECTION("tokens") {
    w.options.budget.tokens = 250;
    auto counted = turns;
    counted["root"] = {model_reply{"", {dispatch({task("a"), task("b")})}, {90, 10}}};
    CHECK(w.run(counted).status == agent_status::budget);
    CHECK(requests() == 3); // With one turn's estimate above the limit, turns go one at a time.
  }
  SECTION("children") {
    w.options.budget.agents = 2;
    w.run(turns);
    CHECK_THAT(w.model->tool_results().at(1), refused() && has("0 left"));
  }
  SECTION("the root's steps") {
    w.options.budget.root_steps = 2;
    CHECK(w.run(turns).status == agent_status::step_limit);
  }
  SECTION("time") {
    w.options.budget.time = std::chrono::milliseconds(100);
    CHECK(w.run({{"root", {dispatch({task("a")}), "over"}}, {"a", {hang()}}}).status ==
          agent_status::timeout);
  }
}

TEST_CASE("options that make no sense fail the run, with the reason") {
  world w;
  w.options.budget.concurrent = 0;
  CHECK_THAT(w.run({}).error, has("at least 1"));
  w.options.instruction = " \n";
  CHECK_THAT(w.run({}).error, has("instruction is empty"));
}
