// What a model reads of commands and checks, and which checks need not run.

#include "bench.hpp"

namespace {

constexpr char const* noisy_tests =
    "seq -f 'ok %g - handles an error' 5000; echo 'not ok 5001 - the median'; echo '  wanted 2'; seq -f 'ok %g' 5002 9999; false";

} // namespace

TEST_CASE("long output keeps its head, its tail and its failures, and the whole can be paged and searched") {
  bench w;
  auto const read = [](json more) {
    more["id"] = "1";
    return call("read_output", std::move(more));
  };
  auto const said = w.as_root({shell(noisy_tests), read({{"offset", 3000}}),
                               read({{"pattern", "^ok 70.0$"}, {"offset", 7050}}), read({{"offset", 20'000}}),
                               read({{"pattern", "("}}), call("read_output", {{"id", "9"}})});
  CHECK_THAT(said.at(0), has("exit code 1\nok 1 ") &&
                             has("-5000 left out]\nnot ok 5001 - the median\n  wanted 2\n") &&
                             has("ok 9999\n[read_output with id '1'"));
  CHECK(said.at(0).size() < 17'000);
  CHECK((said.at(1).starts_with("3000\tok 3000 ") &&
         said.at(1).find("[go on with offset 3") != std::string::npos));
  CHECK(said.at(2) == "7051\tok 7050\n7061\tok 7060\n7071\tok 7070\n7081\tok 7080\n7091\tok 7090\n");
  CHECK_THAT(said.at(3), refused() && has("10000 lines"));
  CHECK_THAT(said.at(4), refused());
  CHECK_THAT(said.at(5), refused() && has("no long output"));
}

TEST_CASE("one endless line, with bytes that are not text, is shortened too") {
  bench w;
  auto const said = w.as_root(
      {shell(
           R"(printf START; head -c 500000 /dev/zero; printf '\377MIDDLE'; yes | tr -d '\n' | head -c 500000; echo END)"),
       call("read_output", {{"id", "1"}, {"pattern", "MIDDLE"}})});
  CHECK_THAT(said.at(0), has("START") && has("END") && !has("MIDDLE"));
  CHECK(said.at(0).size() < 17'000);
  CHECK_THAT(said.at(1), has("MIDDLE"));
}

TEST_CASE("failed checks come first and are named, and a passing one is one line") {
  bench w;
  w.options.checks = {{"lint", "seq 9000; echo >a.txt"}, {"unit", noisy_tests}};
  auto const said =
      w.as_root({together({write_file("new", ""), run_check("lint"), run_check("unit")}),
                 call("read_output", {{"id", "unit"}, {"pattern", "median"}}), run_check("lint")});
  CHECK(said.at(0).starts_with("error: nothing was changed, because the check 'unit' failed"));
  CHECK_THAT(said.at(0), has("not ok 5001") && has("\nthe check 'lint' passed\n") && !has("\n9000\n"));
  CHECK(said.at(1) == "5001\tnot ok 5001 - the median\n");
  CHECK_THAT(said.at(2), has("\n9000\n") && has("its changes to source files were dropped: a.txt"));
}

TEST_CASE("a check that has just passed on the same files is neither run nor asked for") {
  bench w;
  w.options.checks = {{"t", "cat a.txt; ! grep -r bad deps"}};
  auto const runs = w.watch("check_finished");
  recording_approver const asked;
  w.options.approver = asked;
  auto const edit = replace_text("a.txt", "old", "new");

  SECTION("by the same agent, until a source file or an ignored file changes") {
    auto const said =
        w.as_root({run_check(), call("list_files"), run_check(), together({edit, run_check()}), run_check(),
                   after([&] { w.repo.write({{"deps/x", "bad"}}); }, run_check())});
    CHECK_THAT(said.at(2), has("old value") && has("not run again"));
    CHECK_THAT(said.at(4), has("new value") && has("not run again"));
    CHECK_THAT(said.at(5), refused());
  }
  SECTION("by a merge, and at the end of the run") {
    w.as_child("editor", {edit, run_check()}, json::object(), true);
    CHECK((runs->size() == 1 && w.result.agents.at(0).checks.at(0).passed()));
    CHECK((asked.requests().size() == 2 && asked.requests().at(1).checks.empty()));
  }
  SECTION("but a merge does not trust a worktree in which other files were built") {
    w.as_child("editor", {run_check(), edit, run_check()}, json::object(), true);
    CHECK(runs->size() == 3);
  }
}
