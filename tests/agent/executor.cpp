// Where children run, and the kind of a failure.

#include "support/world.hpp"

namespace executor {

TEST_CASE("an executor of the user's can run a child here, or answer in its place") {
  world w;
  w.options.workers = [](child_job const& job) -> agent_result {
    if (job.agent.id == "cached") return {.status = agent_status::completed, .summary = "From the cache."};
    return local_executor()(job);
  };
  w.run({{"root",
          {dispatch({task("cached"), task("a", "editor", {{"depends_on", {"cached"}}})}), merge({"a"}),
           "over"}},
         {"a", {write_file("b", "x"), yield("ok")}}});
  CHECK(w.model->requests("cached") == 0);
  CHECK_THAT(w.model->seen("a"), has("From the cache."));
  CHECK(w.result.changed_files == strings{"b"});
}

TEST_CASE("an executor's result must be one that the child could have given") {
  world w;
  agent_result given;
  std::string cause;
  SECTION("a status") { cause = "no status"; }
  SECTION("a reviewer's verdict") {
    given.status = agent_status::completed;
    cause = "verdict";
  }
  w.options.workers = [&](child_job const&) { return given; };
  w.run({{"root", {dispatch({task("r", "reviewer")}), "over"}}});
  CHECK(w.result.agents.at(1).status == agent_status::failed);
  CHECK_THAT(w.result.agents.at(1).error, has(cause));
}

TEST_CASE("a failure has a kind") {
  struct checking : policy<role::lead, authority<cap::read, cap::modify, cap::execute>, isolation::checkout,
                           approval::ask> {};
  world w;
  script turns{{"root", {write_file("b", "x"), "over", "over"}}};
  std::optional<error_kind> expected;
  SECTION("but success has none") {}
  SECTION("a bad option") {
    w.options.budget.concurrent = 0;
    expected = error_kind::invalid;
  }
  SECTION("a model that throws") {
    turns["root"] = {[](model_request const&) -> std::string { throw std::logic_error("down"); }};
    expected = error_kind::model;
  }
  SECTION("a check") {
    w.options.checks = {{"t", "false"}};
    expected = error_kind::check;
  }
  SECTION("a listener") {
    w.options.listeners = {[](event const&) { throw std::logic_error("full"); }};
    expected = error_kind::other;
  }
  CHECK(w.run(agent<checking>(tools::editing), turns).error_kind == expected);
}

} // namespace executor
