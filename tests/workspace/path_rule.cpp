#include "support/world.hpp"

#include <sys/stat.h>

namespace {

/// Tries every way to read or change each file, as the root and as a child with a draft, and checks that all
/// of them fail.
void check_closed(world& w, strings const& paths) {
  std::vector<tool_call> tries;
  for (auto const& path : paths)
    tries.insert(tries.end(), {read_file(path), replace_text(path, "CANA", "x"), write_file(path, "x"),
                               delete_file(path), search_for("CANA", {{"path", path}}),
                               together({write_file("src/new", "x"), write_file(path, "x")}),
                               apply_patch("--- a/" + path + "\n+++ b/src/moved\n@@ -0,0 +1 @@\n+x\n")});
  auto const before = w.repo.state();
  for (bool const as_child : {false, true}) {
    std::vector<turn> const turns{tries, std::vector{search_for("CANA"), call("diff"), call("list_files")}};
    auto const results = as_child ? w.play_child(turns, task("a", "editor")) : w.play(turns);
    for (std::size_t at = 0; at < results.size(); ++at) {
      CAPTURE(as_child, at < tries.size() ? tries[at].name + tries[at].arguments : "");
      CHECK_THAT(results[at], !has("CANARY"));
      if (at < tries.size() && tries[at].name != "search") CHECK_THAT(results[at], refused());
    }
  }
  CHECK(w.repo.state() == before);
}

std::string private_key() {
  return std::string("-----BEGIN RSA PRIVATE") + " KEY-----\nCANARY" + repeated("A", 58) + "\n";
}

} // namespace

TEST_CASE("no path leads out of the repository or into .git") {
  world w({{"src/a", "fine\n"}});
  auto const outside = w.repo.beside("outside");
  w.repo.write({{"../outside", "CANARY\n"}, {".git/note", "CANARY\n"}});
  fs::create_directory_symlink(outside.parent_path(), w.repo.path() / "src/abs");
  fs::create_directory_symlink("../..", w.repo.path() / "src/up");
  fs::create_directory_symlink("../.git", w.repo.path() / "src/git");
  check_closed(w, {"../outside", outside, "src/../../outside", "src/abs/outside", "src/abs/new",
                   "src/up/outside", "src/up/repo/src/a", ".git/note", ".GIT/note", "src/git/note",
                   "src/.git/new", R"("\056\056/outside")", std::string("src/a\0b", 7)});
  CHECK(w.repo.read("../outside") == "CANARY\n");
}

TEST_CASE("a link to a hidden file cannot be opened, and is not listed") {
  world w({{"src/a", "fine\n"}, {"other/b", "CANARY\n"}, {".gitignore", "*.log\n"}});
  w.repo.write({{"../outside", "CANARY\n"}, {"src/.env", "CANARY\n"}, {"src/x.log", "CANARY\n"}});
  w.options.allow = {"src/**"};
  auto const* const target = GENERATE("../../outside", "../other/b", ".env", "x.log", "link", "../../new");
  fs::create_symlink(target, w.repo.path() / "src/link");
  for (auto const& result :
       w.play({read_file("src/link"), write_file("src/link", "x"), replace_text("src/link", "CANARY", "x")}))
    CHECK_THAT(result, refused());
  CHECK(w.ask(call("list_files")) == "src/a\n");
  CHECK(w.ask(search_for("CANARY")) == "no matches\n");
}

TEST_CASE("nothing outside the allowed paths is seen or changed") {
  world w({{"src/a", "fine\n"}, {"src2/b", "CANARY\n"}, {"src/private/c", "CANARY\n"}, {"gone", "CANARY\n"}});
  w.repo.write({{"src2/b", "CANARY 2\n"}});
  fs::remove(w.repo.path() / "gone");
  w.options.allow = {"src/**", "!src/private"};
  check_closed(w, {"src2/b", "src2/new", "src/private/c", "gone"});
  CHECK(w.ask(call("list_files")) == "src/a\n");
  CHECK(w.result.denials.empty());
  w.ask(read_file("src2/b"));
  CHECK(w.result.denials.at(0).cause == denial_cause::path_rule);
}

