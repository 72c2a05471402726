#include "support/world.hpp"

#include <remit/workspace/detail/files/watcher.hpp>

#include <fstream>

#include <sys/mman.h>

namespace {

/// Holds a repository that watches its checkout, and what that last returned.
struct watched_checkout {
  explicit watched_checkout(fs::path const& place, std::size_t folders = 1000)
      : files({.place = place, .watched_folders = folders}) {
    look();
    look();
  }

  /// Returns which of the two pointers are new.
  std::string look() {
    auto const old_table = std::exchange(table, files.snapshot());
    auto const old_rest = std::exchange(rest, files.unlisted(table));
    return detail::cat(table != old_table ? "snapshot" : "", rest != old_rest ? "+unlisted" : "");
  }

  std::string read(std::string const& path) {
    look();
    auto const file = table->file_at(path);
    return file ? *files.read(*file) : "(not listed)";
  }

  detail::repository files;
  detail::snapshot_ptr table;
  std::shared_ptr<detail::unlisted_files const> rest;
};

strings snapshot_lines(detail::repository const& files, detail::file_table const& table) {
  auto lines = table.hidden;
  for (auto const& file : table.files)
    lines.push_back(detail::cat(file->path, " mode ", file->permissions().value_or(0),
                                file->id ? " stored" : "", file->filtered ? " filtered: " : ": ",
                                *files.read(*file)));
  return lines;
}

void require_same_as_fresh(watched_checkout& watched) {
  watched.look();
  detail::repository fresh(
      {.place = watched.files.root(), .watched_folders = 0, .run_began = watched.files.mark()});
  auto const table = fresh.snapshot();
  REQUIRE(snapshot_lines(watched.files, *watched.table) == snapshot_lines(fresh, *table));
  REQUIRE(*watched.rest == *fresh.unlisted(table));
  REQUIRE(watched.look().empty());
}

/// Makes one change. A change that is impossible, such as a file below a file, does nothing.
void change_at_random(scratch_repository const& repo, dice& roll) {
  auto const folder = [&] { return repo.path() / roll.text({"a/", "b/", "out/", "./"}, 2); };
  auto const file = [&] { return folder() / roll.pick({"x", "y.o", "a", ".env", ".npmrc"}); };
  auto const anything = [&] { return roll.below(2) == 0 ? file() : folder() / roll.pick({"a", "b", "out"}); };
  std::error_code ignored;
  auto const write = [&](fs::path const& path, strings const& lines) {
    fs::create_directories(path.parent_path(), ignored);
    std::ofstream(path) << roll.text(lines, 2);
  };
  strings const patterns{"out/\n", "*.o\n", "!y.o\n", "x\n", "/b\n", "*\n", "#\n"};
  auto const path = anything();
  switch (roll.below(14)) {
  case 0: fs::remove_all(path, ignored); break;
  case 1: fs::rename(path, anything(), ignored); break;
  case 2: fs::rename(path, repo.beside("away"), ignored); break;
  case 3: fs::rename(repo.beside("away"), path, ignored); break;
  case 4: fs::permissions(file(), fs::perms::owner_all, ignored); break;
  case 5: fs::create_symlink("missing/target", file(), ignored); break;
  case 6: write(folder() / ".gitignore", patterns); break;
  case 7: write(repo.path() / ".git/info/exclude", patterns); break;
  case 8: write(folder() / ".gitattributes", {"x filter=f\n", "#\n"}); break;
  case 9: repo.git({"add", roll.pick({"--all", "--force"}), "."}); break;
  case 10: repo.git({"read-tree", "--empty"}); break;
  default: write(file(), {"one\n", "two\n", "_authToken=q7Rk2Lm9\n"});
  }
}

strings secrets_in(detail::unlisted_files const& rest) {
  return detail::map_to_vector(
      rest.secrets, [](auto const& each) { return each.path + (each.is_committed ? " committed" : ""); });
}

} // namespace

TEST_CASE("after random changes, a watched checkout is described as a fresh scan describes it") {
  auto const seed = GENERATE(0U, 1U, 2U, 3U, 4U, 5U);
  scratch_repository const repo({{"a/x", "one\n"}, {"b/a/x", "two\n"}, {".gitignore", "out/\n"}});
  // The last seeds run out of watches, at once or on the way.
  watched_checkout watched(repo.path(), std::array<std::size_t, 6>{1000, 1000, 1000, 1000, 16, 0}.at(seed));
  dice roll(seed);
  for (int step = 0; step < 120; ++step) {
    CAPTURE(seed, step);
    for (auto count = 1 + roll.below(3); count > 0; --count) change_at_random(repo, roll);
    require_same_as_fresh(watched);
  }
}

