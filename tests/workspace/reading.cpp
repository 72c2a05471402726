#include "support/world.hpp"

TEST_CASE("read_file numbers the lines, and returns a long file in pages") {
  world w({{"a.txt", "one\ntwo\nthree"},
           {"empty", ""},
           {"dos", "\xEF\xBB\xBFone\r\ntwo\r\n"},
           {"bin", std::string("a\0b", 3)}});
  CHECK(w.ask(read_file("./a.txt")) == "1\tone\n2\ttwo\n3\tthree\n");
  CHECK(w.ask(call("read_file", {{"path", "a.txt"}, {"offset", 2}, {"limit", 1}})) ==
        "2\ttwo\n[cut at line 2 of 3; go on with offset 3]");
  CHECK(w.ask(read_file("dos")) == "1\tone\n2\ttwo\n");
  CHECK(w.ask(read_file("empty")) == "[an empty file]");
  CHECK_THAT(w.ask(read_file("bin")), has("binary"));
  CHECK_THAT(w.ask(call("read_file", {{"path", "a.txt"}, {"offset", 4}})), refused() && has("3 lines"));
  CHECK_THAT(w.ask(read_file("nothing")), refused() && has("no file nothing"));
  CHECK_THAT(w.ask(read_file("a.txt/b")), refused() && has("is a file"));
}

