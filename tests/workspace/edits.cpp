#include "support/world.hpp"

namespace {

/// Returns the file's bytes after the root has read it and made the call.
std::string edited(std::string const& before, tool_call const& edit) {
  world w({});
  w.repo.write({{"f", before}});
  auto const result = w.play({read_file("f"), edit}).at(1);
  CHECK((!result.starts_with("error:") || w.repo.read("f") == before));
  return result.starts_with("error:") ? result : w.repo.read("f");
}

} // namespace

TEST_CASE("replace_text keeps line endings, the BOM, invalid bytes and the last newline") {
  CHECK(edited("a\r\nb\r\n", replace_text("f", "a\nb", "a\nx\nb")) == "a\r\nx\r\nb\r\n");
  CHECK(edited("a\r\nb\r\n", replace_text("f", "a\r\nb", "x\r\ny")) == "x\r\ny\r\n");
  CHECK(edited("a\r\nb", replace_text("f", "b", "b\nc")) == "a\r\nb\r\nc");
  CHECK(edited("a\r\nb\r\n", replace_text("f", "\nb", "")) == "a\r\n");
  CHECK(edited("a\nb\r\nc\nd\r\n", replace_text("f", "a\nb\nc\nd\n", "a\nB\nc\nnew\nd\n")) ==
        "a\nB\r\nc\nnew\nd\r\n");
  CHECK(edited("a\r\nb\nz\n", replace_text("f", "a\nb", "a\nb\nc")) == "a\r\nb\nc\nz\n");
  CHECK(edited("a\rb\n", replace_text("f", "b", "c")) == "a\rc\n");
  CHECK(edited("\xEF\xBB\xBFone\n", replace_text("f", "one", "two")) == "\xEF\xBB\xBFtwo\n");
  CHECK(edited("\xE9\xE8 x=1\nend", replace_text("f", "x=1", "x=2")) == "\xE9\xE8 x=2\nend");
  CHECK(edited("caf\xE9 = 1\n", replace_text("f", "caf\uFFFD = 1", "caf\uFFFD = 2")) == "caf\xE9 = 2\n");
}

TEST_CASE("replace_text needs exactly one match, and its error says how to get one") {
  CHECK_THAT(edited("a\n", replace_text("f", "b", "c")), refused() && has("not in f"));
  CHECK_THAT(edited("x\ny\nx\n", replace_text("f", "x", "z")), refused() && has("lines 1 and 3"));
  CHECK_THAT(edited("aaa", replace_text("f", "aa", "b")), refused() && has("more than once"));
  CHECK_THAT(edited("x\r\nx\n", replace_text("f", "x\n", "y\n")), refused() && has("more than once"));
  CHECK_THAT(edited("a", replace_text("f", "", "b")), refused() && has("empty"));
  CHECK_THAT(edited("a", replace_text("f", "a", "a")), refused() && has("the same"));
  CHECK_THAT(edited("\xE9-\xE8", replace_text("f", "\uFFFD-\uFFFD", "\uFFFD")),
             refused() && has("not UTF-8"));
  CHECK_THAT(edited(std::string("\xFF\xFEx\0", 4), replace_text("f", "x", "y")), refused() && has("UTF-16"));
}

TEST_CASE("write_file keeps the form of the file that it replaces") {
  CHECK(edited("\xEF\xBB\xBFone\r\ntwo\r\n", write_file("f", "zero\none\n2\n")) ==
        "\xEF\xBB\xBFzero\r\none\r\n2\r\n");
  CHECK(edited("a\r\ncaf\xE9\nb\r\n", write_file("f", "A\ncaf\uFFFD\nb\n")) == "A\r\ncaf\xE9\nb\r\n");
  CHECK(edited("a\nend", write_file("f", "b\nend\n")) == "b\nend");
  CHECK(edited("a\r\nend\r\n", write_file("f", "b\nend")) == "b\r\nend\r\n");
  CHECK(edited("a\nend", write_file("f", "a\nend\n")) == "a\nend\n");
  CHECK(edited("a\n", write_file("f", "b")) == "b\n");
  CHECK(edited("1\n2", write_file("f", "1\n3\n")) == "1\n3");
  CHECK(edited("a\n", write_file("f", "")).empty());
}