TEST_CASE("each pointer is new only when what it describes has changed") {
  scratch_repository const repo({{"a", "1"}, {".gitignore", "out/\n"}});
  repo.write({{"dirty", "1"}, {"out/built", "1"}});
  watched_checkout watched(repo.path(), GENERATE(0U, 1000U));
  CHECK(watched.look().empty());
  repo.write({{"a", "2"}});
  CHECK(watched.look() == "snapshot");
  repo.write({{"out/built", "22"}, {"out/more/built", "1"}});
  CHECK(watched.look() == "+unlisted");
  repo.git({"checkout", "-b", "other"});
  CHECK(watched.look().empty());
  auto const digest = watched.rest->digest;
  repo.git({"config", "core.eol", "lf"});
  CHECK(watched.look() == "+unlisted");
  CHECK(watched.rest->digest == digest);
  watched.files.keep_ignoring(strings{"dirty"});
  CHECK(watched.read("dirty") == "(not listed)");
}

TEST_CASE("in a linked worktree, a change of HEAD, the index, a ref or the config gives a new description") {
  scratch_repository const repo({{"a", "1"}});
  auto const linked = repo.beside("linked").string();
  repo.git({"worktree", "add", linked});
  watched_checkout watched(linked);
  for (auto const* const command : {"branch deep/er", "checkout --detach", "rm --cached a", "config a.b c"}) {
    auto arguments = lines_in(command, ' ');
    arguments.insert(arguments.begin(), {"-C", linked});
    repo.git(arguments);
    CHECK_THAT(watched.look(), has("+unlisted"));
    CHECK(watched.look().empty());
  }
}

TEST_CASE("a repository that appears inside a watched checkout brings its own rules and index") {
  scratch_repository const repo({{"a", "1"}});
  repo.write({{"inner/x", "1"}});
  watched_checkout watched(repo.path());
  repo.git({"-C", "inner", "init"});
  CHECK(watched.read("inner/x") == "1");
  repo.write({{"inner/.git/info/exclude", "x\n"}});
  CHECK(watched.read("inner/x") == "(not listed)");
  repo.git({"-C", "inner", "add", "--force", "x"});
  CHECK(watched.read("inner/x") == "1");
}

TEST_CASE("a change to the user's excludes file shows in a watched checkout") {
  scratch_repository const repo({{"a", "1"}});
  repo.git({"config", "core.excludesFile", repo.beside("ignore")});
  repo.write({{"deep/x", "1"}});
  watched_checkout watched(repo.path());
  repo.write({{"../ignore", "x\n"}});
  CHECK(watched.read("deep/x") == "(not listed)");
}

TEST_CASE("a write shows although inotify's queue overflowed before it") {
  scratch_repository const repo({{"busy/a", ""}, {"busy/b", ""}, {"quiet/x", "1"}, {".gitignore", "out/\n"}});
  repo.write({{"out/x.o", "1"}});
  watched_checkout watched(repo.path());
  std::size_t room = 0;
  std::ifstream("/proc/sys/fs/inotify/max_queued_events") >> room;
  std::ofstream first(repo.path() / "busy/a");
  std::ofstream second(repo.path() / "busy/b");
  for (std::size_t at = 0; at <= room; ++at) (at % 2 == 0 ? first : second) << 'x' << std::flush;
  repo.write({{"quiet/x", "2"}, {"out/.env", "A=1"}});
  CHECK(watched.read("quiet/x") == "2");
  CHECK(secrets_in(*watched.rest) == strings{"out/.env"});
}

TEST_CASE("a folder is not watched on a file system that changes without events") {
  detail::watcher changes(10);
  changes.start();
  CHECK(changes.add(detail::open_inner(AT_FDCWD, "/proc")) == nullptr);
}

