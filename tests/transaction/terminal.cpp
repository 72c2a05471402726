#include "support/world.hpp"

#include <remit/core/posix.hpp>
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

TEST_CASE("the terminal's other answers") {
  CHECK(at_terminal({"a\n"}).w.result.changed_files == strings{"a.txt", "b"});
  CHECK(at_terminal({"c\n"}).w.result.status == agent_status::cancelled);
  CHECK(at_terminal({"\x04", "no not now\n"}).w.result.changed_files.empty());
  CHECK(at_terminal({"n x\n", "n x\n"}, "y\n").w.result.changed_files.empty());
}

TEST_CASE("with no terminal the answer is no, at once") {
  world w;
  w.options.approver = terminal_approver(-1, -1);
  CHECK_THAT(w.ask(write_file("b", "x")), refused() && has("no terminal"));
}

TEST_CASE("a diff is coloured by line") {
  CHECK(
      diff_for_terminal("diff --git a/a b/a\n--- a/a\n@@ -1 +1 @@\n--- x\n+y\n z\n", true) ==
      "\x1b[1mdiff --git a/a b/a\x1b[0m\n\x1b[1m--- a/a\x1b[0m\n\x1b[36m@@ -1 +1 @@\x1b[0m\n\x1b[31m--- x\x1b[0m\n\x1b[32m+y\x1b[0m\n z\n");
}
