#include "support/world.hpp"

#include <latch>
#include <set>
#include <thread>

using namespace std::chrono_literals;

namespace {

std::string const ten_lines = "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n";
json on(std::string const& id) { return {{"depends_on", {id}}}; }

turn once(std::latch& open, turn then) {
  return after([&open] { open.wait(); }, std::move(then));
}
turn opening(std::latch& open, turn then) {
  return after([&open] { open.count_down(); }, std::move(then));
}

struct deep : limits<4, 6, 8, 2> {};
struct top
    : policy<role::lead, authority<cap::read, cap::dispatch>, isolation::snapshot, approval::deny, deep> {};
struct middle : policy<role::lead, authority<cap::read, cap::dispatch>, isolation::snapshot, approval::deny> {
};
struct foreman : policy<role::lead, authority<cap::read, cap::draft, cap::dispatch>, isolation::draft,
                        approval::deny, limits<250>> {};

} // namespace

TEST_CASE("a background dispatch returns at once, and each report arrives once") {
  world w;
  std::latch parent_went_on(1);
  std::latch b_started(1);
  w.options.budget.concurrent = 1;
  w.run({{"root",
          {in_background({task("a"), task("b")}), opening(parent_went_on, call("list_files")),
           once(b_started, call("diff")), call("cancel_agent", {{"id", "b"}}), wait_for({"a"}), "over"}},
         {"a", {once(parent_went_on, yield("FIRST"))}},
         {"b", {opening(b_started, hang())}}});
  CHECK(w.statuses() == std::map<std::string, std::string>{{"a", "running"}, {"b", "running"}});
  CHECK(w.statuses(3).at("b") == "cancelled");
  CHECK(w.report(4)["agents"][0]["summary"] == "FIRST");
  CHECK(std::ranges::count_if(w.model->messages(), [](message const& entry) {
          return entry.from == speaker::user && entry.text.find("FIRST") != std::string::npos;
        }) == 1);
  CHECK((w.result.status == agent_status::completed && w.result.error.empty()));
}

TEST_CASE("a root that ends leaves nothing running, and keeps each draft") {
  world w;
  std::latch drafted(1);
  w.run({{"root", {in_background({task("a", "editor"), task("b", "scout", on("a"))}), once(drafted, "over")}},
         {"a", {write_file("new", "x"), opening(drafted, hang())}}});
  CHECK(w.result.status == agent_status::completed);
  CHECK_THAT(w.result.error, has("without waiting for: a, b"));
  CHECK((w.result.agents.at(1).status == agent_status::cancelled &&
         w.result.agents.at(2).status == agent_status::skipped));
  CHECK_THAT(w.result.agents.at(1).patch, has("+x"));
}

TEST_CASE("a child that is queued can be cancelled, and one at work cannot be merged or replaced") {
  world w;
  w.options.budget.concurrent = 1;
  w.run({{"root",
          {in_background({task("a", "editor"), task("b", "scout", on("c")), task("c")}),
           call("cancel_agent", {{"id", "c"}}), merge({"a"}), dispatch({task("a")}), wait_for({"ghost"}),
           dispatch({task("d")},
                    {{"background", true}, {"proposed_transaction", steps_of({delete_file("a.txt")})}}),
           message_to("c", "go"), wait_for({"b"}), "over"}},
         {"a", {hang()}}});
  auto const results = w.model->tool_results();
  CHECK((w.statuses(1).at("c") == "cancelled" && w.model->requests("c") == 0));
  CHECK_THAT(results.at(2), refused() && has("still at work"));
  CHECK_THAT(results.at(3), refused() && has("still at work"));
  CHECK_THAT(results.at(4), refused() && has("your children are: a, b, c"));
  CHECK_THAT(results.at(5), refused() && has("cannot have a proposed_transaction"));
  CHECK_THAT(results.at(6), refused() && has("never started"));
  CHECK(w.statuses(7).at("b") == "skipped");
}

TEST_CASE("a parent that waits holds no slot, at any depth") {
  world w;
  w.options.budget.concurrent = 1;
  w.run(agent<top>(child<middle>(child<reader<role::scout>>())),
        {{"root", {dispatch({task("m", "lead")}), message_to("m", "more"), "over"}},
         {"m",
          {in_background({task("a")}), wait_for({}), message_to("a", "again"), yield("one"),
           message_to("a", "last"), yield("two")}},
         {"m/a", {yield("1"), yield("2"), yield("THIRD")}}});
  CHECK(w.report(1)["agents"][0]["summary"] == "two");
  CHECK_THAT(w.model->seen("m"), has("THIRD"));
}