TEST_CASE("a write through another hard link shows in a watched checkout") {
  scratch_repository const repo({{"a/old", "1"}, {"b/new", "1"}, {"c/other", "1"}});
  fs::create_hard_link(repo.path() / "a/old", repo.beside("outside"));
  watched_checkout watched(repo.path());
  std::ofstream(repo.beside("outside")) << "2";
  CHECK(watched.read("a/old") == "2");
  fs::create_hard_link(repo.path() / "b/new", repo.path() / "c/link");
  std::ofstream(repo.path() / "c/link") << "2";
  CHECK(watched.read("b/new") == "2");
}

TEST_CASE("a write through a mapping shows once the file is closed, or at once if it was resized") {
  scratch_repository const repo({{"mapped", "1"}});
  watched_checkout watched(repo.path());
  detail::descriptor file(::open((repo.path() / "mapped").c_str(), O_RDWR | O_CLOEXEC));
  bool const is_resized = GENERATE(false, true);
  if (is_resized) REQUIRE(::ftruncate(file.get(), 1) == 0);
  auto* const byte = static_cast<char*>(::mmap(nullptr, 1, PROT_WRITE, MAP_SHARED, file.get(), 0));
  for (char const next : {'2', '3'}) {
    *byte = next;
    if (auto const seen = watched.read("mapped"); is_resized) CHECK(seen == std::string(1, next));
  }
  ::munmap(byte, 1);
  file = {};
  CHECK(watched.read("mapped") == "3");
}

TEST_CASE("a checkout that has been moved or replaced is an error") {
  scratch_repository const repo({{"a", "1"}});
  watched_checkout watched(repo.path());
  fs::rename(repo.path(), repo.beside("moved"));
  if (GENERATE(false, true)) fs::copy(repo.beside("moved"), repo.path(), fs::copy_options::recursive);
  CHECK_THROWS_WITH(watched.files.snapshot(), has("has been moved or replaced"));
  CHECK_THROWS_WITH(watched.files.unlisted(watched.table), has("has been moved or replaced"));
}

TEST_CASE("a secret counts as committed only while the index has its very bytes") {
  scratch_repository const repo({{"fixture/.env", "A=1"}});
  repo.write({{".env", "A=1"}});
  watched_checkout watched(repo.path());
  CHECK(secrets_in(*watched.rest) == strings{".env", "fixture/.env committed"});
  repo.write({{"fixture/.env", "A=2"}});
  repo.git({"add", ".env"});
  watched.look();
  CHECK(secrets_in(*watched.rest) == strings{".env committed", "fixture/.env"});
}

TEST_CASE("only the user's own ignored links that lead out of the checkout are listed") {
  scratch_repository const repo({{".gitignore", "env/\n"}});
  repo.write({{"env/file.txt", ""}, {"env/clone/.git/HEAD", ""}});
  auto const link = [&](fs::path const& target, char const* name) {
    fs::create_symlink(target, repo.path() / "env" / name);
  };
  link("/bin/sh", "tracked");
  repo.git({"add", "--force", "env/tracked"});
  link("/bin/sh", "absolute");
  link("../../beside", "relative");
  link("absolute", "indirect");
  link("file.txt", "inside");
  link(repo.path() / "env/file.txt", "inside_absolute");
  link("loop", "loop");
  link("/bin/sh", "clone/nested");
  link("tracked", "through_tracked");
  link("late", "through_late");
  watched_checkout watched(repo.path());
  link("/bin/sh", "late");
  watched.look();
  auto const env = watched.files.root() / "env";
  CHECK(watched.rest->links == std::vector{env / "absolute", env / "indirect", env / "relative"});
}

TEST_CASE("a program or a bundle of certificates among the ignored files is no secret") {
  auto const token = "AKIA" + std::string("Q7RK2LM9ZP4TW8NB");
  auto const certificate = "-----BEGIN CERTIFICATE-----\nMIIB+" + token + "/x\n-----END CERTIFICATE-----\n";
  auto const key = "-----BEGIN PRIVATE " + ("KEY-----\n" + repeated("aB3", 20));
  scratch_repository const repo({{".gitignore", "deps/\n"}});
  repo.write({{"deps/bundle.pem", "# Label: x\n" + certificate},
              {"deps/both.pem", certificate + key},
              {"deps/program", "\177ELF " + token},
              {"deps/note", token}});
  CHECK(secrets_in(*watched_checkout(repo.path()).rest) == strings{"deps/both.pem", "deps/note"});
}
