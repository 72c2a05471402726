// A verdict is about one version of a draft, and a rejection keeps that draft from merging.

#include "support/interrupted.hpp"

#include <remit/trace/report.hpp>

namespace reviews {

json on(strings const& ids) { return {{"depends_on", ids}}; }
tool_call accept() { return yield("fine", {{"verdict", "accept"}}); }
tool_call reject() { return yield("wrong", {{"verdict", "reject"}}); }
tool_call again(std::string const& id) { return message_to(id, "Once more."); }
tool_call fix_and_review() {
  return dispatch({task("fix", "editor"), task("review", "reviewer", on({"fix"}))});
}
tool_call overrule(strings const& ids, std::string const& reason) {
  return call("merge_drafts", {{"ids", ids}, {"overrule", reason}});
}

std::vector<turn> three_versions() {
  return {replace_text("a", "v0", "v1"), yield("first"), replace_text("a", "v1", "v2"), yield("second"),
          replace_text("a", "v2", "v3"), yield("third")};
}

/// A run with a recorded approver and a trace.
struct reviewed : interrupted {
  reviewed() : interrupted{{"a", "v0\n"}, {"b", "b0\n"}} { options.approver = asked; }

  strings work(std::vector<turn> root, script children) {
    root.emplace_back("over");
    children["root"] = std::move(root);
    finish(usual_team(), children);
    return model->tool_results();
  }

  [[nodiscard]] run_trace trace() const {
    repo.write({{"../run/events.jsonl", log}});
    return trace_run(repo.beside("run"));
  }

