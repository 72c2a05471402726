#include "support/world.hpp"

#include <remit/transaction/detail/publication.hpp>

#include <csignal>
#include <set>

#include <sys/wait.h>

namespace {

file_content bytes(std::string text) { return {std::make_shared<std::string const>(std::move(text))}; }

struct crash_site : world {
  crash_site() : world{{"a", "1"}, {"gone", "1"}, {"p", "1"}, {"q/in", "1"}, {"z", "1"}} {}

  [[nodiscard]] fs::path state() const { return state_folder(repo.path()); }

  void publish(std::function<void()> const& checkpoint) const {
    detail::publication(top, state(),
                        {"run",
                         "token",
                         {{"a", bytes("1"), bytes("2")},
                          {"gone", bytes("1"), {}},
                          {"p", bytes("1"), {}},
                          {"q/in", bytes("1"), {}},
                          {"new/c", {}, bytes("2")},
                          {"p/in", {}, bytes("2")},
                          {"q", {}, bytes("2")},
                          {"z", bytes("1"), bytes("2")}},
                         {"new", "p"}},
                        checkpoint)
        .run();
  }

  /// Runs `action` in a process that is killed at checkpoint `step`. Returns false if it ends sooner.
  static bool killed_at(int step, std::function<void(std::function<void()> const&)> const& action) {
    auto const id = ::fork();
    if (id == 0) {
      action([&] {
        if (step-- == 0) std::ignore = ::raise(SIGKILL);
      });
      ::_exit(0);
    }
    int status = 0;
    ::waitpid(id, &status, 0);
    return WIFSIGNALED(status);
  }

  /// Returns every file and folder outside `.git`, after the next run has started.
  std::string after_recovery() {
    play({});
    std::string text;
    for (auto const& [name, mode_and_bytes] : repo.state())
      if (!name.starts_with(".git")) text += name + '=' + mode_and_bytes.back() + ' ';
    return text;
  }

  detail::descriptor top = detail::open_top(repo.path());
};

std::string const nothing = "a=1 gone=1 p=1 q=/ q/in=1 z=1 ";
std::string const all = "a=2 new=/ new/c=2 p=/ p/in=2 q=2 z=2 ";

} // namespace

TEST_CASE(
    "after a kill at any point of a publication or of its recovery, the next run finds all or nothing") {
  std::set<std::string> outcomes;
  for (int step = 0;; ++step) {
    crash_site w;
    if (!crash_site::killed_at(step, [&](auto const& checkpoint) { w.publish(checkpoint); })) break;
    for (int again = 0; crash_site::killed_at(again, [&](auto const& checkpoint) {
           detail::publication::recover(w.top, w.state(), checkpoint);
         });)
      ++again;
    auto const found = w.after_recovery();
    CAPTURE(step);
    REQUIRE((found == nothing || found == all));
    outcomes.insert(found);
    undo({w.repo.path(), w.state()}, "run");
    REQUIRE(w.after_recovery() == nothing);
  }
  CHECK(outcomes.size() == 2);
}

TEST_CASE("a recovery is reported") {
  crash_site w;
  crash_site::killed_at(3, [&](auto const& checkpoint) { w.publish(checkpoint); });
  json told;
  w.options.listeners = {[&](event const& happened) {
    if (happened.type == "recovered") told = happened.data;
  }};
  w.after_recovery();
  CHECK((told["of"] == "run" && told["finished"] == false && told["files"].size() == 8));
}

TEST_CASE("recovery keeps an edit that the user made after the crash") {
  bool const first = GENERATE(false, true);
  for (int step = 0;; ++step) {
    crash_site w;
    if (!crash_site::killed_at(step, [&](auto const& checkpoint) { w.publish(checkpoint); })) break;
    w.repo.write({{first ? "a" : "z", "U"}});
    auto const found = w.after_recovery();
    CAPTURE(step, found);
    REQUIRE(
        (first ? found == "a=U gone=1 p=1 q=/ q/in=1 z=1 " || found == "a=U new=/ new/c=2 p=/ p/in=2 q=2 z=2 "
               : found == "a=1 gone=1 p=1 q=/ q/in=1 z=U " ||
                     found == "a=2 new=/ new/c=2 p=/ p/in=2 q=2 z=U "));
  }
}

TEST_CASE("recovery does not depend on the staged files, and does not undo the user's own tidying") {
  auto const tidy = GENERATE(strings{"clean", "-fd"}, strings{"checkout", "."});
  for (int step = 0;; ++step) {
    crash_site w;
    crash_site::killed_at(step, [&](auto const& checkpoint) { w.publish(checkpoint); });
    if (fs::exists(w.state() / "finish")) break;
    w.repo.git(tidy);
    CAPTURE(step, tidy);
    REQUIRE(w.after_recovery() == nothing);
  }
}

TEST_CASE("a disk that fills at any point leaves the files as the caller was told") {
  for (int step = 0, left = -1; left < 0; ++step) {
    crash_site w;
    left = step;
    bool published = true;
    try {
      w.publish([&] {
        if (left-- == 0) throw error("no space left");
      });
    } catch (error const&) {
      published = false;
    }
    CAPTURE(step);
    REQUIRE(w.after_recovery() == (published ? all : nothing));
  }
}

TEST_CASE("undo reverses a whole run, and refuses, naming the files, to lose a later edit") {
  world w({{"a.txt", "old value\n"}, {"b", "b\n"}});
  fs::create_symlink("b", w.repo.path() / "link");
  fs::permissions(w.repo.path() / "b", static_cast<fs::perms>(0600));
  auto const before = w.repo.state();
  bool const meddles = GENERATE(false, true);
  auto const meddle = [&] {
    if (meddles) w.repo.write({{"a.txt", "new value\nmine\n"}});
  };
  w.play({replace_text("a.txt", "old", "new"), after(meddle, replace_text("a.txt", "value", "worth")),
          together({delete_file("link"), delete_file("b"), write_file("d/e/f", "")})});
  auto const published = w.repo.state();
  auto const reverse = [&] {
    return undo({w.repo.path(), state_folder(w.repo.path())}, w.result.agents.at(0).agent.run_id);
  };
  if (meddles) {
    CHECK_THROWS_WITH(reverse(), has("lost in: a.txt"));
    CHECK(w.repo.state() == published);
  } else {
    CHECK(reverse() == strings{"a.txt", "b", "d/e/f", "link"});
    CHECK(w.repo.state() == before);
    CHECK(reverse().empty());
    w.options.determinism.run_id = w.result.agents.at(0).agent.run_id;
    w.ask(delete_file("b"));
    CHECK(reverse() == strings{"b"});
  }
}
