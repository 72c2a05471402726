#include "support/world.hpp"

#include <atomic>
#include <latch>
#include <thread>

namespace {

struct path_args {
  BOOST_HANA_DEFINE_STRUCT(path_args, (std::string, path));
};

struct ledger {
  std::atomic<int> total = 0;
};
struct books : basic_capability<"books", per_call::no_approval, brings<>, forbids_any<>> {
  using resource = ledger;
};
struct payments : basic_capability<"payments", per_call::approval, brings<>, forbids_any<>> {
  using resource = ledger;
};
struct allow_payments {
  static constexpr std::string_view name = "allow_payments";
  static constexpr bool asks = false;
  using grants = authority<payments>;
};

template <class Approval>
using treasurer =
    policy<role::lead, authority<books, payments, cap::dispatch>, isolation::snapshot, Approval>;
template <class Approval>
using clerk =
    policy<role::extended<role::scout, payments>, authority<payments>, isolation::snapshot, Approval>;

auto pay() {
  return tool("pay", "Pay one", [](handle<payments>& account) { return ++account->total; });
}

std::string shout(path_args const& args) noexcept { return args.path + "!"; }

} // namespace

TEST_CASE("a tool's parameters are its authority, its arguments and its context") {
  world w;
  auto const lines = tool("count_lines", "Count", [](workspace<cap::read>& ws, path_args const& a) {
    return std::ranges::count(ws.read(a.path), '\n');
  });
  auto const who = tool(
      "who", "", [](call_context const& context) { return context.agent.id + " " + context.agent.role; });
  auto const echo = tool("echo", "", [](path_args a) { return a; });
  auto const view = tool("view", "", [](path_args const& a) -> std::string_view { return a.path; });
  auto const owning = tool("owning", "", [number = std::make_unique<int>(7)] { return *number; });
  STATIC_REQUIRE(std::is_same_v<decltype(lines), toolset<cap::read> const>);
  STATIC_REQUIRE(std::is_same_v<decltype(who), toolset<> const>);

  json const a{{"path", "a.txt"}};
  w.run(agent<lead>(lines, who, echo, view, owning, tool("shout", "", shout), tool("nothing", "", [] {})),
        {{"root",
          {std::vector{call("count_lines", a), call("who"), call("echo", a), call("view", a), call("owning"),
                       call("shout", a), tool_call{"", "nothing", ""}},
           "over"}}});
  CHECK(w.model->tool_results() ==
        strings{"1", "root lead", R"({"path":"a.txt"})", "a.txt", "7", "a.txt!", "done"});
  CHECK(w.model->tools().at(0).parameters == schema_of<path_args>().text());
}