TEST_CASE("in a random file, an edit changes no byte outside the lines that it names") {
  dice roll(5);
  world w({});
  for (int round = 0; round < 60; ++round) {
    strings bodies;
    strings endings;
    for (auto count = 2 + roll.below(6); count > 0; --count) {
      bodies.push_back(roll.text({"x", "\xE9", "é", " ", "\uFFFD"}, 3) + "<" + std::to_string(count) + ">");
      endings.push_back(roll.pick({"\n", "\r\n", count == 1 ? "" : "\n"}));
    }
    auto const mark = roll.pick({"", "\xEF\xBB\xBF"});
    auto const text = [&](bool plain) {
      std::string all = plain ? "" : mark;
      for (std::size_t at = 0; at < bodies.size(); ++at)
        all += bodies[at] + (plain && !endings[at].empty() ? "\n" : endings[at]);
      return plain ? detail::to_utf8(all) : all;
    };
    w.repo.write({{"f", text(false)}});
    auto const shown = text(true);
    auto const line = roll.below(bodies.size());
    auto const old_line = detail::to_utf8(bodies[line]);
    bodies[line] += "!";
    auto const hunk = "--- a/f\n+++ b/f\n@@\n-" + old_line + "\n+" + old_line + "!\n";
    std::array const ways{replace_text("f", shown, text(true)), replace_text("f", old_line, old_line + "!"),
                          write_file("f", text(true)), apply_patch(hunk)};
    auto const& way = ways.at(roll.below(ways.size()));
    CAPTURE(way.name, way.arguments);
    REQUIRE_THAT(w.play({read_file("f"), way}).at(1), !refused());
    REQUIRE(w.repo.read("f") == text(false));
  }
}

TEST_CASE("write_file replaces only what the agent has read whole, as it now is") {
  world w({{"f", "one\ntwo\n"}});
  auto const page = [](int offset) {
    return call("read_file", {{"path", "f"}, {"offset", offset}, {"limit", 1}});
  };
  auto const user_edits = [&] { w.repo.write({{"f", "the user's\n"}}); };
  CHECK_THAT(w.ask(write_file("f", "x")), refused() && has("not read"));
  CHECK_THAT(w.play({page(1), write_file("f", "x")}).back(), refused());
  CHECK_THAT(w.play({page(1), page(2), replace_text("f", "one", "1"), write_file("f", "x\n"),
                     write_file("f", "y\n")})
                 .back(),
             !refused());
  CHECK_THAT(w.play({read_file("f"), after(user_edits, write_file("f", "x"))}).back(), refused());
  CHECK(w.repo.read("f") == "the user's\n");
}

TEST_CASE("delete_file never destroys what the user changed during the run") {
  world w({{"f", "one\n"}});
  auto const user_edits = [&] { w.repo.write({{"f", "one\n" + w.repo.read("f")}, {"g", "new\n"}}); };
  CHECK_THAT(w.play({read_file("f"), after(user_edits, delete_file("f"))}).back(),
             refused() && has("someone else"));
  CHECK_THAT(w.play({after(user_edits, delete_file("f"))}).back(), refused());
  CHECK_THAT(w.play({after(user_edits, replace_text("g", "new", "newer")), delete_file("g")}).back(),
             refused());
  auto const glance = call("read_file", {{"path", "f"}, {"limit", 1}});
  auto const move = apply_patch("diff --git a/f b/h\nrename from f\nrename to h\n");
  CHECK_THAT(w.play({after(user_edits, glance), delete_file("f")}).back(), refused());
  CHECK_THAT(w.play({after(user_edits, together({move, delete_file("h")}))}).back(), refused());
  CHECK_THAT(w.play({after(user_edits, read_file("f")), delete_file("f")}).back(), !refused());
  CHECK_THAT(w.ask(delete_file("g")), !refused());
  CHECK(w.ask(call("list_files")) == "no files");
}

TEST_CASE("an edit keeps the file's permissions") {
  world w;
  auto const mode = static_cast<fs::perms>(GENERATE(0755, 0600, 0444, 0664));
  fs::permissions(w.repo.path() / "a.txt", mode);
  CHECK_THAT(w.ask(replace_text("a.txt", "old", "new")), !refused());
  CHECK(fs::status(w.repo.path() / "a.txt").permissions() == mode);
  w.ask(together({replace_text("a.txt", "new", "old"),
                  apply_patch("diff --git a/a.txt b/b\nrename from a.txt\nrename to b\n"),
                  replace_text("b", "old", "new")}));
  CHECK(fs::status(w.repo.path() / "b").permissions() == mode);
}