TEST_CASE("results are bounded, and say when they were cut") {
  world w({{"line", repeated("é", 200'000)}, {"many", repeated("some match\n", 50'000)}});
  file_map files;
  for (int at = 0; at < 1100; ++at) files[(at < 1050 ? "big/" : "small/") + std::to_string(at)] = "x\n";
  w.repo.write(files);
  w.repo.write({{"many", repeated("another match\n", 50'000)}});
  auto const results = w.play({read_file("line"), read_file("many"), search_for("match"), search_for("é"),
                               call("list_files"), call("diff")});
  for (auto const& result : results) {
    CHECK(result.size() <= 65'536);
    CHECK_THAT(result, has("[cut"));
    CHECK_THAT(result, !has("\uFFFD"));
  }
  CHECK_THAT(results[4], has("small/ (50)"));
  CHECK_THAT(results[5], has("1101 files changed") && has("small/1099"));
}

TEST_CASE("a file past the size limit is refused at once, and search says that it skipped it") {
  world w;
  w.repo.write({{"huge", ""}});
  fs::resize_file(w.repo.path() / "huge", std::size_t{1} << 36U);
  CHECK_THAT(w.ask(read_file("huge")), refused() && has("larger than 64 MiB"));
  CHECK_THAT(w.ask(search_for("value")), has("a.txt:1:") && has("not searched: huge"));
}

TEST_CASE("list_files takes a folder and a glob") {
  world w({{"a.h", ""},
           {"src/b.h", ""},
           {"src/b.cpp", ""},
           {"src/in/c.cpp", ""},
           {"src/in/Makefile", ""},
           {"src.txt", ""}});
  auto const list = [&](json const& args) { return lines_in(w.ask(call("list_files", args))); };
  CHECK(list({{"path", "."}}) ==
        strings{"a.h", "src.txt", "src/b.cpp", "src/b.h", "src/in/Makefile", "src/in/c.cpp"});
  CHECK(list({{"path", "src/in/"}}) == strings{"src/in/Makefile", "src/in/c.cpp"});
  CHECK(list({{"glob", "*.h"}}) == strings{"a.h", "src/b.h"});
  CHECK(list({{"glob", "src/*.{h,cpp}"}}) == strings{"src/b.cpp", "src/b.h"});
  CHECK(list({{"glob", "Makefile"}}) == strings{"src/in/Makefile"});
  CHECK(list({{"path", "src"}, {"glob", "in/*.cpp"}}) == strings{"src/in/c.cpp"});
  CHECK(list({{"path", "src"}, {"glob", "!in/**"}}) == strings{"src/b.cpp", "src/b.h"});
  CHECK(list({{"glob", "*.py"}}) == strings{"no files"});
  CHECK_THAT(list({{"path", "nowhere"}}).at(0), refused());
}

TEST_CASE("a handle's diff shows uncommitted work as git does") {
  world w({{"edit", "a\nb\nc\n"},
           {"gone", "x\n"},
           {"run", "x\n"},
           {"same", "x\n"},
           {"with space", "no newline"}});
  w.repo.write({{"edit", "a\nB\nc\n"},
                {"new", "fresh\n"},
                {"same", "x\n"},
                {"with space", "still none"},
                {"empty", ""}});
  fs::remove(w.repo.path() / "gone");
  fs::permissions(w.repo.path() / "run", fs::perms::owner_exec, fs::perm_options::add);
  w.run(agent<lead>(tool("patch", "", [](workspace<cap::read>& files) { return files.diff(); })),
        {{"root", {call("patch"), "over"}}});
  auto const ours = w.model->tool_results().at(0);
  CHECK(w.ask(call("diff", {{"path", "same"}})) == "no differences");
  CHECK_THAT(w.ask(call("diff", {{"path", "gone"}})), has("-x") && !has("fresh"));

  w.repo.git({"add", "--all"});
  auto theirs = lines_in(w.repo.git({"diff", "--cached", "--no-renames"}));
  std::erase_if(theirs, [](auto const& line) { return line.starts_with("index "); });
  CHECK(lines_in(ours) == theirs);
}

TEST_CASE("a revision is read from objects alone, against a base, in a bare repository too") {
  world w({{"a.txt", "first\n"}, {".env", "CANARY\n"}, {"gone", "x\n"}});
  fs::remove(w.repo.path() / "gone");
  fs::create_symlink("a.txt", w.repo.path() / "link");
  w.repo.commit({{"a.txt", "second\n"}, {".env", "CANARY 2\n"}});
  w.repo.write({{"a.txt", "uncommitted\n"}});
  if (GENERATE(false, true)) {
    w.options.repository = w.repo.beside("bare.git");
    w.repo.git({"clone", "--bare", ".", w.options.repository});
    CHECK_THAT(w.run({}).error, has("bare repository"));
  }
  w.options.revision = "main";
  w.options.base = "main~1";
  auto const before = w.repo.state();

  auto const results =
      w.play_child({read_file("link"), call("diff"), search_for("second|CANARY"), read_file(".env")});
  CHECK(results[0] == "1\tsecond\n");
  CHECK_THAT(results[1], has("-first\n+second\n") && has("deleted file") && !has("CANARY"));
  CHECK(results[2] == "a.txt:1:second\n");
  CHECK_THAT(results[3], refused());
  CHECK_THAT(w.ask(replace_text("a.txt", "second", "third")), refused() && has("revision"));
  CHECK(w.repo.state() == before);

  w.options.revision = "no-such-branch";
  CHECK_THAT(w.run({}).error, has("no revision 'no-such-branch'"));
}

TEST_CASE("a very long line is cut, can be read on, and does not count as read") {
  world w({{"f", "a\n" + repeated("x", 3000) + "END\nb\n"}, {"huge", repeated("y", 60'000) + "END"}});
  auto const part = [](char const* path, int offset, int column) {
    return call("read_file", {{"path", path}, {"offset", offset}, {"limit", 1}, {"column", column}});
  };
  auto const results = w.play({read_file("f"), write_file("f", "new"), part("f", 2, 0), part("f", 3, 0),
                               write_file("f", "new"), read_file("huge"), part("huge", 1, 59'999),
                               write_file("huge", "new"), part("huge", 1, 70'000)});
  CHECK_THAT(results[0], has("x [cut at 2000 of 3003 bytes; for more, use offset 2, limit 1]\n3\tb\n"));
  CHECK_THAT(results[1], refused() && has("not read all"));
  CHECK_THAT(results[2], has("xEND\n"));
  CHECK_THAT(results[4], !refused());
  CHECK_THAT(results[5], has("column 2001]"));
  CHECK(results[6] == "1\tyyEND\n");
  CHECK_THAT(results[7], refused());
  CHECK_THAT(results[8], refused() && has("past the end"));
}

TEST_CASE("a search gives context lines as git grep does") {
  world w({{"a", "hit\n2\n3\nhit\nhit\n6\n7\n8\n9\n10\n11\nhit\n13"}, {"b", "1\n\nhit\n"}});
  auto const lines = GENERATE(1, 2, 3, 40);
  CHECK(w.ask(search_for("hit", {{"context", lines}})) ==
        w.repo.git({"grep", "-n", "-C" + std::to_string(lines), "hit"}));
}