TEST_CASE("whatever goes wrong in a call, the model gets an error and the run goes on") {
  world w;
  auto const team =
      agent<lead>(tool("throws", "", [] { throw std::runtime_error("out of \xFF paper"); }),
                  tool("odd", "", [] { throw 42; }), tool("long", "", [] { return repeated("é", 100'000); }),
                  tool("shout", "", shout));
  w.run(team, {{"root",
                {std::vector{call("throws"), call("odd"), tool_call{"", "shout", "{\"pa"}, call("shout"),
                             call("absent"), call("long")},
                 "over"}}});
  auto const results = w.model->tool_results();
  CHECK(results[0] == "error: out of \uFFFD paper");
  CHECK_THAT(results[1], refused());
  CHECK_THAT(results[2], refused() && has("not valid JSON"));
  CHECK_THAT(results[3], refused() && has("'path' is missing"));
  CHECK_THAT(results[4], refused() && has("throws, odd, long, shout"));
  CHECK((results[5].size() <= 65'536 && results[5].ends_with("of 200000 bytes]")));
  CHECK(w.result.status == agent_status::completed);
}

TEST_CASE("a tool's writes are one transaction if it returns, and nothing if it throws") {
  world w;
  strings diffs;
  strings hooked;
  w.options.approver = [&](approval_request const& request, approval_answer answer) {
    diffs.push_back(request.diff);
    answer.allow();
  };
  w.options.hooks = {[&](hook_call const& seen) {
    hooked.emplace_back(seen.tool);
    return objection();
  }};
  auto const move = tool("move", "", [](workspace<cap::read, cap::modify>& ws, path_args const& to) {
    ws.write(to.path, ws.read("a.txt"));
    ws.remove("a.txt");
    if (to.path == "bad" || ws.exists("a.txt")) throw error("second thoughts");
  });
  w.run(agent<lead>(move),
        {{"root", {call("move", {{"path", "bad"}}), call("move", {{"path", "b.txt"}}), "over"}}});
  CHECK(w.result.changed_files == strings{"a.txt", "b.txt"});
  CHECK(w.repo.read("b.txt") == "old value\n");
  CHECK_FALSE(fs::exists(w.repo.path() / "bad"));
  CHECK(diffs.size() == 1);
  CHECK(hooked == strings{"move", "move", "write_file", "delete_file"});
}

TEST_CASE("a tool that changes its own state is safe from concurrent agents") {
  world w;
  auto const next = tool("next", "", [count = 0]() mutable { return ++count; });
  std::vector<turn> const twice{call("next"), call("next"), yield("ok")};
  w.run(agent<lead>(next, child<reader<role::scout>>(next)),
        {{"root", {dispatch({task("a"), task("b"), task("c")}), call("next"), "over"}},
         {"a", twice},
         {"b", twice},
         {"c", twice}});
  CHECK(w.model->tool_results().at(1) == "7");
}

TEST_CASE("a tool's name is valid and its own") {
  CHECK_THROWS_WITH(tool("a b", "", [] {}), has("letters, digits"));
  CHECK_THROWS_WITH(agent<lead>(tools::reading, tool("search", "", [] {})), has("two tools named 'search'"));
  CHECK_THROWS_WITH(agent<lead>(tool("yield", "", [] {})), has("remit's own"));
  CHECK_NOTHROW(agent<lead>(tools::reading, tools::editing));
}

TEST_CASE("a capability's resource is bound at run, and may need approval for each call") {
  world w;
  ledger account;
  std::vector<approval_request> asked;
  w.options.approver = [&](approval_request const& request, approval_answer answer) {
    asked.push_back(request);
    if (asked.size() == 1) answer.allow();
  };
  auto const look = tool("look", "", [](handle<books> const& open) { return (*open).total.load(); });
  script const turns{{"root", {call("pay"), call("pay"), call("look"), "over"}}};

  w.run(agent<treasurer<approval::ask>>(pay(), look), turns, provide<payments>(account),
        provide<books>(account));
  CHECK(w.model->tool_results() == strings{"1", "error: the operator did not approve", "1"});
  REQUIRE(asked.size() == 2);
  CHECK((asked[0].subject == approval_subject::call && asked[0].tool == "pay" &&
         asked[0].capability == "payments"));

  w.run(agent<treasurer<approval::deny>>(pay()), turns, provide<payments>(account));
  CHECK(account.total == 1);
  w.run(agent<treasurer<allow_payments>>(pay()), turns, provide<payments>(account));
  CHECK(account.total == 3);
  CHECK(asked.size() == 2);
}

TEST_CASE("a child never prompts, and its standing grant holds only once the root's approver allows it") {
  world w;
  ledger account;
  bool const allowed = GENERATE(false, true);
  std::vector<approval_request> asked;
  w.options.approver = [&](approval_request const& request, approval_answer answer) {
    asked.push_back(request);
    if (allowed) answer.allow();
  };
  std::vector<turn> const pays{call("pay"), yield("ok")};
  w.run(agent<treasurer<approval::ask>>(child<clerk<allow_payments>>(pay()),
                                        child<clerk<approval::deny>>(pay())),
        {{"root", {dispatch({task("a"), task("b"), task("c", "scout_2")}), "over"}},
         {"a", pays},
         {"b", pays},
         {"c", pays}},
        provide<payments>(account));
  CHECK(account.total == (allowed ? 2 : 0));
  CHECK_THAT(w.model->tool_results("c").at(0), refused());
  REQUIRE(asked.size() == 1);
  CHECK((asked[0].subject == approval_subject::grant && asked[0].agent.id == "root"));
}

TEST_CASE("a child that waits for a tool's lock can be cancelled, and then does not run it") {
  world w;
  std::latch entered(1);
  std::latch waiting(1);
  std::latch cancelled(1);
  std::size_t calls = 0;
  auto const slow = tool("slow", "", [&]() mutable {
    if (++calls == 1) entered.count_down();
    cancelled.wait();
  });
  w.options.hooks = {[&](hook_call const& seen) {
    if (seen.agent.id == "b") waiting.count_down();
    return objection();
  }};
  w.run(agent<lead>(child<reader<role::scout>>(slow)),
        {{"root",
          {in_background({task("a"), task("b")}),
           after([&] { waiting.wait(); }, call("cancel_agent", {{"id", "b"}})),
           after([&] { cancelled.count_down(); }, wait_for({"a"})), "over"}},
         {"a", {call("slow"), yield("ok")}},
         {"b", {after([&] { entered.wait(); }, call("slow"))}}});
  CHECK(calls == 1);
  CHECK(w.result.agents.at(2).status == agent_status::cancelled);
}

TEST_CASE("siblings that dispatch one role at once get its grant with one question") {
  using manager = policy<role::extended<role::scout, payments, cap::dispatch>,
                         authority<payments, cap::dispatch>, isolation::snapshot, allow_payments>;
  using director = policy<role::lead, authority<payments, cap::dispatch>, isolation::snapshot, approval::ask,
                          limits<4, 6, 8, 2>>;
  world w;
  ledger account;
  std::atomic<int> asked = 0;
  w.options.approver = [&](approval_request const&, approval_answer answer) {
    ++asked;
    std::this_thread::sleep_for(std::chrono::milliseconds(100)); // For the other to get this far.
    answer.allow();
  };
  std::vector<turn> const delegates{dispatch({task("c")}), yield("ok")};
  std::vector<turn> const pays{call("pay"), yield("ok")};
  w.run(agent<director>(child<manager>(child<clerk<allow_payments>>(pay()))),
        {{"root", {dispatch({task("a"), task("b")}), "over"}},
         {"a", delegates},
         {"b", delegates},
         {"a/c", pays},
         {"b/c", pays}},
        provide<payments>(account));
  CHECK(account.total == 2);
  CHECK(asked == 1);
}