TEST_CASE("an edit through a link changes the target and keeps the link") {
  world w({{"real/a", "old value\n"}});
  auto const top = w.repo.path();
  fs::create_directory_symlink(GENERATE(false, true) ? top / "real" : "real", top / "dir");
  fs::create_symlink("dir/../real/a", top / "link");
  w.play({replace_text("link", "old", "new"), write_file("dir/b", "b\n")});
  CHECK(w.result.changed_files == strings{"real/a", "real/b"});
  CHECK(fs::is_symlink(top / "link"));
  CHECK_THAT(w.ask(together({delete_file("link"), write_file("link", "a file")})), !refused());
  CHECK_FALSE(fs::is_symlink(top / "link"));
  CHECK(w.repo.read("real/a") == "new value\n");
}

TEST_CASE("hard links in the checkout stay linked, and one that leads out is not written through") {
  world w;
  auto const top = w.repo.path();
  fs::create_hard_link(top / "a.txt", top / "twin");
  w.ask(together({replace_text("a.txt", "old", "new"), replace_text("twin", "value", "worth")}));
  CHECK(w.result.changed_files == strings{"a.txt", "twin"});
  CHECK(fs::equivalent(top / "a.txt", top / "twin"));
  CHECK(w.repo.read("a.txt") == "new worth\n");

  fs::create_hard_link(top / "a.txt", w.repo.beside("outside"));
  w.ask(replace_text("a.txt", "new", "newer"));
  CHECK(w.repo.read("a.txt") == "newer worth\n");
  CHECK(w.repo.read("../outside") == "new worth\n");
}

