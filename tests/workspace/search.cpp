#include "support/world.hpp"

#include <remit/process/command.hpp>

TEST_CASE("search matches one line at a time") {
  world w({{"a", "one Two\nthree\n\nfour.\n"},
           {"dos", "\xEF\xBB\xBFone\r\ntwo\r\n"},
           {"latin", "caf\xE9 one\n"},
           {"bin", std::string("one\0", 4)},
           {"sub/u", "École\nlast"}});
  CHECK(w.ask(search_for("one")) ==
        "a:1:one Two\ndos:1:one\nlatin:1:caf\uFFFD one\n[not searched: bin (binary, but the bytes match)]\n");
  CHECK(w.ask(search_for("^(one|two)$")) == "dos:1:one\ndos:2:two\n");
  CHECK(w.ask(search_for("Two\\s+three")) == "no matches\n");
  CHECK(w.ask(search_for("^$")) == "a:3:\n");
  CHECK(w.ask(search_for("two", {{"ignore_case", true}, {"path", "a"}})) == "a:1:one Two\n");
  CHECK(w.ask(search_for("(?i)éCOLE")) == "sub/u:1:École\n");
  CHECK(w.ask(search_for("^\\w+$", {{"glob", "sub/*"}})) == "sub/u:1:École\nsub/u:2:last\n");
  CHECK(w.ask(search_for("r.", {{"literal", true}})) == "a:4:four.\n");
}

