// These tests cover the kinds of checkout that people have. In each, agents see the disk, a snapshot stays
// fixed, and an edit is published.

#include "support/world.hpp"

#include <unistd.h>

namespace {

file_map const sample{{"src/a.txt", "old value\n"}, {"docs/b.txt", "words\n"}};

/// Checks that agents can read and edit `file`. `checkout` is relative to the scratch repository, and `clean`
/// says that git would report no change.
void check_usable(world& w, std::string const& checkout = ".", std::string const& file = "src/a.txt",
                  bool clean = true) {
  w.options.repository = w.repo.path() / checkout;
  auto const path = checkout + '/' + file;
  auto const original = w.repo.read(path);
  auto const before = w.repo.state();
  if (clean) CHECK(w.ask(call("diff")) == "no differences");
  CHECK(w.ask(search_for("old val", {{"glob", file}})) == file + ":1:old value\n");
  CHECK(w.repo.state() == before);

  auto const overwrite = [&] { w.repo.write({{path, "new bytes\n"}}); };
  CHECK(w.play_child({after(overwrite, read_file(file))}).at(0) == "1\told value\n");

  w.repo.write({{path, original}});
  CHECK_THAT(w.ask(replace_text(file, "old", "new")), !refused());
  CHECK(w.repo.read(path) == "new" + original.substr(3));
  if (clean) CHECK_THAT(w.ask(call("diff")), has(file) && !has("docs/b.txt"));
}

} // namespace

TEST_CASE("a checkout with no commit yet can be read and edited") {
  world w({});
  w.repo.write(sample);
  CHECK_THAT(w.ask(call("diff")), has("+old value"));
  check_usable(w, ".", "src/a.txt", false);
}

TEST_CASE("a checkout in an unusual state can be read and edited") {
  world w(sample);
  SECTION("plain") {}
  SECTION("detached") { w.repo.git({"checkout", "--detach"}); }
  SECTION("packed") { w.repo.git({"gc"}); }
  SECTION("stale index.lock") { w.repo.write({{".git/index.lock", ""}}); }
  SECTION("split index") { w.repo.git({"update-index", "--split-index"}); }
  SECTION("index version 4") { w.repo.git({"update-index", "--index-version", "4"}); }
  SECTION("no index") { fs::remove(w.repo.path() / ".git/index"); }
  SECTION("assumed unchanged") { w.repo.git({"update-index", "--assume-unchanged", "src/a.txt"}); }
  SECTION("an extension that changes nothing for a reader") {
    w.repo.git({"config", "core.repositoryFormatVersion", "1"});
    w.repo.git({"config", "extensions.worktreeConfig", "true"});
  }
  SECTION("modes that git is told to disregard") {
    w.repo.git({"config", "core.fileMode", "false"});
    fs::permissions(w.repo.path() / "docs/b.txt", fs::perms::owner_exec, fs::perm_options::add);
  }
  check_usable(w);
}

TEST_CASE("a clone or a linked worktree can be read and edited") {
  world w(sample);
  w.repo.commit({{"more", "history\n"}});
  auto const url = "file://" + w.repo.path().string();
  SECTION("linked worktree") { w.repo.git({"worktree", "add", "../other"}); }
  SECTION("shallow") { w.repo.git({"clone", "--depth=1", url, "../other"}); }
  SECTION("shared objects") { w.repo.git({"clone", "--shared", ".", "../other"}); }
  SECTION("partial and sparse") {
    w.repo.git({"config", "uploadpack.allowFilter", "true"});
    w.repo.git({"clone", "--filter=blob:none", "--sparse", url, "../other"});
    w.repo.git({"-C", "../other", "sparse-checkout", "set", "src"});
  }
  check_usable(w, "../other");
}

TEST_CASE("a file that a sparse checkout leaves out does not count as deleted, and cannot be overwritten") {
  world w(sample);
  w.repo.git({"sparse-checkout", "set", GENERATE("--sparse-index", "--no-sparse-index", "--no-cone"), "src"});
  CHECK(w.ask(call("list_files")) == "src/a.txt\n");
  CHECK_THAT(w.ask(write_file("docs/b.txt", "x")), refused() && has("sparse"));
  check_usable(w);
  fs::remove(w.repo.path() / "src/a.txt");
  CHECK_THAT(w.ask(call("diff")), has("deleted file") && !has("docs/b.txt"));
}

TEST_CASE("a submodule's files are seen, under its own ignore rules") {
  scratch_repository const inner(
      {{"lib.txt", "old value\n"}, {".gitignore", "*.tmp\n"}, {"kept.log", "x\n"}});
  world w({{".gitignore", "*.log\n"}});
  w.repo.git({"submodule", "add", inner.path(), "vendor/lib"});
  w.repo.commit();
  w.repo.write({{"vendor/lib/x.tmp", "hidden\n"}});
  CHECK(w.ask(call("list_files", {{"path", "vendor"}})) ==
        "vendor/lib/.gitignore\nvendor/lib/kept.log\nvendor/lib/lib.txt\n");
  CHECK_THAT(w.ask(read_file("vendor/lib/.git")), refused());
  check_usable(w, ".", "vendor/lib/lib.txt");

  w.repo.git({"submodule", "deinit", "--force", "--all"});
  CHECK(w.ask(call("diff")) == "no differences");
  w.options.revision = "HEAD";
  w.options.base = "HEAD~1";
  CHECK_THAT(w.ask(call("diff")), has("+Subproject commit "));
}

