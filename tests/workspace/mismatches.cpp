#include "support/world.hpp"

namespace {

/// Returns the file's bytes after the call, or the error.
std::string outcome(std::string const& before, tool_call const& edit) {
  world w({{"f", before}});
  auto const result = w.ask(edit);
  return result.starts_with("error:") ? result : w.repo.read("f");
}

tool_call codex_patch(std::string const& sections) {
  return apply_patch("*** Begin Patch\n" + sections + "*** End Patch\n");
}

tool_call replace_every(std::string const& old_text, std::string const& new_text) {
  return call("replace_text",
              {{"path", "f"}, {"old_text", old_text}, {"new_text", new_text}, {"replace_all", true}});
}

} // namespace

TEST_CASE("a near miss of old_text is shown with its line number, and the difference is named") {
  auto const [line, given, difference] = GENERATE(table<std::string, std::string, std::string>(
      {{"\tstart()", "    start()", "in tabs (the file has tabs):"},
       {"  start()", "    start()", "in indentation:"},
       {"start()  ", "start()\nend", "in trailing blanks:"},
       {"start()", "start()\n\nend", "in line breaks or blank lines:"},
       {"say(\u201Chi\u201D)", "say(\"hi\")", "in quotes:"},
       {"a \u2014 b", "a - b", "in dashes:"},
       {"a\u00A0b", "a b", "in non-breaking spaces"},
       {"Start()", "start()", "in letter case:"},
       {"start()", "2\tstart()\n3\tend", "in line numbers"},
       {"start()", "start()\\nend", "in backslashes"},
       {"total = price * count", "total = price * amount", "from line 2 on:"}}));
  CHECK_THAT(outcome("top\n" + line + "\nend\n", replace_text("f", given, "x")),
             refused() && has("differs " + difference) && has("\n2\t" + line) && !has("1\ttop"));
}

TEST_CASE("a near miss is found in a large file, and only where there is one") {
  auto const filler = repeated("same line\n", 50'000);
  CHECK_THAT(outcome(filler + "first(one)\nsecond(two)\n", replace_text("f", "first(one)\nsecond(2)\n", "x")),
             has("from line 50002 on:\n50001\tfirst(one)\n50002\tsecond(two)"));
  CHECK(outcome(filler, replace_text("f", repeated("same line\n", 20'000) + "odd", "x")).size() < 5000);
  CHECK_THAT(outcome("item 999\nitem 99999\n", replace_text("f", "iten 99999", "x")), has("\n2\titem 99999"));
  CHECK_THAT(outcome("alpha\n", replace_text("f", "something else", "x")),
             has("nothing in the file is like it"));
  CHECK_THAT(outcome("\ta\n", apply_patch("--- f\n+++ f\n@@\n-  a\n+b\n")),
             has("the file has tabs") && has("1\t\ta"));
}

TEST_CASE("several matches are counted, and replace_all replaces each in the file's own form") {
  CHECK_THAT(outcome("x\nx\n\nx\n", replace_text("f", "x", "y")), has("3 times, at lines 1, 2 and 4"));
  CHECK_THAT(outcome(repeated("x\n", 70), replace_text("f", "x", "y")),
             has("70 times") && has("20 and later"));
  CHECK(outcome("x x\r\n\xE9 x\nx", replace_every("x", "x\nx")) == "x\r\nx x\r\nx\r\n\xE9 x\nx\nx\nx");
  CHECK(outcome("aaaaa", replace_every("aa", "b")) == "bba");
  CHECK_THAT(outcome("a", replace_every("b", "c")), refused());
  CHECK_THAT(outcome(repeated("a", 100'000), replace_every("a", repeated("b", 1000))), has("larger than"));
}

TEST_CASE("a patch in Codex's format adds, deletes, edits and moves files") {
  world w({{"f", "a\r\nb\r\n"}, {"gone", "x\n"}, {"old", "1\n2\n"}});
  w.ask(apply_patch("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: d/new\n+one\n\n+two\n\n"
                    "*** Delete File: gone\n*** Update File: f\n a\n-b\n+B\n"
                    "*** Update File: old\n*** Move to: moved\n@@\n-2\n+3\n*** End Patch\nEOF\n"));
  CHECK(w.result.changed_files == strings{"d/new", "f", "gone", "moved", "old"});
  CHECK(w.repo.read("d/new") == "one\n\ntwo\n");
  CHECK(w.repo.read("f") == "a\r\nB\r\n");
  CHECK(w.repo.read("moved") == "1\n3\n");
}

TEST_CASE("a hunk in Codex's format is placed by the lines above it, or by the end of the file") {
  std::string const first = "class A\n def f\n  x\n";
  std::string const second = "class B\n def f\n  x\n";
  auto const updated = [&](std::string const& hunks) {
    return outcome(first + second, codex_patch("*** Update File: f\n" + hunks));
  };
  CHECK(updated("@@ class A\n-  x\n+  y\n") == "class A\n def f\n  y\n" + second);
  CHECK(updated("@@ class B\n@@ def f\n-  x\n+  y\n") == first + "class B\n def f\n  y\n");
  CHECK(updated("@@ class B\n-class B\n+class C\n@@ class B\n-  x\n") == first + "class C\n def f\n");
  CHECK(updated("@@\n-  x\n*** End of File\n") == first + "class B\n def f\n");
  CHECK(updated("@@ -3 +3 @@\n-  x\n") == "class A\n def f\n" + second);
  CHECK(updated("@@\n+end\n") == first + second + "end\n");
  CHECK(updated("@@ class B\n+ y\n") == first + "class B\n y\n def f\n  x\n");
  CHECK_THAT(updated("@@\n-  x\n"), has("lines 3 and 6"));
  CHECK_THAT(updated("@@ def f\n-  x\n"), has("lines 3 and 6"));
  CHECK_THAT(updated("@@ class C\n-  x\n"), has("'class C', which the file does not have"));
  CHECK_THAT(updated("@@ class B\n-class A\n"), has("out of order"));
  CHECK_THAT(updated("@@\n-class A\n*** End of File\n"), has("last lines"));
}

TEST_CASE("a patch in Codex's format is refused if a part of it would be lost") {
  for (std::string const sections :
       {"*** Add File: f\n+b\n", "*** Add File: g\n+b\nc\n", "*** Update File: f\n",
        "*** Update File: f\n-a\n+b\nc\n", "*** Delete File: f\n+b\n", "*** Delete File: none\n",
        "*** Update File: f\n-a\n*** End Patch\n+b\n", "*** Update File: f\n*** Move to: ../out\n",
        "*** Add File:\n+b\n"}) {
    CAPTURE(sections);
    CHECK_THAT(outcome("a\n", codex_patch(sections)), refused());
  }
  CHECK_THAT(outcome("a\n", apply_patch("*** Begin Patch\n*** Add File: g\n+b\n")), has("may have been cut"));
}