TEST_CASE("the bound on concurrency can change while children are queued") {
  world w;
  std::latch all_three(3);
  auto const meet = after([&] { all_three.arrive_and_wait(); }, yield(""));
  w.options.slots = std::make_shared<quota>(0);
  w.run({{"root",
          {in_background({task("a"), task("b"), task("c")}),
           after([&] { w.options.slots->resize(3); }, wait_for({"a", "b", "c"})), "over"}},
         {"a", {meet}},
         {"b", {meet}},
         {"c", {meet}}});
  CHECK(std::ranges::count(w.result.agents, agent_status::completed, &agent_result::status) == 4);
}

TEST_CASE("the eager schedule starts a child as soon as its own dependencies end") {
  world w;
  std::latch dependant_ran(1);
  w.options.schedule = schedule::eager;
  w.run({{"root", {dispatch({task("slow"), task("quick"), task("next", "scout", on("quick"))}), "over"}},
         {"slow", {once(dependant_ran, yield(""))}},
         {"quick", {yield("EARLY")}},
         {"next", {opening(dependant_ran, yield(""))}}});
  CHECK(w.statuses().at("slow") == "completed");
  CHECK_THAT(w.model->seen("next"), has("EARLY"));
}

TEST_CASE(
    "a message revives a child, idle or parked, with its conversation and its draft on the latest files") {
  world w({{"a", ten_lines}, {"b", "b\n"}, {"closed", ""}, {"same", ""}});
  bool const parks = GENERATE(false, true);
  std::size_t parked = 0;
  if (parks) w.options.idle_bytes = 0;
  w.options.listeners = {[&](event const& happened) { parked += happened.type == "agent_parked" ? 1U : 0U; }};
  auto const meddle = [&] { w.repo.write({{"a", ten_lines + "mine\n"}, {"closed", "moved"}}); };
  w.run({{"root",
          {dispatch({task("x", "editor", {{"allowed_paths", {"a", "b", "same"}}})}),
           after(meddle, message_to("x", "AND THEN?")), merge({"x"}), message_to("x", "once more"),
           merge({"x"}), "over"}},
         {"x",
          {read_file("b"), replace_text("a", "1", "x"),
           model_reply{"", {yield("one")}, {}, false, {{"signed", "thinking"}}}, read_file("a"),
           write_file("b", "new\n"), yield("two"), replace_text("a", "x", "y"), yield("three")}}});
  CHECK(parked == (parks ? 3 : 0));
  CHECK(w.model->messages("x").at(6).extra["signed"] == "thinking");
  CHECK_THAT(w.model->seen("x"), has("rely on them: a\n") && has("AND THEN?") && !has("closed"));
  CHECK_THAT(w.model->tool_results("x").at(3), has("\tx\n") && has("mine"));
  CHECK(w.report(1)["agents"][0]["changed_files"] == json{"a", "b"});
  CHECK(w.report(3)["agents"][0]["changed_files"] == json{"a"});
  CHECK(w.repo.read("a") + w.repo.read("b") == "0\ny\n2\n3\n4\n5\n6\n7\n8\n9\nmine\nnew\n");
}

TEST_CASE("a revived child is told of a file whose mode alone has changed") {
  world w({{"script", ""}, {"same", ""}});
  auto const make_executable = [&] {
    fs::permissions(w.repo.path() / "script", fs::perms::owner_exec, fs::perm_options::add);
  };
  w.run({{"root", {dispatch({task("x")}), after(make_executable, message_to("x", "Again.")), "over"}},
         {"x", {yield("one"), yield("two")}}});
  CHECK_THAT(w.model->messages("x").back().text, has("script") && !has("same"));
}

TEST_CASE("a revived child is shown the edits that no longer fit, and its parent hears if it leaves them") {
  world w({{"a", ten_lines}});
  bool const mends = GENERATE(false, true);
  w.run({{"root",
          {dispatch({task("x", "editor")}), replace_text("a", "1", "lead"), merge({"x"}),
           message_to("x", "rebase"), merge({"x"}), "over"}},
         {"x",
          {together({replace_text("a", "1", "x"), write_file("new", "kept")}), yield("one"),
           mends ? replace_text("a", "lead", "lead x") : call("diff"), yield("two")}}});
  CHECK_THAT(w.model->tool_results().at(2), refused());
  CHECK_THAT(w.model->seen("x"), has("conflict with newer ones") && has("-1\n+x"));
  CHECK(w.report(3)["agents"][0].contains("error") == !mends);
  CHECK(w.repo.read("a").starts_with(mends ? "0\nlead x\n" : "0\nlead\n"));
  CHECK(w.repo.read("new") == "kept");
}