TEST_CASE("files that git converts are seen as they are on disk") {
  world w({{"docs/b.txt", "words\n"}});
  SECTION("autocrlf") { w.repo.git({"config", "core.autocrlf", "true"}); }
  SECTION("eol attribute") { w.repo.write({{".gitattributes", "a.txt text eol=crlf\n"}}); }
  w.repo.commit({{"src/a.txt", "old value\r\n"}});
  check_usable(w);
  CHECK_THAT(w.ask(call("diff")), has("-old value\n+new value\n"));
}

TEST_CASE("files behind a filter are seen as they are on disk, and the filter is never run") {
  world w({{".gitattributes", "a.txt filter=store\n"}});
  w.repo.git({"config", "filter.store.clean", GENERATE("cat >/dev/null; echo pointer", "tr a-z n-za-m")});
  w.repo.commit(sample);
  w.repo.git({"config", "filter.store.clean", "touch ran"});
  w.repo.git({"config", "filter.store.smudge", "touch ran"});
  check_usable(w, ".", "src/a.txt", false);
  CHECK(w.ask(call("diff")) ==
        "src/a.txt: may have changed; git stores it through a filter, so it cannot be compared\n");
  CHECK_FALSE(fs::exists(w.repo.path() / "ran"));
}

TEST_CASE("a checkout in the middle of a merge can be read and edited") {
  world w(sample);
  w.repo.git({"checkout", "-b", "other"});
  w.repo.commit({{"docs/b.txt", "theirs\n"}});
  w.repo.git({"checkout", "main"});
  w.repo.commit({{"docs/b.txt", "ours\n"}});
  CHECK_THROWS(w.repo.git({"merge", "other"}));
  CHECK_THAT(w.play_child({read_file("docs/b.txt")}).at(0), has("<<<<<<<") && has("theirs"));
}

TEST_CASE("a name with any bytes in it can be listed, read and edited") {
  std::string const name =
      GENERATE("caf\xE9", "line\nbreak", "\"quoted\"", "back\\slash", "-rf", "é *?[x]", "\x1b[2J", " ");
  world w({{name, "old value\n"}});
  auto const listed = lines_in(w.ask(call("list_files")));
  REQUIRE(listed.size() == 1);
  CHECK(w.ask(search_for("old")) == listed[0] + ":1:old value\n");
  CHECK_THAT(w.ask(replace_text(listed[0], "old", "new")), !refused());
  CHECK(w.result.changed_files == listed);
  CHECK(w.repo.read(name) == "new value\n");
  w.repo.write({{"../patch", w.ask(call("diff"))}});
  w.repo.git({"apply", "--reverse", "../patch"});
  CHECK(w.repo.read(name) == "old value\n");
}

TEST_CASE("a run may start in any folder of the repository") {
  world w(sample);
  w.options.repository = w.repo.path() / "docs";
  CHECK(w.ask(read_file("src/a.txt")) == "1\told value\n");
  CHECK(repository_root(w.options.repository) == w.repo.path());
}

TEST_CASE("a failure of git has the kind repository, and a wrong path has the kind invalid") {
  world const w;
  auto const kind_of = [](auto action) {
    try {
      action();
    } catch (error const& failure) {
      return failure.kind();
    }
    return error_kind::other;
  };
  CHECK(kind_of([&] { detail::repository const files({.place = w.repo.path(), .revision = "nowhere"}); }) ==
        error_kind::repository);
  CHECK(kind_of([&] { repository_root(w.repo.beside("nowhere")); }) == error_kind::invalid);
  fs::remove_all(w.repo.path() / ".git");
  CHECK(kind_of([&] { repository_root(w.repo.path()); }) == error_kind::repository);
}

TEST_CASE("a repository that cannot be opened gets a message that names the cause") {
  world w;
  auto const failure = [&] {
    CHECK(w.run({}).status == agent_status::failed);
    return w.result.error;
  };
  SECTION("SHA-256") {
    w.repo.git({"init", "--object-format=sha256", "../other"});
    w.options.repository = w.repo.beside("other");
    CHECK_THAT(failure(), has("sha256"));
  }
  SECTION("reftable") {
    w.repo.write(
        {{".git/config", "[core]\nrepositoryformatversion = 1\n[extensions]\nrefstorage = reftable\n"}});
    CHECK_THAT(failure(), has("reftable"));
  }
  SECTION("no repository") {
    fs::remove_all(w.repo.path() / ".git");
    CHECK_THAT(failure(), has("not in a git repository"));
  }
  SECTION("another user's, which only root can arrange") {
    if (::chown(w.repo.path().c_str(), 12345, 12345) == 0) CHECK_THAT(failure(), has("safe.directory"));
  }
  SECTION("no folder") {
    w.options.repository = w.repo.beside("nowhere");
    CHECK_THAT(failure(), has("is not a folder"));
  }
}