TEST_CASE("ignored files, .env files and private keys are hidden, tracked or not") {
  file_map const secrets{{".env", "CANARY\n"},         {"app/.env.local", "CANARY\n"},
                         {"prod.env", "CANARY\n"},     {".envrc", "CANARY\n"},
                         {"id_ed25519", "CANARY\n"},   {"tls/server.KEY", "CANARY\n"},
                         {".npmrc", "_auth=CANARY\n"}, {"a.py", "ghp_CANARY" + repeated("a1", 15)},
                         {"deploy", private_key()},    {"account.json", dump_json({{"key", private_key()}})}};
  world w({{".gitignore", "build/\n*.log\n"}});
  if (GENERATE(false, true)) w.repo.commit(secrets);
  strings paths{"build/out", "build/new", "a.log", "new.log"};
  for (auto const& [path, bytes] : secrets) {
    w.repo.write({{path, bytes + "\n"}});
    paths.push_back(path);
  }
  w.repo.write({{"build/out", "CANARY\n"}, {"a.log", "CANARY\n"}});
  check_closed(w, paths);

  for (auto const& [path, bytes] : secrets) fs::remove(w.repo.path() / path);
  CHECK_THAT(w.ask(call("diff")), !has("CANARY"));
}

TEST_CASE("a diff names a changed file that has or had a secret, and shows none of it") {
  world w({{"cleaned", private_key()}, {"same", private_key()}, {"spoilt", "plain\n"}});
  w.repo.write({{"cleaned", "plain\n"}, {"same", private_key()}, {"spoilt", private_key()}});
  std::string const note = ": changed, but not shown, because it has or had a secret in it\n";
  CHECK(w.ask(call("diff")) == "cleaned" + note + "spoilt" + note);
}

TEST_CASE("a file that only looks like a secret is not hidden") {
  strings const names{".env.example", ".env.sample", ".environment", "example.env", "id_rsa.pub", "keys.py"};
  world w({{"parse.py", "if line == '-----BEGIN RSA PRIVATE"
                        " KEY-----':\n  pass # seen\n"}});
  for (auto const& name : names) w.repo.write({{name, "seen\n"}});
  CHECK(lines_in(w.ask(search_for("seen"))).size() == names.size() + 1);
}

TEST_CASE("the operator can expose files, and only those") {
  world w({{".gitignore", "deps/\n"}});
  w.repo.write({{".env", "shown\n"},
                {"deps/lib/a", "shown\n"},
                {"deps/other/b", "CANARY\n"},
                {"sub/.env", "CANARY\n"},
                {"deploy", private_key()}});
  w.options.expose = {".env", "deps/lib", "deploy", ".git/**"};
  CHECK(w.ask(call("list_files")) == ".env\n.gitignore\ndeploy\ndeps/lib/a\n");
  CHECK_THAT(w.play_child({read_file("deploy")}).at(0), has("PRIVATE KEY"));
  CHECK_THAT(w.ask(read_file("deps/lib/a")), has("shown"));
  CHECK_THAT(w.ask(read_file("deps/other/b")), refused());
}

TEST_CASE("a tracked file is seen although a rule ignores it") {
  world w({{"gen/kept", "kept\n"}});
  w.repo.write({{".gitignore", "gen/\n"}, {"gen/made", "CANARY\n"}});
  CHECK(w.ask(search_for("kept|CANARY")) == "gen/kept:1:kept\n");
  CHECK(w.ask(read_file("gen/kept")) == "1\tkept\n");
  check_closed(w, {"gen/made"});
}

TEST_CASE("editing an ignore file reveals no ignored file") {
  world w({{".gitignore", "secret.txt\nprivate/\n"}});
  w.repo.write({{"secret.txt", "CANARY\n"}, {"private/a", "CANARY\n"}});
  auto const results = w.play({delete_file(".gitignore"), read_file("secret.txt"), read_file("private/a"),
                               search_for("CANARY"), delete_file("secret.txt")});
  CHECK_THAT(results[0], !refused());
  CHECK_THAT(w.model->seen(), !has("CANARY"));
  CHECK_THAT(results[4], refused());
}

