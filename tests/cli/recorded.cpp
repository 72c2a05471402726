// These tests cover which checkout apply, undo and resume act on, and what happens to their output.

#include "terminal.hpp"

#include <remit/transaction/state_folder.hpp>

namespace {

/// This fixture has a run, in `../run`, whose checkout is `../first`.
struct recorded_run : terminal {
  explicit recorded_run(std::string const& option) {
    for (auto const* const name : {"../first", "../clone"}) repo.git({"clone", "--quiet", ".", name});
    REQUIRE(run_with(turns, {"--repo", "../first", "--run-dir", "../run", option, "Go."}) == 0);
  }

  void rename(char const* from, char const* to) const { fs::rename(repo.beside(from), repo.beside(to)); }

  script turns{
      {"root", {replace_text("a.txt", "old", "new"), "over", write_file("b.txt", "more\n"), "again"}}};
};

} // namespace

TEST_CASE("apply and undo change the checkout that --repo names") {
  recorded_run t("--patch-only");
  REQUIRE(t.remit({"apply", "../run", "--repo", "../clone"}) == 0);
  CHECK(t.repo.read("../first/a.txt") + t.repo.read("../clone/a.txt") == "old value\nnew value\n");
  REQUIRE(t.remit({"apply", "../run"}) == 0);
  REQUIRE(t.remit({"undo", "../run", "--repo", "../clone"}) == 0);
  CHECK(t.repo.read("../first/a.txt") + t.repo.read("../clone/a.txt") == "new value\nold value\n");

  CHECK(t.remit({"undo", "../run", "--repo", "../clone"}) == 1);
  CHECK_THAT(t.err, has("published in " + fs::canonical(t.repo.beside("first")).string()));
  CHECK(t.repo.read("../first/a.txt") == "new value\n");
}

TEST_CASE("a patch is applied to a checkout that was renamed") {
  recorded_run t("--patch-only");
  t.rename("first", "second");
  CHECK(t.remit({"apply", "../run"}) == 1);
  CHECK_THAT(t.err, has("is gone") && has("--repo"));
  REQUIRE(t.remit({"apply", "../run", "--repo", "../second"}) == 0);
  CHECK(t.repo.read("../second/a.txt") == "new value\n");
  REQUIRE(t.remit({"undo", "../run"}) == 0);
  CHECK(t.repo.read("../second/a.txt") == "old value\n");
}

TEST_CASE("a run goes on in a renamed checkout, and all of it is undone after another rename") {
  recorded_run t("--approve=all");
  t.rename("first", "second");
  t.verb = "resume";
  CHECK(t.run_with(t.turns, {"../run", "More."}) == 2);
  CHECK_THAT(t.err, has("is gone") && has("--repo"));
  t.folder = t.repo.beside("second");
  REQUIRE(t.run_with(t.turns, {"../run", "More.", "--repo", ".", "--approve", "all"}) == 0);
  CHECK(t.repo.read("../second/b.txt") == "more\n");

  std::string const last = GENERATE("first", "third");
  t.rename("second", last.c_str());
  t.folder = t.repo.beside(last);
  REQUIRE(t.remit({"undo", "../run", "--repo", "."}) == 0);
  CHECK(t.repo.read(t.folder / "a.txt") == "old value\n");
  CHECK_FALSE(fs::exists(t.folder / "b.txt"));
}

TEST_CASE("naming the wrong checkout after a rename loses nothing") {
  recorded_run t("--approve=all");
  t.rename("first", "second");
  t.repo.write({{"../clone/a.txt", "other work\n"}});
  CHECK(t.remit({"undo", "../run", "--repo", "../clone"}) == 1);
  REQUIRE(t.remit({"undo", "../run", "--repo", "../second"}) == 0);
  CHECK(t.repo.read("../second/a.txt") + t.repo.read("../clone/a.txt") == "old value\nother work\n");
}

TEST_CASE("a publication that was interrupted follows its checkout's rename") {
  recorded_run t("--approve=all");
  auto const state = state_folder(fs::canonical(t.repo.beside("first")), t.repo.beside(".local/state"));
  // This is the journal as it is just before a publication's last step.
  fs::rename(fs::directory_iterator(state / "published")->path() / "0", state / "finish");
  t.rename("first", "second");
  REQUIRE(t.remit({"undo", "../run", "--repo", "../second"}) == 0);
  CHECK(t.repo.read("../second/a.txt") == "old value\n");
}

TEST_CASE("a result that cannot be written is a failure, and lands in no other file") {
  recorded_run t("--patch-only");
  t.redirections = GENERATE(">/dev/full", ">&-", "<&- >&-");
  for (auto const& words : std::vector<strings>{{"trace", "../run"},
                                                {"apply", "../run"},
                                                {"undo", "../run"},
                                                {"runs", "--json"},
                                                {"policies"},
                                                {"--version"}}) {
    CAPTURE(words);
    CHECK(t.remit(words) == 1);
    CHECK_THAT(t.err, has("could not be written"));
  }
  CHECK(t.run_with({{"root", {"over"}}}, {"--json", "--run-dir", "../other", "Go."}) == 1);
  CHECK_THAT(t.err, has("could not be written"));
  CHECK_THAT(t.repo.read("../other/events.jsonl"), !has("run_dir"));
}