TEST_CASE("a long line is shown around its match") {
  world w({{"min.js", repeated("var a=1;", 100'000) + "needle" + repeated(";", 1000)}});
  CHECK_THAT(w.ask(search_for("ne+dle")), has("min.js:1:[cut] ") && has("var a=1;needle;;"));
}

TEST_CASE("a bad pattern is an error") {
  world w;
  CHECK_THAT(w.ask(search_for("foo(")), refused() && has("missing closing parenthesis") && has("literal"));
  CHECK_THAT(w.ask(search_for("")), refused());
  CHECK_THAT(w.ask(search_for("a\nb")), refused() && has("one at a time"));
  CHECK_THAT(w.ask(search_for(repeated("(", 5000) + repeated(")", 5000))), refused());
  CHECK_THAT(w.ask(search_for("x", {{"glob", repeated("{a,b}", 40)}})), refused() && has("alternatives"));
}

TEST_CASE("a pattern that backtracks without end fails or skips a long line, and never hangs") {
  SECTION("exponential in one line") {
    world w({{"a", repeated("a", 60) + "!\n"}});
    CHECK_THAT(w.ask(search_for("^(a|aa)+$")), refused() && has("backtracks"));
  }
  SECTION("just under any limit for one match, on many lines") {
    world w({{"a", repeated(repeated("a", 27) + "!\n", 100'000)}});
    CHECK_THAT(w.ask(search_for("^(a|aa)+$")), refused() && has("backtracks"));
  }
  SECTION("quadratic in one long line, with no backtracking to count") {
    world w({{"a", repeated("a", 3'000'000) + "!\n"}});
    CHECK_THAT(w.ask(search_for("(?=a*+!)a(\\d)")), has("not searched: a (very long lines"));
  }
}

TEST_CASE("the first matches are the same however the threads run") {
  file_map files;
  for (int at = 1000; at < 1600; ++at) files[std::to_string(at)] = "hit\n";
  world w(files);
  auto const found = lines_in(w.ask(search_for("hit")));
  REQUIRE(found.size() == 201);
  for (std::size_t at = 0; at < 200; ++at) REQUIRE(found[at] == std::to_string(1000 + at) + ":1:hit");
}

TEST_CASE("the prefilter never changes what a pattern finds") {
  dice roll(3);
  std::string text;
  for (int line = 0; line < 150; ++line)
    text +=
        roll.text({"a", "b", "ab", "c", "A", ".", " ", "é", "{", "}", "]", "1", "|", "\t", ":"}, 9) + '\n';
  world const w({{"text", text}});
  strings const pieces{"a",
                       "b",
                       "ab",
                       "c",
                       "é",
                       "\\.",
                       ".",
                       "[ab]",
                       "[^]a]",
                       "[\\]|]",
                       "(",
                       ")",
                       "(?:",
                       "(?!",
                       "(?=",
                       "|",
                       "*",
                       "+",
                       "?",
                       "{2}",
                       "{0,1}",
                       "{",
                       "}",
                       "\\b",
                       "\\d",
                       "^",
                       "$",
                       "\\|",
                       "(?i)",
                       "\\x61",
                       "]",
                       "1",
                       "(a|b)",
                       "(ab|)",
                       "\\p{Lu}",
                       "[[:alpha:]]",
                       "{,2}",
                       "\\1",
                       "{3}",
                       "{3,}",
                       "{3,4}",
                       "{3, 4}",
                       "{3,,}",
                       "\\w",
                       "\\S",
                       "[ab]{3}",
                       "[^ ]{4}",
                       "\\x{61}",
                       "(?<n>",
                       "(?P<m>a)",
                       "\\t",
                       "[[:digit:]b]",
                       "[[:^alpha:]]",
                       "[[:a]",
                       ":]"};
  std::size_t compared = 0;
  auto run = usual_team().open(w.options);
  auto const outcome = run.transact([&](editable_workspace& files) {
    auto const lines_matching = [&](std::string const& pattern) {
      std::vector<std::size_t> lines;
      for (auto const& match : files.search({pattern, "text"}).matches) lines.push_back(match.line);
      return lines;
    };
    for (int round = 0; round < 3000; ++round) {
      auto const pattern = roll.text(pieces, 6);
      std::vector<std::size_t> expected;
      try {
        expected = lines_matching("(?#a comment turns the shortcut off)" + pattern);
      } catch (error const&) {
        continue;
      }
      CAPTURE(pattern);
      CHECK(lines_matching(pattern) == expected);
      ++compared;
    }
  });
  CHECK(outcome.reason.empty());
  CHECK(compared > 1000);
}

TEST_CASE("search finds the lines that ripgrep does") {
  dice roll(5);
  std::string text;
  for (int line = 0; line < 400; ++line)
    text += roll.text({"class", "Class", "_error", " ", ":", "a.b", "7", "\t", "\u00C9", "\u00E9", "\u03A3",
                       "\u03C2", "\u4E2D", "\u212A", "k"},
                      6) +
            '\n';
  world w({{"a", text}});
  for (auto const* const pattern : {"class",
                                    R"(a\.b)",
                                    R"(class.*_error\s*:?)",
                                    R"(_error|\d:|^k)",
                                    "[a-c]{2}",
                                    R"([^\x00-\x7F]$)",
                                    R"(\bclass\b)",
                                    R"(^\w+$)",
                                    "\u00E9k",
                                    "\u03C3",
                                    R"(\p{Han}.)",
                                    "(Class|k)+_error",
                                    "^.{3}$",
                                    "k ",
                                    R"(\p{Greek}|7k)",
                                    "[a-k]{3}",
                                    R"(\w{12,}|\s{3})",
                                    ".{25}",
                                    R"(\p{L}{7})",
                                    "[\u212A]:",
                                    "[\u00E9\u4E2D]?7"})
    for (bool const folds : {false, true}) {
      CAPTURE(pattern, folds);
      auto const theirs = run_command({{"rg", "--no-config", "--with-filename", "--line-number",
                                        "--max-count=200", folds ? "-i" : "-s", pattern, "a"},
                                       w.repo.path()})
                              .output;
      auto const ours = w.ask(search_for(pattern, {{"ignore_case", folds}}));
      CHECK(ours.substr(0, ours.find('[')) == (theirs.empty() ? "no matches\n" : theirs));
    }
}

TEST_CASE("a search names the files that it skipped") {
  world w({{"a", "word\n"}, {"wide", std::string("\xFF\xFEw\0", 4)}, {"image", std::string("\0other", 6)}});
  for (int at = 10; at < 35; ++at) w.repo.write({{std::to_string(at) + ".key", "lone\n"}});
  CHECK_THAT(w.ask(search_for("word")),
             has("a:1:word\n[not searched: wide (UTF-16)]\n[not searched: 10.key, 11.key, ") &&
                 has("29.key and 5 more (hidden, for having a secret)]\n") && !has("image"));
}

TEST_CASE("minified files do not fail a search, and their short lines are still searched") {
  file_map files{{"z.js", "if (a) {\n"}};
  for (int at = 0; at < 12; ++at)
    files[std::to_string(at) + ".js"] = repeated("if(a){b()};", 5000) + "\nif (b) {\n";
  world w(files);
  CHECK_THAT(w.ask(search_for(R"(if.*\(.*\).*\{$)")),
             has("z.js:1:") && has("9.js:2:") && has("not searched: 0.js, 1.js") && has("very long lines"));
}