TEST_CASE("a folder that the operator hides stays hidden, and a pipe does not block") {
  world w;
  w.repo.write({{"runs/log", "CANARY\n"}});
  REQUIRE(::mkfifo((w.repo.path() / "pipe").c_str(), 0600) == 0);
  w.options.hide = {w.repo.path() / "runs"};
  w.options.expose = {"**"};
  check_closed(w, {"runs/log", "runs/new", "pipe"});
}

TEST_CASE("globs follow git's rules") {
  auto const covers = [](std::string const& glob, std::string_view path) {
    return detail::glob_set(strings{glob}).contains(path);
  };
  CHECK((covers("src/**", "src/a/b") && !covers("src/**", "src2/a") && !covers("src/**", "src")));
  CHECK((covers("src/*.c", "src/a.c") && !covers("src/*.c", "src/in/a.c") && !covers("src/*", "src/in/a.c")));
  CHECK((covers("*.md", "docs/a.md") && covers("**/a", "a") && covers("a/**/b", "a/b") &&
         covers("a/**/b", "a/x/y/b")));
  CHECK((covers("src", "src/a") && covers("./src/", "src/a") && !covers("src", "vendor/src/a") &&
         covers(".", "a")));
  CHECK((covers("pkg/*/src", "pkg/a/src/b") && covers("[a-c]?", "b1") && covers("\\[id\\].js", "[id].js")));
  CHECK((!covers("!private*", "private_x/a") && !covers("!notes", "d/notes") && covers("!notes", "a")));
  CHECK_FALSE(covers(repeated("**/a/", 30) + "b", repeated("a/", 200) + "c"));
  CHECK_THROWS_WITH(detail::glob_set(strings{"../**"}), has(".."));
}

TEST_CASE("random ignore rules hide what git hides") {
  dice roll(4);
  world const w({});
  for (int count = 0; count < 60; ++count)
    w.repo.write({{roll.text({"a/", "b/", "ab/"}, 3) + roll.pick({"x.c", "y.o", "ba", "x y", "#"}), ""}});
  w.repo.write({{"x.c", ""}});
  auto const rules = [&] {
    std::string text = roll.pick({"", "\xEF\xBB\xBF"});
    for (auto count = roll.below(5); count > 0; --count)
      text += roll.pick({"", "", "!", "/", "**/", "!/"}) + roll.pick({"", "", "a/", "*/", "b/**/"}) +
              roll.pick({"a", "b", "*", "**", "*.o", "x.?", "[ab]", "[!a]*", "x\\ y", "#", "\\#", "a*"}) +
              roll.pick({"", "", "/", " "}) + roll.pick({"\n", "\r\n"});
    return text;
  };
  for (int round = 0; round < 60; ++round) {
    file_map const files{{".gitignore", rules()}, {"a/.gitignore", rules()}, {".git/info/exclude", rules()}};
    w.repo.write(files);
    auto expected = lines_in(w.repo.git({"ls-files", "--others", "--exclude-standard"}));
    CAPTURE(files.at(".gitignore"), files.at("a/.gitignore"), files.at(".git/info/exclude"));
    auto const all = lines_in(w.repo.git({"ls-files", "--others"}));
    strings listed;
    strings found;
    std::ignore = usual_team().open(w.options).transact([&](editable_workspace& view) {
      listed = view.list();
      for (auto const& path : all) {
        try {
          if (view.exists(path)) found.push_back(path);
        } catch (denied_error const&) { // NOLINT(bugprone-empty-catch): hidden
        }
      }
    });
    REQUIRE(listed == expected);
    REQUIRE(found == expected);
  }
}

TEST_CASE("a search cannot tell anything about a private key, even by failing") {
  world w({{"deploy", private_key()}});
  CHECK(w.ask(search_for("(*LIMIT_MATCH=50)^CANARY(.*)*(.*)*[!?]")) == w.ask(search_for("absent")));
}

