#include "terminal.hpp"

TEST_CASE("resume goes on after a kill, with the run's paths, hooks and checks, and without its approval") {
  terminal t({{"a.txt", "old value\n"}, {"closed", "CANARY"}});
  script turns{{"root",
                {dispatch({child_named("a"), child_named("b", "scout", {{"depends_on", {"a"}}})}),
                 std::vector{read_file("closed"), call("diff"), replace_text("a.txt", "old", "new")}, "one",
                 std::vector{call("diff"), call("run_check", {{"name", "t"}})}, "two"}},
               {"a", {yield("FROM-A")}},
               {"b", {t.signalling(SIGKILL)}}};
  CHECK(t.run_with(turns, {"--allow", "a.txt", "--hook", "! grep -q '\"diff\"'", "--check", "t=echo CHECKED",
                           "--approve", "all", "Go."}) == 128 + SIGKILL);

  t.verb = "resume";
  turns["b"] = {yield("FROM-B")};
  REQUIRE(t.run_with(turns, {}) == 1); // There is nobody to approve the edit.
  CHECK((t.out == "one\n" && t.model->requests("a") == 0));
  auto results = t.model->tool_results();
  CHECK_THAT(results.at(1), refused() && has("outside"));
  CHECK_THAT(results.at(2), refused() && has("a hook denied"));
  CHECK_THAT(results.at(3), refused() && has("no terminal"));

  REQUIRE(t.run_with(turns, {"--hook", "true", "--approve", "all", "Now check it."}) == 0);
  results = t.model->tool_results();
  CHECK_THAT(results.at(4), !refused());
  CHECK_THAT(results.at(5), has("CHECKED"));
  CHECK(t.run_with(turns, {"runs/mistyped"}) == 2);
  CHECK_THAT(t.err, has("not a run directory"));
}

TEST_CASE("each role can have its model, and the command ends with usage and cost") {
  terminal t;
  script const turns{
      {"root", {dispatch({child_named("a"), child_named("b", "scout", {{"depends_on", {"a"}}})}), "over"}},
      {"a", {yield("")}},
      {"b", {yield("")}}};
  REQUIRE(t.run_with(turns, {"--model", "scout=cheap", "--model", "@b=m", "--price", "1000,2000", "--price",
                             "cheap=0,0", "Go."}) == 0);
  strings names;
  for (auto const& request : t.requests) names.push_back(request.body["model"]);
  CHECK(names == strings{"m", "cheap", "m", "m"});
  CHECK(t.err.ends_with("usage: 360 input tokens, 0 cached, 40 output; cost 0.3300\n"));

  CHECK(t.run_with(turns, {"--price", "1000,2000", "--max-cost", "0.2", "Go."}) == 1);
  CHECK_THAT(t.err, has("budget") && has("to go on: remit resume"));
  for (auto const& [flag, value, advice] : {std::array{"--max-cost", "1", "--price m="},
                                            {"--model", "scuot=x", "the roles are"},
                                            {"--price", "$3,15", "IN,OUT"}}) {
    CHECK(t.run_with(turns, {flag, value, "Go."}) == 2);
    CHECK_THAT(t.err, has(advice));
  }
}