TEST_CASE("a patch applies despite the loose headers and counts that models write") {
  auto const patched = [](std::string const& before, std::string const& hunks) {
    return edited(before, apply_patch("--- a/f\n+++ b/f\n" + hunks));
  };
  CHECK(patched("a\nb\nc\n", "@@ -40,9 +40,9 @@\n a\n-b\n+B\n c") == "a\nB\nc\n");
  CHECK(patched("a\n\nb\n", "@@ ... @@\n a\n\n-b\n+B\n\n") == "a\n\nB\n");
  CHECK(patched("a\r\nb\r\n", "@@ -1,2 +1,3 @@\n a\n+x\n b\n") == "a\r\nx\r\nb\r\n");
  CHECK(patched("x\nx\nx\n", "@@ -2 +2 @@\n-x\n+y\n") == "x\ny\nx\n");
  CHECK(patched("a\nb", "@@\n b\n+c\n") == "a\nb\nc");
  CHECK(patched("a\nb", "@@ -2 +2 @@\n-b\n\\ No newline at end of file\n+b\n") == "a\nb\n");
  CHECK(patched("-- sql\nend\n", "@@ -1,2 +1,2 @@\n--- sql\n+++ new\n end\n") == "++ new\nend\n");
  CHECK(edited("a\n",
               apply_patch("```diff\r\n--- f\t2027-01-01\r\n+++ f\r\n@@ -1 +1 @@\r\n-a\r\n+b\r\n```\r\n")) ==
        "b\n");

  CHECK(edited("a\n", apply_patch("--- f.orig\n+++ f\n@@\n-a\n+b\n")) == "b\n");
  CHECK(edited("a\n", apply_patch("--- a/f\n+++ a/f\n@@\n-a\n+b\n")) == "b\n");
  CHECK_THAT(
      patched(repeated(repeated("0\n", 20'000) + "1\n", 10), "@@\n" + repeated(" 0\n", 20'000) + "-0\n+2\n"),
      refused());
  CHECK_THAT(patched("x\nx\n", "@@\n-x\n+y\n"), refused() && has("lines 1 and 2"));
  CHECK_THAT(patched("a\n", "@@\n-z\n+y\n"), refused() && has("expects the line 'z'"));
  CHECK_THAT(patched("a\nb\nc\n", "@@\n-a\n+A\nb\n-c\n"), refused() && has("outside any hunk"));
  CHECK_THAT(edited("a\n", apply_patch("*** Begin Patch\n")), refused() && has("unified diff"));
  CHECK_THAT(edited("a\n", apply_patch("--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+b\n")),
             refused() && has("exists"));
  CHECK_THAT(edited("a\nb\n", apply_patch("--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n")),
             refused() && has("not all of its lines"));
}

TEST_CASE("random patches from git apply as git would, and ours apply in git") {
  dice roll(6);
  auto const content = [&] {
    return roll.text({"a\n", "b\n", "\n", "-- x\n", "++ y\n", "@@\n", "é\n"}, 14) +
           roll.pick({"", "", "end"});
  };
  world w({{"moved", repeated("stays the same\n", 9)}});
  std::string shown;
  w.options.approver = [&](approval_request const& request, approval_answer answer) {
    shown = request.diff;
    answer.allow();
  };
  for (int round = 0; round < 25; ++round) {
    w.repo.write(
        {{roll.pick({"a", "b c", "d/é"}), content()}, {roll.pick({"a", "e"}), roll.pick({"", content()})}});
    fs::remove(w.repo.path() / roll.pick({"b c", "d/é", "none"}));
    if (round % 5 == 0)
      w.repo.git({"mv", round % 2 == 0 ? "moved" : "renamed", round % 2 == 0 ? "renamed" : "moved"});
    if (round % 7 == 0) w.repo.write({{"run", "x\n"}});
    fs::permissions(w.repo.path() / "run", static_cast<fs::perms>(round % 2 == 0 ? 0755 : 0644));
    w.repo.commit();
    auto const patch = w.repo.git({"show", "--format=", "-U" + std::to_string(1 + roll.below(3))});
    auto const wanted = w.repo.git({"rev-parse", "HEAD^{tree}"});
    CAPTURE(patch);

    w.repo.git({"reset", "--hard", "HEAD~1"});
    REQUIRE_THAT(w.ask(apply_patch(patch)), !refused());
    w.repo.commit({{"../ours", shown}});
    REQUIRE(w.repo.git({"rev-parse", "HEAD^{tree}"}) == wanted);

    w.repo.git({"reset", "--hard", "HEAD~1"});
    w.repo.git({"apply", "../ours"});
    w.repo.commit();
    REQUIRE(w.repo.git({"rev-parse", "HEAD^{tree}"}) == wanted);
  }
}

TEST_CASE("bytes that are not UTF-8 follow their line, or the edit is refused") {
  CHECK(edited("caf\xE9\n1\n2\n3\n", write_file("f", "1\n2\n3\ncaf\uFFFD\n")) == "1\n2\n3\ncaf\xE9\n");
  CHECK(edited("x caf\xE9\ny na\xEFve\n", write_file("f", "Y na\uFFFDve\nX caf\uFFFD\n")) ==
        "Y na\xEFve\nX caf\xE9\n");
  CHECK_THAT(edited("caf\xE9\n1\n2\n", apply_patch("--- a/f\n+++ b/f\n@@\n-caf\uFFFD\n 1\n 2\n+caf\uFFFD\n")),
             refused());
  CHECK_THAT(edited("caf\xE9\n1\n",
                    together({replace_text("f", "caf\uFFFD\n", ""), replace_text("f", "1", "1 caf\uFFFD")})),
             refused());
  CHECK(edited("plain\n", replace_text("f", "plain", "\uFFFD")) == "\uFFFD\n");
}

TEST_CASE("the diff of a long file applies in git, wherever the edits are") {
  dice roll(7);
  std::string before;
  for (int line = 0; line < 2000; ++line) before += roll.pick({"same", "same", std::to_string(line)}) + '\n';
  world const w({{"f", before}});
  for (int round = 0; round < 30; ++round) {
    auto after = before;
    for (auto edits = 1 + roll.below(2); edits > 0; --edits)
      after.replace(std::array{std::size_t{0}, after.size(), roll.below(after.size())}.at(roll.below(3)),
                    roll.below(12), roll.pick({"same\nsame\n!", "x"}));
    std::array const changes{file_change{
        "f", {std::make_shared<std::string const>(before)}, {std::make_shared<std::string const>(after)}}};
    w.repo.write({{"f", before}, {"../patch", to_patch(changes)}});
    CHECK_THAT(w.repo.git({"apply", "--verbose", "../patch"}), !has("offset"));
    REQUIRE(w.repo.read("f") == after);
  }
}

TEST_CASE("a patch with lines that lost their sign is refused") {
  for (std::string const hunks :
       {"@@ -1 +1,3 @@\n a\n+b\nc\n", "@@ -1 +1,3 @@\n a\n+b\nThis is a sentence.\n", "@@\n a\n+b\nc()\n",
        "@@\n a\n+b\n\nc()\n", "@@ -1 +1,4 @@\n a\n+b\n```\nc\n", "@@ -1 +1,3 @@\n a\n+b\n\\section{c}\n",
        "@@ -1 +1,4 @@\n a\n+b\n@@count = 1\n+d\n", "@@ -1 +1,3 @@\n a\n+b\n\n",
        "@@ -1 +1,3 @@\n a\n+b\ndiff x y\n", "@@\n a\n+b\nc\n@@\n-z\n+y\n",
        "@@\n a\n+b\n\nSee below.\n@@\n-z\n+y\n", "@@ -1 +1,2 @@\n a\n+b\n\nint c();\n",
        "@@ -1 +1,2 @@\n a\n+b\nThat should do.\n", "@@\n a\n+b\n\nThat should do.\n",
        "@@ -1 +1,2 @@\n a\n+b\n```\nc\n```\n", "@@ -1 +1,2 @@\n a\n+b\n```\n",
        "@@\n a\n+b\n*** End Patch\nc\n", "@@ -1 +1,2 @@ +b\n-a\n+c\n",
        "@@\n a\n+b\n====\n--- /dev/null\n+++ b/g\n@@\n+g\n"}) {
    CAPTURE(hunks);
    CHECK_THAT(edited("a\nz\n", apply_patch("--- a/f\n+++ b/f\n" + hunks)), refused() && has("'+'"));
  }
}

TEST_CASE("prose before a patch, and a fence or a mail around it, are skipped") {
  std::string const patch = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n";
  for (auto const& text :
       strings{"Here it is:\n```diff\n" + patch + "```\n", "<patch>\n" + patch + "\n</patch>",
               "```\n" + patch + "```\n\n```diff\n--- /dev/null\n+++ b/g\n@@\n+g\n```",
               "Subject: x\n\n- an item\n---\n f | 2 +-\n\n" + patch + "-- \n2.39\n",
               "Index: f\n====\n" + patch, patch + "Index: g\n====\n--- /dev/null\n+++ g\n@@\n+g\n",
               "```\n--- a/f\n+++ b/f\n@@ -1,5 +1,5 @@\n-a\n+b\n```\n"}) {
    CAPTURE(text);
    CHECK(edited("a\n", apply_patch(text)) == "b\n");
  }
}

TEST_CASE("no section of a patch is dropped") {
  std::string const sound = "--- /dev/null\n+++ b/g\n@@ -0,0 +1 @@\n+g\n";
  for (std::string const section :
       {"diff --git a/f b/f\n-a\n+b\n", "diff --git a/n b/n\nnew file mode 100644\ntext\n",
        "--- a/f\n-a\n+b\n", "-a\n", "*** Delete File: f\n", "rename from f\nrename to h\n",
        "--- a/f\n+++ b/f\n@@\n-a\n+a\n"})
    for (auto const& text : {section + sound, sound + section}) {
      CAPTURE(text);
      CHECK_THAT(edited("a\n", apply_patch(text)), refused());
    }
  CHECK_THAT(edited("a\n", apply_patch(sound + "diff --git a/f b/f\nindex 1..2\n")),
             refused() && has("no hunk for f"));

  world w({{"f", "a\n- \n"}});
  w.ask(apply_patch("diff --git a/f b/h\nrename from f\nrename to h\ndiff --git a/g b/g\n" + sound +
                    "--- a/h\n+++ b/h\n@@\n-a\n-- \n"));
  CHECK(w.result.changed_files == strings{"f", "g", "h"});
  CHECK(w.repo.read("h").empty());
}

TEST_CASE("a patch with two names is refused unless they clearly mean one file") {
  world w({{"f", "a\n"}, {"g", "a\n"}, {"g.orig", "a\n"}});
  CHECK_THAT(w.ask(apply_patch("--- a/f\n+++ b/h\n@@\n-a\n+b\n")), refused() && has("rename to h"));
  CHECK_THAT(w.ask(apply_patch("--- a/f\n+++ b/g\n@@\n-a\n+b\n")), refused() && has("both f and g"));
  for (std::string const names :
       {"--- f\n+++ f.new\n", "--- a/gone\n+++ b/f\n", "diff --git a/g b/g\n--- a/f\n+++ b/f\n",
        "diff --git a/f b/h\n--- a/f\n+++ b/f\n",
        "diff --git a/f b/h\nrename from f\nrename to h\n--- a/f\n+++ b/i\n",
        "diff --git a/f b/h\nrename from g\nrename to h\n--- a/g\n+++ b/h\n",
        "diff --git a/f b/h\nrename from f\nrename to i\n--- a/f\n+++ b/i\n",
        "diff --git a/g b/g\nold mode 100644\nnew mode 100755\n--- a/f\n+++ b/f\n"}) {
    CAPTURE(names);
    CHECK_THAT(w.ask(apply_patch(names + "@@\n-a\n+b\n")), refused() && has("names"));
  }
  w.ask(apply_patch("--- g.orig\n+++ g\n@@\n-a\n+b\n"));
  CHECK(w.result.changed_files == strings{"g"});
}

TEST_CASE("write_file refuses a placeholder for the lines that it leaves out") {
  std::string const code = "one()\ntwo()\nthree()\n";
  for (std::string const line :
       {"# ... rest of the file unchanged ...", "// ... existing code ...", "/* Rest of the code */",
        "<!-- the rest remains the same -->", "-- (other functions omitted for brevity)",
        "  {/* \u2026 same as before */}", "[remaining lines unchanged]", "void two() { /* unchanged */ }",
        "// existing code here", "// ...", "...", "Everything else is unchanged.", "// ... 12 more cases",
        "// <snip>", "# keep the existing parsing code", "// the other methods stay as they are"}) {
    CAPTURE(line);
    auto const abridged = "first()\n" + line + '\n';
    CHECK_THAT(edited(code, write_file("f", abridged)), refused() && has("placeholder"));
    CHECK(edited(code + line + '\n', write_file("f", abridged)) == abridged);
    CHECK(edited(code, write_file("f", code + abridged)) == code + abridged);
  }
  for (std::string const line : {"# Other values are returned unchanged.\n", "f(...rest)\n", "  ...rest,\n",
                                 "[first, ...rest] = all\n", "// Wait...\n", "# Other functions\n",
                                 "def f(self, other):\n  ...\n", "same = existing\n"})
    CHECK(edited(code, write_file("f", line)) == line);
}

TEST_CASE("a comment is a placeholder only where lines are lost") {
  std::string const code = "one()\ntwo()\nthree()\n";
  std::string const inserted = "first()\ntwo()\n// Existing tests\nthree()\n";
  CHECK(edited(code, write_file("f", inserted)) == inserted);
  CHECK_THAT(edited(code, write_file("f", "one()\n// Existing tests\nthree()\nfour()\nfive()\n")),
             refused() && has("placeholder"));
}

TEST_CASE("write_file refuses the numbered lines of a read, and takes a table with an index") {
  CHECK_THAT(edited("a\n\n\tb\n", write_file("f", "1\ta\n2\t\nnew\n3\t\tB\n")),
             refused() && has("line numbers"));
  CHECK_THAT(edited("a\n", write_file("f", "1\tb\n")), refused() && has("line numbers"));
  CHECK_THAT(edited("1\ta\n", write_file("f", "1\t1\ta\n")), refused() && has("line numbers"));
  for (auto const* const text :
       {"1: a\n2: b\n", "  1 | a\n  2 | b\n", "1   a\n2   b\n", "1\ta\n2\tb\nc\nd\ne\n"})
    CHECK_THAT(edited("a\nb\nc\n", write_file("f", text)), refused() && has("line numbers"));
  CHECK(edited("a\nb\n", write_file("f", "0: a\n1: b\n")) == "0: a\n1: b\n");
  CHECK(edited("1\ta\n", write_file("f", "1\ta\n2\tb\n")) == "1\ta\n2\tb\n");
}

TEST_CASE("a file that is not UTF-8 is reported as such, and accepts only ASCII edits") {
  std::string const latin = "caf\xE9\nend\n";
  for (auto const& edit : {replace_text("f", "end", "th\u00E9"), write_file("f", "caf\u00E9\nend\n"),
                           apply_patch("--- a/f\n+++ b/f\n@@\n end\n+\u8A2D\n")})
    CHECK_THAT(edited(latin, edit), refused() && has("must be ASCII"));
  world w{{"f", latin}};
  CHECK_THAT(w.ask(read_file("f")), has("not UTF-8"));
}