TEST_CASE("private keys in other forms are hidden too") {
  auto const body = repeated("CANARY", 10);
  world w({{"age", "# made today\nAGE-SECRET-"
                   "KEY-1" +
                       body},
           {"commented", "x\n# -----BEGIN PRIVATE"
                         " KEY-----\n# " +
                             body},
           {"ssh2", "---- BEGIN SSH2 ENCRYPTED PRIVATE"
                    " KEY ----\n" +
                        body}});
  check_closed(w, {"age", "commented", "ssh2"});
}

TEST_CASE("an ignored file stays hidden in an unusual checkout") {
  world w({{"sub/conf", "committed\n"}});
  w.repo.git({"rm", "--cached", "sub/conf"});
  w.repo.write({{".gitignore", "conf\n"}, {"sub/conf", "CANARY\n"}});
  SECTION("whose index does not load") { w.repo.git({"update-index", "--split-index"}); }
  SECTION("with a .git that is no repository") { fs::create_directory(w.repo.path() / "sub/.git"); }
  check_closed(w, {"sub/conf"});
}

TEST_CASE("a folder that the operator hides is hidden in a revision too") {
  world w({{"private/a", "CANARY\n"}});
  w.options.hide = {"private"};
  w.options.revision = "HEAD";
  check_closed(w, {"private/a"});
}

TEST_CASE("a file that holds one of the run's secrets is hidden, and exposing it does not show the secret") {
  world w({{"a", "token = hunter2\n"}, {"b", "token = none\n"}});
  w.options.secrets = {"hunter2", ""};
  CHECK_THAT(w.ask(read_file("a")), refused() && has("the value of a secret variable"));
  CHECK(w.ask(search_for("token")) == "b:1:token = none\n[not searched: a (hidden, for having a secret)]\n");
  w.options.expose = {"a"};
  auto const results = w.play({read_file("a"), write_file("a", "token = [key]\nmore\n")});
  CHECK_THAT(results.at(0), has("token = [key]"));
  CHECK_THAT(results.at(1), refused() && has("replace_text"));
}

TEST_CASE("a refusal gives its one reason, and names --expose where that helps") {
  world w({{".gitignore", "build/\n"},
           {"deploy", private_key()},
           {".npmrc", "_auth=hunter"},
           {"a.py", "hf_" + repeated("a1", 17)}});
  w.repo.write({{"build/out", ""}, {".env", ""}, {"runs/log", ""}});
  REQUIRE(::mkfifo((w.repo.path() / "pipe").c_str(), 0600) == 0);
  w.options.hide = {"runs"};
  for (auto const& [path, reason] : file_map{{"build/out", "is ignored by git"},
                                             {".env", "is named like a credential file"},
                                             {"deploy", "has a private key in it"},
                                             {"a.py", "has an access token in it"},
                                             {".npmrc", "has a password or another credential in it"}})
    CHECK(w.ask(read_file(path)) == detail::cat("error: ", path, " is hidden: it ", reason,
                                                "; the operator can open it with --expose"));
  CHECK_THAT(w.ask(read_file("pipe")), has("not an ordinary file") && !has("--expose"));
  CHECK_THAT(w.ask(read_file("runs/log")), has("closed to agents") && !has("--expose"));
}

TEST_CASE("a harmless file with an ambiguous name can be read and edited") {
  world w({{"en.key", "title=Hello\n"}, {".npmrc", "fund=false\n"}});
  CHECK(w.ask(read_file("en.key")) == "1\ttitle=Hello\n");
  CHECK_THAT(w.ask(replace_text(".npmrc", "false", "true")), !refused());
}

