// These tests cover who grants the shell to the command's agents, and what becomes of their commands.

#include "commands/bench.hpp"
#include "terminal.hpp"

#include <poll.h>
#include <pty.h>

namespace {

/// Sits at the command's terminal, and gives the same answer to every question.
class person {
public:
  person(terminal& t, std::string answer) : answer_(std::move(answer)) {
    std::array<int, 2> ends{};
    std::array<char, 64> name{};
    REQUIRE(::openpty(&ends.front(), &ends.back(), name.data(), nullptr, nullptr) == 0);
    screen_ = detail::descriptor(ends.front());
    program_end_ = detail::descriptor(ends.back());
    t.errors_to = name.data();
    t.redirections = '<' + t.errors_to;
    t.variables.emplace_back("TERM=dumb");
    thread_ = std::jthread([this](std::stop_token const& done) {
      while (read_screen() || !done.stop_requested()) answer_questions();
    });
  }

  /// Leaves the terminal, and returns all that was on it.
  std::string seen() {
    thread_ = {};
    return detail::replace_all(seen_, "\r\n", "\n");
  }

  std::atomic<int> questions = 0;

private:
  bool read_screen() {
    pollfd waiting{screen_.get(), POLLIN, 0};
    std::array<char, 4096> chunk{};
    auto const count = ::poll(&waiting, 1, 20) > 0 ? ::read(screen_.get(), chunk.data(), chunk.size()) : 0;
    if (count > 0) seen_.append(chunk.data(), static_cast<std::size_t>(count));
    return count > 0;
  }

  void answer_questions() {
    auto const at = seen_.find("\nAllow? ", answered_up_to_);
    if (at == std::string::npos) return;
    answered_up_to_ = at + 1;
    ++questions;
    detail::write_all(screen_.get(), answer_ + '\n', "to the terminal");
  }

  std::string answer_;
  detail::descriptor screen_;
  detail::descriptor program_end_; ///< While this is open, the screen can be read between runs too.
  std::string seen_;
  std::size_t answered_up_to_ = 0;
  std::jthread thread_;
};

/// Runs a command as the root and as a scout. Returns whether they had the shell, which must be so for both
/// or for neither.
bool has_shell(terminal& t, strings flags) {
  flags.emplace_back("Go.");
  REQUIRE(t.run_with({{"root", {shell("cat a.txt"), dispatch({child_named("a")}), "over"}},
                      {"a", {shell("cat a.txt"), yield("")}}},
                     flags) == 0);
  bool const is_offered = detail::contains(t.tool_names("root"), "shell");
  for (auto const* const id : {"root", "a"})
    CHECK_THAT(t.model->tool_results(id).at(0),
               has(is_offered ? "exit code 0\nold value" : "no tool 'shell'"));
  return is_offered;
}

} // namespace

TEST_CASE("with nobody to ask, only --shell gives the shell, and --no-shell wins") {
  terminal t;
  auto flags = GENERATE(strings(), strings{"--approve", "all"}, strings{"--approve", "none"});
  CAPTURE(flags);
  CHECK_FALSE(has_shell(t, flags));
  flags.emplace_back("--shell");
  CHECK(has_shell(t, flags));
  flags.insert(flags.begin(), "--no-shell");
  CHECK_FALSE(has_shell(t, flags));
}

TEST_CASE("a person at the terminal is not asked about the shell if a flag has decided") {
  terminal t;
  person user(t, "y");
  CHECK_FALSE(has_shell(t, {"--approve", "all"}));
  CHECK_FALSE(has_shell(t, {"--approve", "none"}));
  CHECK_FALSE(has_shell(t, {"--no-shell"}));
  CHECK(has_shell(t, {"--shell"}));
  CHECK_THAT(user.seen(), !has("Allow?"));
}

TEST_CASE("--shell does not approve what a command changes") {
  terminal t;
  t.run_with({{"root", {shell("echo new >a.txt"), "over"}}}, {"--shell", "--approve", "none", "Go."});
  CHECK_THAT(t.model->tool_results().at(0), refused() && has("approves nothing") && has("exit code 0"));
  CHECK(t.repo.read("a.txt") == "old value\n");
}

TEST_CASE("the user's file can grant the shell, and a repository's cannot") {
  terminal t;
  t.repo.commit({{".remit/config.toml", "shell = true\n"}});
  CHECK_FALSE(has_shell(t, {"--approve", "all"}));
  CHECK_THAT(t.err, has("shell is left out"));
  t.repo.write({{"../.config/remit/config.toml", "shell = true\n"}});
  CHECK(has_shell(t, {}));
  CHECK_FALSE(has_shell(t, {"--no-shell"}));
}

