#include "support/world.hpp"

namespace {

tool_call judge(char const* opinion) { return yield("looked", {{"verdict", opinion}}); }

/// A scout and a reviewer of `edits`. Returns the transaction's status.
std::string review(world& w, std::vector<turn> reviewer,
                   std::vector<tool_call> const& edits = {replace_text("a.txt", "old", "new")},
                   json const& more = json::object()) {
  w.run({{"root",
          {dispatch({task("s"), task("r", "reviewer", more)}, {{"proposed_transaction", steps_of(edits)}}),
           "over"}},
         {"s", {yield("found")}},
         {"r", std::move(reviewer)}});
  return w.report()["transaction"]["status"];
}

} // namespace

TEST_CASE("a proposal is shown to reviewers, and lands after they accept and the operator approves") {
  world w;
  CHECK(review(w, {read_file("a.txt"), judge("accept")}) == "committed");
  CHECK_THAT(w.model->seen("r"), has("-old value\n+new value"));
  CHECK_THAT(w.model->seen("s"), !has("new value"));
  CHECK(w.model->tool_results("r").at(0) == "1\told value\n");
  CHECK(w.result.changed_files == strings{"a.txt"});
}

TEST_CASE("a proposal that does not pass every stage changes nothing") {
  world w;
  bool asked = false;
  w.options.approver = [&](auto const&, approval_answer) { asked = true; };
  std::string left = "old value\n";
  SECTION("an acceptance is not an approval") { CHECK(review(w, {judge("accept")}) == "denied"); }
  SECTION("rejected") { CHECK((review(w, {judge("reject")}) == "rejected" && !asked)); }
  SECTION("accepted and rejected in one turn") {
    CHECK(review(w, {std::vector{judge("accept"), judge("reject")}}) == "rejected");
  }
  SECTION("a reviewer that gives no verdict") {
    CHECK((review(w, {yield("fine"), "fine", "fine", "fine", "fine"}) == "skipped" && !asked));
    CHECK_THAT(w.model->tool_results("r").at(0), refused() && has("verdict"));
  }
  SECTION("a hook") {
    w.options.hooks = {hook::shell(R"(! grep -q '"tool":"replace_text"')")};
    CHECK((review(w, {judge("accept")}) == "denied" && !asked));
  }
  SECTION("the user edits during the review") {
    left = "old value\nmine\n";
    CHECK((review(w, {after([&] { w.repo.write({{"a.txt", left}}); }, judge("accept"))}) == "conflict" &&
           !asked));
  }
  SECTION("it does not apply") {
    CHECK(review(w, {}, {replace_text("a.txt", "absent", "x")}) == "failed");
    CHECK(w.model->requests("r") + w.model->requests("s") == 0);
  }
  CHECK(w.repo.read("a.txt") == left);
}

TEST_CASE("the path rule applies before a reviewer is shown a diff") {
  world w({{"a.txt", "old value\n"}, {".env", "x=1\nCANARY\n"}, {"other", "x=1\nCANARY\n"}});
  CHECK(review(w, {judge("accept")}, {replace_text(".env", "x=1", "x=2")}) == "denied");
  CHECK_THAT(w.model->seen("r") + w.model->seen(), !has("CANARY"));

  review(w, {judge("reject")}, {replace_text("a.txt", "old", "new"), replace_text("other", "x=1", "x=2")},
         {{"allowed_paths", {"a.txt"}}});
  CHECK_THAT(w.model->seen("r"), has("+new value") && has("outside your paths") && !has("CANARY"));
}

TEST_CASE("a model cannot propose edits unless it has the editing tools") {
  world w;
  w.run(agent<lead>(tools::reading, child<reader<role::scout>>()),
        {{"root",
          {dispatch({task("s")}, {{"proposed_transaction", steps_of({delete_file("a.txt")})}}), "over"}}});
  CHECK_THAT(w.model->tool_results().at(0), refused() && has("no field 'proposed_transaction'"));
}