  recording_approver asked;
};

TEST_CASE("reject, fix and review again judges the new draft, and publishes it") {
  reviewed w;
  auto const told = w.work({fix_and_review(), again("fix"), again("review"), merge({"fix"})},
                           {{"fix", three_versions()}, {"review", {reject(), read_file("a"), accept()}}});
  CHECK(w.model->tool_results("review").back() == "1\tv2\n");
  CHECK_THAT(w.model->seen("review"),
             has("have changed since") && has("second") && has("-v0\n+v2") && has("rely on them: a"));
  CHECK(w.repo.read("a") == "v2\n");
  CHECK(w.asked.requests().at(0).reviews ==
        std::vector{draft_review{"review", verdict::accept, "fix", 2, 2}});
  CHECK(w.result.agents.at(2).judged == std::vector{draft_version{"fix", 2}});
  CHECK(w.report(1)["agents"][0]["draft_version"] == 2);
  CHECK(w.trace().warnings.empty());
  CHECK(w.trace().transactions.at(0).reviews == w.asked.requests().at(0).reviews);
}

TEST_CASE("the approver and the trace are told when a draft has changed since it was accepted") {
  reviewed w;
  w.work({fix_and_review(), again("fix"), merge({"fix"})},
         {{"fix", three_versions()}, {"review", {accept()}}});
  auto const shown = w.asked.requests().at(0).reviews.at(0);
  CHECK(shown.is_outdated());
  CHECK(to_string(shown) ==
        "'review' accepted version 1 of the draft of 'fix', which has changed since (this is version 2)");
  CHECK_THAT(to_text(w.trace()), has(to_string(shown)) && has("no reviewer saw"));
}

TEST_CASE("the trace warns of a draft that has changed since its verdict, even if it is not merged") {
  reviewed w;
  w.work({fix_and_review(), again("fix")}, {{"fix", three_versions()}, {"review", {accept()}}});
  CHECK_THAT(w.trace().warnings.at(0), has("version 1 of the draft of 'fix', which has changed since"));
}

TEST_CASE("a follow-up with no edits makes no new version") {
  reviewed w;
  w.work({fix_and_review(), again("fix"), merge({"fix"})},
         {{"fix", {replace_text("a", "v0", "v1"), yield("first"), yield("same")}}, {"review", {accept()}}});
  CHECK(!w.asked.requests().at(0).reviews.at(0).is_outdated());
  CHECK(w.trace().warnings.empty());
}

TEST_CASE("a rejection stands until a later version is accepted") {
  reviewed w;
  script const children{{"fix", three_versions()},
                        {"review", {reject(), accept()}},
                        {"other", {accept()}},
                        {"more", {write_file("c", "c"), yield("built on it")}}};
  std::vector<turn> root{fix_and_review()};
  auto merged = merge({"fix"});
  SECTION("alone") {}
  SECTION("after a fix that nobody has reviewed") { root.emplace_back(again("fix")); }
  SECTION("after the same version is accepted") { root.emplace_back(again("review")); }
  SECTION("after another reviewer accepts it") {
    root.emplace_back(dispatch({task("other", "reviewer", on({"fix"}))}));
  }
  SECTION("under another draft") {
    root.emplace_back(dispatch({task("more", "editor", on({"fix"}))}));
    merged = merge({"more"});
  }
  SECTION("under a draft that lacks the accepted version") {
    root.insert(root.end(), {dispatch({task("more", "editor", on({"fix"}))}), again("fix"), again("review")});
    merged = merge({"more"});
  }
  SECTION("after a reviewer that cannot see the draft accepts a later version") {
    root.insert(root.end(),
                {again("fix"),
                 dispatch({task("other", "reviewer", {{"depends_on", {"fix"}}, {"allowed_paths", {"b"}}})})});
  }
  SECTION("with a blank reason") { merged = overrule({"fix"}, " "); }
  root.emplace_back(merged);
  CHECK_THAT(w.work(root, children).back(),
             refused() && has("'review' rejected version 1 of the draft of 'fix'") && has("overrule"));
  CHECK(w.asked.requests().empty());
  CHECK(w.repo.read("a") == "v0\n");
  CHECK(w.trace().transactions.at(0).status == "abandoned");
}

TEST_CASE(
    "mending one of two drafts that were rejected together lets the other merge with it, and not alone") {
  reviewed w;
  auto const told =
      w.work({dispatch({task("fix", "editor"), task("other", "editor"),
                        task("review", "reviewer", on({"fix", "other"}))}),
              again("fix"), again("review"), merge({"other"}), merge({"fix"}), merge({"other"})},
             {{"fix", three_versions()},
              {"other", {replace_text("b", "b0", "b1"), yield("ok")}},
              {"review", {reject(), accept()}}});
  CHECK_THAT(told.at(3), refused() && has("rejected version 1 of the draft of 'other'"));
  CHECK(w.result.changed_files == strings{"a", "b"});
}

TEST_CASE("a rejection covers the drafts below the reviewed one, unless they are accepted or merged") {
  reviewed w;
  std::vector<turn> root{dispatch({task("fix", "editor"), task("more", "editor", on({"fix"}))})};
  auto const review = dispatch({task("review", "reviewer", on({"more"}))});
  std::string expected;
  SECTION("with no other verdict") {
    root.insert(root.end(), {review, merge({"fix"})});
    expected = "v0\n";
  }
  SECTION("with an acceptance of its own") {
    root.insert(root.end(), {dispatch({task("other", "reviewer", on({"fix"}))}), review, merge({"fix"})});
    expected = "v1\n";
  }
  SECTION("after a merge") {
    root.insert(root.end(), {merge({"fix"}), review, again("fix"), merge({"fix"})});
    expected = "v2\n";
  }
  w.work(root, {{"fix", three_versions()},
                {"more", {write_file("c", "c"), yield("ok")}},
                {"review", {reject()}},
                {"other", {accept()}}});
  CHECK(w.repo.read("a") == expected);
}

TEST_CASE("a draft that is back at the rejected bytes is the rejected version") {
  reviewed w;
  auto const told = w.work({fix_and_review(), again("fix"), again("review"), again("fix"), merge({"fix"})},
                           {{"fix",
                             {replace_text("a", "v0", "v1"), yield("first"), replace_text("a", "v1", "v2"),
                              yield("second"), replace_text("a", "v2", "v1"), yield("back")}},
                            {"review", {reject(), accept()}}});
  CHECK(w.result.agents.at(1).draft_version == 1);
  CHECK_THAT(told.back(), refused() && has("rejected version 1"));
}

TEST_CASE("a reviewer judges attempts that it depends on through another child") {
  reviewed w;
  auto const told =
      w.work({dispatch({task("fix", "editor", {{"attempts", 2}}), task("explain", "analyst", on({"fix"})),
                        task("review", "reviewer", on({"explain"}))}),
              merge({"fix-1"})},
             {{"fix-1", three_versions()},
              {"fix-2", three_versions()},
              {"explain", {yield("so")}},
              {"review", {reject()}}});
  CHECK_THAT(told.back(), refused() && has("rejected version 1"));
}

TEST_CASE("a draft does not merge while its reviewer is at work") {
  reviewed w;
  auto const told =
      w.work({dispatch({task("fix", "editor")}), in_background({task("review", "reviewer", on({"fix"}))}),
              merge({"fix"}), call("cancel_agent", {{"id", "review"}}), merge({"fix"})},
             {{"fix", three_versions()}, {"review", {hang()}}});
  CHECK_THAT(told.at(2), refused() && has("'review' has yet to give its verdict"));
  CHECK(w.repo.read("a") == "v1\n");
}

TEST_CASE("a reviewer gets the latest draft of an editor that it depends on through another child") {
  reviewed w;
  w.work({dispatch({task("fix", "editor"), task("explain", "analyst", on({"fix"})),
                    task("review", "reviewer", on({"explain"}))}),
          merge({"fix"}), again("fix"), again("review"), merge({"fix"})},
         {{"fix", three_versions()},
          {"explain", {yield("so")}},
          {"review", {reject(), read_file("a"), accept()}}});
  CHECK_THAT(w.model->tool_results().at(1), refused());
  CHECK(w.model->tool_results("review").back() == "1\tv2\n");
  CHECK(w.repo.read("a") == "v2\n");
}

TEST_CASE("a revived editor keeps its own edits on top of its dependency's new draft") {
  reviewed w;
  w.work(
      {dispatch({task("fix", "editor"), task("more", "editor", on({"fix"}))}), again("fix"), again("more"),
       merge({"more"})},
      {{"fix", three_versions()}, {"more", {replace_text("b", "b0", "b1"), yield("ok"), yield("still ok")}}});
  CHECK(w.repo.read("a") + w.repo.read("b") == "v2\nb1\n");
}

TEST_CASE("a revived reviewer follows an id to the child that was dispatched anew") {
  reviewed w;
  auto const edit = [count = std::make_shared<int>()](model_request const&) {
    return replace_text("a", "v0", "try " + std::to_string(++*count));
  };
  w.work({fix_and_review(), dispatch({task("fix", "editor")}), again("review"), merge({"fix"})},
         {{"fix", {edit, yield("ok")}}, {"review", {reject(), read_file("a"), accept()}}});
  CHECK(w.model->tool_results("review").back() == "1\ttry 2\n");
  CHECK(w.asked.requests().at(0).reviews.at(0).verdict == verdict::accept);
}

TEST_CASE("an overrule merges a rejected draft, and is asked for even after 'always'") {
  reviewed w;
  w.options.approver = w.asked =
      recording_approver([](auto const&, approval_answer answer) { answer.allow_for_run(); });
  w.work({write_file("c", "c"), fix_and_review(), overrule({"fix"}, "It misread the test.")},
         {{"fix", three_versions()}, {"review", {reject()}}});
  CHECK(w.repo.read("a") == "v1\n");
  auto const request = w.asked.requests().at(1);
  CHECK((request.overrule == "It misread the test." && request.reviews.at(0).blocks));
  CHECK(to_report(w.trace())["transactions"][1]["overrule"] == "It misread the test.");
}

TEST_CASE("verdicts and versions outlast an interruption") {
  reviewed w;
  script const turns{
      {"root", {fix_and_review(), merge({"fix"}), again("fix"), again("review"), merge({"fix"}), "over"}},
      {"fix", three_versions()},
      {"review", {reject(), read_file("a"), accept()}}};
  auto const stop_after = GENERATE(as<std::size_t>(), 1, 2, 3, 4);
  std::size_t results = 0;
  REQUIRE(w.run_until(usual_team(), turns, [&](event const& happened) {
    if (results == stop_after) return true;
    results += happened.agent.id == "root" && happened.type == "message" && happened.data["from"] == "tool"
                   ? 1U
                   : 0U;
    return false;
  }));
  w.finish(usual_team(), turns);
  CHECK_THAT(w.model->tool_results().at(1), refused() && has("rejected"));
  CHECK(w.asked.requests().at(0).reviews ==
        std::vector{draft_review{"review", verdict::accept, "fix", 2, 2}});
  CHECK(w.repo.read("a") == "v2\n");
}

TEST_CASE("a child may depend on one of an earlier dispatch") {
  reviewed w;
  script const children{{"fix", three_versions()},
                        {"fix-1", three_versions()},
                        {"fix-2", three_versions()},
                        {"slow", {hang()}},
                        {"review", {read_file("a"), accept()}}};
  auto const reviewing = [](std::string const& id) {
    return dispatch({task("review", "reviewer", on({id}))});
  };
  SECTION("and gets its report and its draft") {
    w.work({dispatch({task("fix", "editor")}), reviewing("fix")}, children);
    CHECK_THAT(w.model->seen("review"), has("first") && has("1\tv1"));
    CHECK(to_report(w.trace())["agents"][2]["depends_on"] == json{"fix"});
  }
  SECTION("or on all of its attempts") {
    w.work({dispatch({task("fix", "editor", {{"attempts", 2}})}), reviewing("fix")}, children);
    CHECK(w.result.agents.back().judged == std::vector{draft_version{"fix-1", 1}, draft_version{"fix-2", 1}});
  }
  SECTION("which are newer than a plain child of that id") {
    w.work({dispatch({task("fix", "editor")}), dispatch({task("fix", "editor", {{"attempts", 2}})}),
            reviewing("fix")},
           children);
    CHECK(w.result.agents.back().judged.size() == 2);
  }
  SECTION("is skipped if that did not complete") {
    w.work({dispatch({task("unscripted")}), reviewing("unscripted")}, children);
    CHECK(w.statuses(1).at("review") == "skipped");
  }
  SECTION("and is refused while that is at work") {
    CHECK_THAT(w.work({in_background({task("slow")}), reviewing("slow")}, children).at(1),
               refused() && has("wait_agents"));
  }
}

TEST_CASE("the chosen attempts of two different tasks are combined for their dependant") {
  reviewed w;
  std::vector<turn> const other{replace_text("b", "b0", "b1"), yield("ok")};
  w.work({dispatch({task("x", "editor", {{"attempts", 2}}), task("y", "editor", {{"attempts", 2}})}),
          dispatch({task("review", "reviewer", on({"x-1", "y-2"}))})},
         {{"x-1", three_versions()}, {"y-2", other}, {"review", {read_file("a"), read_file("b"), accept()}}});
  CHECK(w.model->tool_results("review") == strings{"1\tv1\n", "1\tb1\n"});
}

TEST_CASE("a reviewer's brief has the draft's diff, and not the user's uncommitted work") {
  reviewed w;
  w.repo.write({{"b", "the user's own\n"}});
  w.work({fix_and_review()}, {{"fix", three_versions()}, {"review", {accept()}}});
  CHECK_THAT(w.model->seen("review"), has("-v0\n+v1") && !has("b0") && !has("+the user's own"));
}

TEST_CASE("an overrule excuses a check only if it fails without the draft too") {
  struct checking : policy<role::lead, authority<cap::read, cap::modify, cap::execute, cap::dispatch>,
                           isolation::checkout, approval::ask> {};
  world w{{"a", "v0\n"}};
  auto const merging = [&](std::vector<check> checks) {
    w.options.checks = std::move(checks);
    w.run(agent<checking>(tools::editing, child<editor>(tools::editing)),
          {{"root",
            {dispatch({task("fix", "editor")}), merge({"fix"}), overrule({"fix"}, "It was broken."), "over",
             "over"}},
           {"fix", three_versions()}});
    return w.model->tool_results();
  };
  SECTION("an old failure") {
    CHECK_THAT(merging({{"lint", "false"}}).at(1), refused() && has("without the draft too") && has("lint"));
    CHECK(w.repo.read("a") == "v1\n");
    CHECK(w.result.status == agent_status::failed);
  }
  SECTION("a new failure") {
    auto const told = merging({{"unit", "grep -q v0 a"}});
    CHECK_THAT(told.at(1), refused() && !has("without the draft"));
    CHECK_THAT(told.at(2), refused() && has("'unit' failed"));
  }
  SECTION("a new failure that leaves a product of its build behind") {
    w.repo.write({{".gitignore", "built\n"}});
    CHECK_THAT(merging({{"unit", "cat a >> built && ! grep v1 built"}}).at(2),
               refused() && has("'unit' failed"));
  }
  SECTION("one of each") {
    CHECK_THAT(merging({{"lint", "false"}, {"unit", "grep -q v0 a"}}).at(2),
               refused() && has("'unit' failed"));
    CHECK(w.repo.read("a") == "v0\n");
  }
}

TEST_CASE("a session reports a merge of a rejected draft as rejected") {
  world w{{"a", "v0\n"}};
  auto run = usual_team().open(w.options);
  run.dispatch(scripted_model({{"fix", three_versions()}, {"review", {reject()}}}),
               {{{"fix", "editor", "Fix it."}, {"review", "reviewer", "Judge it.", {"fix"}}}});
  CHECK(run.merge({"fix"}).status == transaction_status::rejected);
  CHECK(run.merge({"fix"}, "I checked it myself.").status == transaction_status::committed);
}

} // namespace reviews