TEST_CASE("a revived child that fails keeps the edits that no longer fit") {
  world w({{"a", ten_lines}});
  w.run({{"root",
          {dispatch({task("x", "editor")}), replace_text("a", "1", "lead"), message_to("x", "rebase"),
           replace_text("a", "lead", "1"), merge({"x"}), "over"}},
         {"x", {replace_text("a", "1", "x"), yield("one")}}});
  CHECK(w.statuses(2).at("x") == "failed");
  CHECK(w.repo.read("a").starts_with("0\nx\n"));
}

TEST_CASE("a draft that the files have lost can be merged again") {
  world w({{"a", ten_lines}});
  w.run({{"root",
          {dispatch({task("x", "editor")}), merge({"x"}),
           after([&] { w.repo.git({"checkout", "."}); }, merge({"x"})), "over"}},
         {"x", {replace_text("a", "1", "x"), yield("one")}}});
  CHECK(w.repo.read("a").starts_with("0\nx\n"));
}

TEST_CASE("a program can send a child a message too") {
  world const w;
  scripted_model model({{"a", {yield("one"), yield("two")}}});
  auto run = usual_team().open(w.options);
  run.dispatch(model, {.agents = {{"a", "scout", "Look."}}});
  CHECK(run.message(model, "a", "Again.").summary == "two");
  CHECK_THROWS_WITH(run.dispatch(model, {.agents = {{"b", "scout", "Look."}}, .background = true}),
                    has("background"));
}

TEST_CASE("an output schema is checked at yield, and errors go back for another try") {
  auto const [schema, bad, good] = GENERATE(table<std::string, std::string, std::string>(
      {{R"({"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}})", R"({"n": 1.5})",
        R"({"n": 2.0, "more": 1})"},
       {R"({"required": ["n"]})", "{}", R"({"n": null})"},
       {R"({"type": "object", "additionalProperties": false})", R"({"a": 1})", "{}"},
       {R"({"items": {"enum": [1, "a"]}, "minItems": 1})", "[2]", R"([1, "a"])"},
       {R"({"type": ["string", "null"], "maxLength": 1})", R"("ab")", R"("\u00e9")"},
       {R"({"pattern": "^a\\d+$", "description": "An id"})", R"("xa1")", R"("a12")"},
       {R"({"exclusiveMinimum": 0, "maximum": 1})", "0", "0.5"},
       {R"({"oneOf": [{"type": "number"}, {"type": "integer"}]})", "1", "1.5"},
       {R"({"allOf": [{"not": {"const": 1}}], "anyOf": [{"minimum": 0}]})", "1", "2"},
       {R"({"uniqueItems": true})", "[1, 1]", "[1, 2]"}}));
  CAPTURE(schema);
  world w;
  w.run({{"root", {dispatch({task("a", "scout", {{"output_schema", parse_json(schema)}})}), "over"}},
         {"a",
          {yield("none"), yield("bad", {{"data", parse_json(bad)}}),
           yield("good", {{"data", parse_json(good)}})}}});
  CHECK_THAT(w.model->tool_results("a").at(0), refused() && has("'data' is missing"));
  CHECK_THAT(w.model->tool_results("a").at(1), refused() && has("'data"));
  CHECK(w.report()["agents"][0]["data"] == parse_json(good));
  CHECK(parse_json(w.model->tools("a").back().parameters)["properties"]["data"] == parse_json(schema));
}

