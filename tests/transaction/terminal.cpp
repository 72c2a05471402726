#include "support/world.hpp"

#include <remit/core/detail/posix.hpp>
#include <remit/transaction/terminal_approver.hpp>

#include <thread>

#include <pty.h>

namespace {

/// Runs two edits with a person at a terminal, who gives each of `answers` when asked.
struct at_terminal {
  explicit at_terminal(strings const& answers, std::string const& typed_early = "") {
    int person = -1;
    int program = -1;
    REQUIRE(::openpty(&person, &program, nullptr, nullptr, nullptr) == 0);
    detail::descriptor const keyboard(person);
    detail::descriptor const terminal(program);
    detail::write_all(person, typed_early, "keys");
    // The echo shows that the terminal has taken the keys in.
    if (!typed_early.empty()) detail::read_up_to(person, typed_early.size(), "the echo");
    w.options.approver = terminal_approver(program, program);
    std::jthread const typist([&] {
      for (auto const& answer : answers) {
        do screen += detail::read_up_to(person, 1, "the screen");
        while (!screen.ends_with("run: ") && !screen.ends_with("(optional): "));
        detail::write_all(person, answer, "keys");
      }
    });
    w.run({{"root", {replace_text("a.txt", "old", "\x1b[2Jnew"), write_file("b", "x"), "over"}}});
  }

  world w;
  std::string screen;
};

} // namespace

TEST_CASE("the terminal asks for each diff, with control characters spelled out") {
  at_terminal const asked({"yes but no\n", "\n", "Y\n", "n\n", "too short\n"});
  CHECK_THAT(asked.screen, has(R"(+\x1b[2Jnew value)") && !has("\x1b[2J"));
  CHECK(asked.w.result.changed_files == strings{"a.txt"});
  CHECK_THAT(asked.w.model->tool_results().at(1), refused() && has("too short"));
}

TEST_CASE("the terminal takes answers other than a plain yes") {
  CHECK(at_terminal({"a\n"}).w.result.changed_files == strings{"a.txt", "b"});
  CHECK(at_terminal({"c\n"}).w.result.status == agent_status::cancelled);
  CHECK(at_terminal({"\x04"}).w.result.status == agent_status::cancelled);
  CHECK(at_terminal({"no not now\n", "no not now\n"}).w.result.changed_files.empty());
  CHECK(at_terminal({"n x\n", "n x\n"}, "y\n").w.result.changed_files.empty());
}

TEST_CASE("with no terminal there is nobody to ask") {
  world w;
  w.options.approver = terminal_approver(-1, -1);
  CHECK(w.run({{"root", {write_file("b", "x"), "over"}}}).status == agent_status::incomplete);
  CHECK_THAT(w.model->tool_results().at(0), refused() && has("no terminal"));
}

TEST_CASE("a terminal that closes cancels the run, before the question or during it") {
  int person = -1;
  int program = -1;
  REQUIRE(::openpty(&person, &program, nullptr, nullptr, nullptr) == 0);
  detail::descriptor const terminal(program);
  bool const waits = GENERATE(false, true);
  std::jthread closer([&] {
    for (std::string screen; waits && !screen.ends_with("run: ");)
      screen += detail::read_up_to(person, 1, "the screen");
    ::close(person);
  });
  if (!waits) closer.join();
  world w;
  w.options.approver = terminal_approver(program, program);
  CHECK(w.run({{"root", {write_file("b", "x"), "over"}}}).status == agent_status::cancelled);
  CHECK(w.result.denials.empty());
}

TEST_CASE("the terminal shows verdicts, an overrule, checks' commands and sensitive files") {
  int person = -1;
  int program = -1;
  REQUIRE(::openpty(&person, &program, nullptr, nullptr, nullptr) == 0);
  detail::descriptor const terminal(program);
  std::string screen;
  world w;
  w.options.approver = [ask = terminal_approver(program, program)](approval_request request,
                                                                   approval_answer answer) {
    request.reviews = {{"r", verdict::reject, "fix", 1, 2}};
    request.overrule = "It is\nfine.";
    request.commands = {{"unit", "make test"}};
    ask(request, std::move(answer));
  };
  std::jthread reader([&] {
    while (!screen.ends_with("run: ")) screen += detail::read_up_to(person, 1, "the screen");
    ::close(person);
  });
  w.run({{"root", {write_file(".mcp.json", "{}"), "over"}}});
  reader.join();
  CHECK_THAT(screen, has("'r' rejected version 1") && has("changed since") && has("It is fine.") &&
                         has("make test") && has("obey .mcp.json"));
}

TEST_CASE("a diff is coloured by line") {
  CHECK(
      diff_for_terminal("diff --git a/a b/a\n--- a/a\n@@ -1 +1 @@\n--- x\n+y\n z\n", true) ==
      "\x1b[1mdiff --git a/a b/a\x1b[0m\n\x1b[1m--- a/a\x1b[0m\n\x1b[36m@@ -1 +1 @@\x1b[0m\n\x1b[31m--- x\x1b[0m\n\x1b[32m+y\x1b[0m\n z\n");
}