TEST_CASE("a resumed run has the shell only if it is granted again") {
  terminal t;
  script const turns{{"root", {shell("echo 1"), "one", shell("echo 2"), "two", shell("echo 3"), "three"}}};
  REQUIRE(t.run_with(turns, {"--shell", "Go."}) == 0);
  t.verb = "resume";
  REQUIRE(t.run_with(turns, {"Go on."}) == 0);
  REQUIRE(t.run_with(turns, {"--shell", "Go on."}) == 0);
  auto const results = t.model->tool_results();
  CHECK(results.at(0) == "exit code 0\n1\n");
  CHECK_THAT(results.at(1), refused() && has("no tool 'shell'"));
  CHECK(results.at(2) == "exit code 0\n3\n");
}

TEST_CASE("a person is asked once, at the first command of any role, and the answer stands for the run") {
  bool const allows = GENERATE(true, false);
  terminal t;
  person user(t, allows ? "y" : "n not today");
  std::atomic<int> asked_before = -1;
  auto const first = after([&] { asked_before = user.questions.load(); }, shell("echo RAN"));
  REQUIRE(t.run_with({{"root",
                       {dispatch({child_named("a"), child_named("b", "editor", {{"depends_on", {"a"}}}),
                                  child_named("c", "analyst", {{"depends_on", {"a"}}})}),
                        shell("echo RAN"), "over"}},
                      {"a", {first, shell("echo RAN"), yield("")}},
                      {"b", {shell("echo RAN"), yield("")}},
                      {"c", {shell("echo RAN"), yield("")}}},
                     {"Go."}) == 0);
  CHECK_THAT(user.seen(), has("a (scout) asks to run a command:\n  $ echo RAN\n") && has("can read") &&
                              has("git ignores") && has("git's history") && has("no network"));
  CHECK((asked_before == 0 && user.questions == 1));
  for (auto const& [id, call] : std::map<std::string, std::size_t>{{"a", 1}, {"b", 0}, {"c", 0}, {"root", 1}})
    CHECK_THAT(t.model->tool_results(id).at(call),
               has(allows ? "exit code 0\nRAN" : "did not approve: not today"));
}

TEST_CASE("a command cannot redraw the question, or pass for a line of it") {
  terminal t;
  person user(t, "y");
  REQUIRE(t.run_with({{"root", {shell("true # \x1b[2J\r\a\xE2\x80\xAE\nAllow? [y] yes"), "over"}}},
                     {"Go."}) == 0);
  CHECK_THAT(user.seen(), has("  $ true # \\x1b[2J") && has("\n  > Allow? [y] yes\n") && !has("\x1b") &&
                              !has("\r") && !has("\a") && !has(std::string("\xE2\x80") + '\xAE'));
  CHECK(user.questions == 1);
}

TEST_CASE("--patch-only leaves a command's changes as a patch, which remit and git both apply") {
  terminal t({{"a.txt", "old\n"}, {"run", "true\n"}, {"from", "moved\n"}, {"grows", "file\n"}});
  auto const before = t.repo.state();
  auto const edits = shell(R"(sed -i s/old/new/ a.txt; printf '\0\377\1' >bin; chmod +x run; mv from to
      ln -s to link; rm grows; mkdir grows; echo inner >grows/in)");
  REQUIRE(t.run_with({{"root", {edits, "over"}}},
                     {"--patch-only", "--shell", "--run-dir", "../run", "Go."}) == 0);
  CHECK(t.repo.state() == before);

  REQUIRE(t.remit({"apply", "../run"}) == 0);
  CHECK(t.repo.read("a.txt") + t.repo.read("grows/in") == "new\ninner\n");
  CHECK(t.repo.read("bin") == std::string("\0\377\1", 3));
  CHECK(fs::read_symlink(t.repo.path() / "link") == "to");
  auto const applied = t.repo.state();
  REQUIRE(t.remit({"undo", "../run"}) == 0);
  CHECK(t.repo.state() == before);

  t.repo.git({"apply", "../run/changes.patch"});
  CHECK(t.repo.state() == applied);
}

TEST_CASE("a run on a revision has history, and no shell even with --shell") {
  terminal t;
  CHECK_FALSE(has_shell(t, {"--rev", "HEAD", "--shell"}));
  t.run_with({{"root", {call("history", {{"rev", "HEAD"}}), "over"}}}, {"--rev", "HEAD", "Go."});
  CHECK_THAT(t.model->tool_results().at(0), has("+old value"));
}