TEST_CASE("an output schema that cannot be enforced starts no child") {
  auto const* const schema =
      GENERATE(R"({"$ref": "#/x"})", R"({"type": "text"})", R"({"properties": {"a": 1}})",
               R"({"pattern": "("})", R"({"required": true})");
  world w;
  CHECK_THAT(w.ask(dispatch({task("a", "scout", {{"output_schema", parse_json(schema)}})})),
             refused() && has("agent 'a'"));
  CHECK(w.model->requests("a") == 0);
}

TEST_CASE("yield is asked of the model only on the last reminder") {
  world w;
  strings wanted;
  turn const chat = [&](model_request const& request) {
    wanted.emplace_back(request.wanted_tool);
    return "hm";
  };
  w.run({{"root", {dispatch({task("a")}), "over"}}, {"a", {chat, chat, chat, chat}}});
  CHECK(wanted == strings{"", "", "", "yield"});
}

TEST_CASE("1,000 children with random faults and cancellations are all accounted for, and leak nothing") {
  auto const open_in = [](char const* folder) { return std::distance(fs::directory_iterator(folder), {}); };
  auto const seed = GENERATE(1U, 2U);
  dice roll(seed);
  world w;
  w.options.budget = {.concurrent = 16, .requests = limit_values::none, .tokens = limit_values::none};
  w.options.schedule = seed == 1 ? schedule::eager : schedule::waves;
  w.options.idle_bytes = 100'000;
  std::map<std::string, std::pair<int, int>> spells; // begun and ended
  w.options.listeners = {[&](event const& happened) {
    if (happened.type == "agent_started") ++spells[happened.agent.id].first;
    if (happened.type == "agent_finished") ++spells[happened.agent.id].second;
  }};

  turn const fail = [](model_request const&) -> model_reply { throw error("a fault"); };
  turn const dawdle = [](model_request const& request) {
    request.cancel.sleep_for(2ms);
    return yield("slow");
  };
  std::vector<std::vector<turn>> const manners{{yield("at once"), yield("again")},
                                               {read_file("a.txt"), yield("read")},
                                               {dawdle, dawdle},
                                               {write_file("new", "x"), dawdle, dawdle},
                                               {call("diff"), fail},
                                               {"no", "no", "no", "no"},
                                               {dawdle},
                                               {dawdle}};
  script turns;
  for (std::size_t batch = 0; batch < 4; ++batch) {
    std::vector<json> tasks;
    auto const id = [&](std::size_t at) { return std::to_string((batch * 250) + at); };
    for (std::size_t at = 0; at < 250; ++at) {
      tasks.push_back(
          task(id(at), "editor", at > 0 && roll.below(3) == 0 ? on(id(roll.below(at))) : json::object()));
      turns[id(at)] = manners[roll.below(manners.size())];
    }
    std::vector calls{in_background(tasks)};
    for (int count = 0; count < 40; ++count)
      calls.push_back(count % 8 == 7 ? message_to(id(roll.below(250)), "more")
                                     : call("cancel_agent", {{"id", id(roll.below(250))}}));
    if (batch == 2) calls.push_back(wait_for({}));
    turns["root"].emplace_back(calls);
  }
  turns["root"].emplace_back("over");

  std::jthread([] {}).join(); // A sanitizer starts a thread of its own with the first.
  auto const descriptors = open_in("/proc/self/fd");
  auto const threads = open_in("/proc/self/task");
  w.run(agent<foreman>(child<editor>(tools::editing)), turns);
  REQUIRE(w.result.status == agent_status::completed);
  REQUIRE((w.result.agents.size() == 1001 && spells.size() == 1000));
  std::set<agent_status> statuses;
  for (auto const& each : w.result.agents) statuses.insert(each.status);
  using enum agent_status;
  CHECK(statuses == std::set{completed, incomplete, cancelled, skipped, failed});
  CHECK(std::ranges::all_of(
      spells, [](auto const& each) { return each.second.second == std::max(each.second.first, 1); }));
  CHECK(open_in("/proc/self/fd") == descriptors);
  // A thread that has been joined may be listed for a moment more.
  poll_until([&] { return open_in("/proc/self/task") <= threads; }, 5s);
  CHECK(open_in("/proc/self/task") <= threads);
}

TEST_CASE("a child that is still at work has no report to read") {
  world w;
  w.run({{"root", {in_background({task("a")}), call("read_artifact", {{"id", "a"}}), "Done."}},
         {"a", {hang()}}});
  CHECK_THAT(w.model->tool_results().at(1), has("a child that has ended"));
}

TEST_CASE("a transaction that is refused at one of its stages is recorded as abandoned") {
  world w;
  strings types;
  w.options.protect = {"a.txt"};
  w.options.listeners = {[&](event const& happened) { types.push_back(happened.type); }};
  auto run = usual_team().open(w.options);
  CHECK_THROWS_AS(run.guard(run.propose({{edit_step::replace_text("a.txt", "old", "new")}})), denied_error);
  CHECK(std::ranges::count(types, "transaction_abandoned") == 1);
}