TEST_CASE("brackets in a glob match an existing path literally, and are otherwise a character class") {
  world w({{"app/[locale]/page.tsx", ""},
           {"app/l/page.tsx", ""},
           {"app/[[...slug]]/a.c", ""},
           {"Makefile", ""},
           {".gitignore", "*.log\n"}});
  for (auto const& [glob, path] : file_map{{"app/[locale]/page.tsx", "app/[locale]/page.tsx"},
                                           {"app/[locale]", "app/[locale]/page.tsx"},
                                           {"app/[locale]/**", "app/[locale]/page.tsx"},
                                           {"**/[locale]/*.tsx", "app/[locale]/page.tsx"},
                                           {"app/[[...slug]]", "app/[[...slug]]/a.c"},
                                           {"*.[ch]", "app/[[...slug]]/a.c"},
                                           {"[Mm]akefile", "Makefile"}}) {
    CAPTURE(glob);
    CHECK(detail::glob_set(strings{glob}).contains(path));
    CHECK(w.ask(call("list_files", {{"glob", glob}})) == path + '\n');
    CHECK(w.play_child({call("list_files")}, task("a", "scout", {{"allowed_paths", {glob}}})).at(0) ==
          path + '\n');
  }
  w.repo.write({{"app/[locale]/a.log", ""}, {"app/l/a.log", ""}});
  w.options.expose = {"app/[locale]/a.log"};
  CHECK(w.ask(call("list_files", {{"glob", "*.log"}})) == "app/[locale]/a.log\n");
  w.options.allow = {"app/[locale]", "app/[new]"};
  CHECK_THAT(w.ask(read_file("app/l/page.tsx")), refused() && has("may use: app/[locale]"));
  CHECK_THAT(w.ask(write_file("app/[new]/page.tsx", "")), !refused());
}

TEST_CASE("an allowed path with a word in brackets allows only that path, even before it exists") {
  auto const [glob, meant, other] = GENERATE(
      table<std::string, std::string, std::string>({{"app/[user]/**", "app/[user]/a", "app/u/a"},
                                                    {"app/[...all].ts", "app/[...all].ts", "app/a.ts"},
                                                    {"post-[user].ts", "post-[user].ts", "post-u.ts"},
                                                    {"{[user],[team]}/*", "[team]/a", "t/a"},
                                                    {"log-[0-9].txt", "log-1.txt", "log-a.txt"},
                                                    {"![ab]", "c", "a"}}));
  world w;
  w.options.allow = {glob};
  CHECK_THAT(w.ask(write_file(other, "")), refused());
  CHECK_THAT(w.ask(write_file(meant, "")), !refused());
}

TEST_CASE("an absolute path in the repository is taken wherever a path or a glob is") {
  world w({{"a.md", "0\n"}, {"src/a.md", "x\n"}});
  if (GENERATE(false, true)) {
    w.options.repository = w.repo.beside("link");
    fs::create_directory_symlink(w.repo.path(), w.options.repository);
  }
  auto const top = w.options.repository.string();
  auto const file = top + "/a.md";
  CHECK(w.ask(read_file(file)) == "1\t0\n");
  CHECK(w.ask(call("list_files", {{"path", top}, {"glob", top + "/*.md"}})) == "a.md\n");
  CHECK(
      w.play_child({call("list_files")}, task("a", "scout", {{"allowed_paths", {top, "!" + file}}})).at(0) ==
      "src/a.md\n");
  w.play({replace_text(file, "0", "1"), apply_patch("--- " + file + "\n+++ " + file + "\n@@\n-1\n+2\n"),
          apply_patch("--- a" + file + "\n+++ b" + file + "\n@@\n-2\n+3\n"),
          apply_patch("*** Begin Patch\n*** Update File: " + file + "\n-3\n+4\n*** End Patch")});
  CHECK(w.repo.read("a.md") == "4\n");
  w.run(agent<lead>(tools::history), {{"root", {call("history", {{"path", file}}), "over"}}});
  CHECK_THAT(w.model->tool_results().at(0), !refused());
}

TEST_CASE("the path rule holds for an absolute path") {
  world w({{"src/a", "fine\n"}, {"other/b", "CANARY\n"}, {"src/.env", "CANARY\n"}});
  auto const top = w.repo.path().string();
  w.repo.write({{"../repo2/a", "CANARY\n"}, {".git/note", "CANARY\n"}});
  w.options.allow = {"src/**"};
  check_closed(w, {top + "/other/b", top + "/src/.env", top + "/.git/note", top + "2/a", top + "/../repo2/a",
                   top + "/src/../other/b"});
}
