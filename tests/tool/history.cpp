#include "support/world.hpp"

namespace {

auto historians() {
  return agent<lead>(tools::editing, tools::history, child<reader<role::scout>>(tools::history));
}

/// Returns what the root is told for one call of `history`.
std::string history_of(world& w, json const& args = json::object()) {
  w.run(historians(), {{"root", {call("history", args), "over"}}});
  return w.model->tool_results().at(0);
}

/// Commits everything, and returns the short id.
std::string commit_as(world const& w, std::string const& message, file_map const& files = {}) {
  w.repo.write(files);
  w.repo.git({"add", "--all", "--force"});
  w.repo.git({"commit", "--quiet", "--allow-empty", "--date=2020-02-03T23:30:00-0500", "--message", message});
  return w.repo.git({"rev-parse", "HEAD"}).substr(0, 7);
}

std::string id_of(world const& w, std::string const& rev) {
  return lines_in(w.repo.git({"rev-parse", rev})).at(0);
}

std::string numbered_lines(std::string const& word, int count) {
  std::string text;
  for (int at = 1; at <= count; ++at) text += word + ' ' + std::to_string(at) + '\n';
  return text;
}

/// Returns the short id of each line's commit in a blame.
strings blamed_ids(std::string const& blame) {
  strings ids;
  std::string id;
  for (auto const& line : lines_in(blame))
    if (line.find('\t') == std::string::npos)
      id = line.substr(0, 7);
    else
      ids.push_back(id);
  return ids;
}

} // namespace

TEST_CASE("the log lists the commits of a path, newest first, a page at a time") {
  world w;
  auto const first = commit_as(w, "First\n\nBody", {{"src/b", "1\n"}});
  commit_as(w, "Elsewhere", {{"c", "1\n"}});
  auto const second = commit_as(w, "Second", {{"src/b", "2\n"}});
  CHECK(history_of(w, {{"path", "src"}}) == "[commits up to " + second + "]\n" + second +
                                                " 2020-02-03 scratch: Second\n" + first +
                                                " 2020-02-03 scratch: First\n");
  CHECK_THAT(history_of(w, {{"offset", 2}, {"limit", 1}}),
             has("Elsewhere") && has("offset 3") && !has("Second") && !has("First"));
  CHECK_THAT(history_of(w, {{"offset", 5}}), refused());
  CHECK_THAT(history_of(w, {{"path", "never"}}), has("no commits"));
}

TEST_CASE("history follows a rename, and knows a file that was deleted") {
  auto const text = numbered_lines("line", 20);
  world w;
  auto const added = commit_as(w, "Add", {{"dir/old", text}});
  fs::remove_all(w.repo.path() / "dir");
  auto const moved = commit_as(w, "Move", {{"new", text + "more\n"}, {"dir", "now a file\n"}});
  CHECK_THAT(history_of(w, {{"path", "new"}}), has("Move\n") && has("Add [as dir/old]"));
  CHECK_THAT(history_of(w, {{"rev", moved}}),
             has("renamed dir/old to new") && has("+more") && !has("line 1\n"));
  CHECK(blamed_ids(history_of(w, {{"path", "new"}, {"blame", true}, {"offset", 20}})) ==
        strings{added, moved});
  CHECK_THAT(history_of(w, {{"path", "dir/old"}}), has("Move") && has("Add"));
  CHECK_THAT(history_of(w, {{"path", "dir/old"}, {"blame", true}}), has("deleted") && has("20\tline 20"));
}

TEST_CASE("a commit's diff is limited to a path and to a page, and names the files that are left") {
  world w;
  commit_as(w, "Subject\n\nThe reason.", {{"big", numbered_lines("line", 9000)}, {"last", "END\n"}});
  auto const page = history_of(w, {{"rev", "HEAD"}});
  CHECK_THAT(page,
             has("The reason.") && has("+line 1\n") && has("Not shown in full:\nbig\nlast") && !has("END"));
  CHECK(page.size() < 50'000);
  CHECK_THAT(history_of(w, {{"rev", "HEAD"}, {"offset", 9000}}), has("+line 9000") && has("+END"));
  CHECK_THAT(history_of(w, {{"rev", "HEAD"}, {"path", "last"}}), has("+END") && !has("big"));
}

TEST_CASE("blame groups lines, and marks those that the user or the draft has changed") {
  world w;
  auto const first = commit_as(w, "First", {{"f", "a\nb\nc\nd\ne\n"}});
  auto const second = commit_as(w, "Second", {{"f", "a\nb\nC\nd\ne\n"}});
  w.repo.write({{"f", "user\r\na\r\nb\r\nC\r\nd\r\ne\r\n"}});
  w.run(agent<lead>(tools::editing, child<editor>(tools::editing, tools::history)),
        {{"root", {dispatch({task("a", "editor")}), "over"}},
         {"a",
          {replace_text("f", "d\ne", "d\ndraft"), call("history", {{"path", "f"}, {"blame", true}}),
           yield("ok")}}});
  CHECK(w.model->tool_results("a").at(1) == "[blame at " + second + "]\nnot committed\n1\tuser\n" + first +
                                                " 2020-02-03 scratch: First\n2\ta\n3\tb\n" + second +
                                                " 2020-02-03 scratch: Second\n4\tC\n" + first +
                                                "\n5\td\nnot committed\n6\tdraft\n");
  CHECK(blamed_ids(history_of(w, {{"path", "f"}, {"blame", true}, {"rev", "HEAD~"}})) == strings(5, first));
  CHECK_THAT(history_of(w, {{"blame", true}}), refused());
}

TEST_CASE("the log and blame agree with git on a history with merges") {
  dice random(GENERATE(1U, 2U));
  world w({{"dir/f", numbered_lines("line", 40)}});
  auto const edit = [&](std::string const& name) {
    auto lines = lines_in(w.repo.read("dir/f"));
    lines.at(random.below(lines.size())) = name + (random.below(2) == 0 ? "" : "\nand " + name);
    commit_as(w, name, {{random.below(4) == 0 ? "other" : "dir/f", detail::join(lines, "\n") + '\n'}});
  };
  for (auto const* const side : {"a", "b", "c", "d", "e"}) {
    w.repo.git({"checkout", "-qb", side});
    edit(std::string("side ") + side);
    w.repo.git({"checkout", "-q", "-"});
    edit(std::string("main ") + side);
    w.repo.git({"merge", "-q", "--no-edit", random.pick({"-Xours", "-Xtheirs", "-sours"}), side});
  }
  auto const ids_in = [](std::string const& text) {
    strings ids;
    for (auto const& line : lines_in(text))
      if (!line.starts_with('[')) ids.push_back(line.substr(0, 7));
    return ids;
  };
  CHECK(blamed_ids(history_of(w, {{"path", "dir/f"}, {"blame", true}})) ==
        ids_in(w.repo.git({"blame", "--root", "dir/f"})));
  CHECK(ids_in(history_of(w, {{"path", "dir/f"}})) ==
        ids_in(w.repo.git({"log", "--format=%H", "--", "dir/f"})));
}

TEST_CASE("history shows nothing of a hidden, ignored or secret file") {
  world w;
  w.options.hide = {"closed"};
  w.options.secrets = {"CANARY-value-1234"};
  commit_as(w, "Use CANARY-value-1234 \xFF",
            {{".env", "A=CANARY\n"},
             {"closed/f", "CANARY closed\n"},
             {"out/f.local", "CANARY ignored\n"},
             {"code", "key = CANARY-value-1234\n"},
             {"moves", "CANARY moves\n"},
             {"plain", "PLAIN\n"}});
  w.repo.git({"rm", "-rq", "out"});
  w.repo.git({"mv", "moves", ".env.local"});
  commit_as(w, "Clean", {{".gitignore", "out/\n"}, {"code", "key = none\n"}});
  if (GENERATE(false, true)) w.options.revision = "HEAD";

  CHECK_THAT(history_of(w, {{"rev", "HEAD~"}}), has("Use [key]") && has("+PLAIN") &&
                                                    has("code: changed, but not shown") && !has(".env") &&
                                                    !has("closed") && !has("f.local") && !has("-value"));
  CHECK_THAT(history_of(w, {{"rev", "HEAD"}}), has("+out/") && !has("CANARY") && !has(".env"));
  for (auto const* const path : {".env", "closed/f", "out/f.local", ".git/config", "../x"})
    for (auto args : {json::object(), json{{"rev", "HEAD~"}}, json{{"blame", true}}}) {
      args["path"] = path;
      CHECK_THAT(history_of(w, args), refused() && !has("CANARY"));
    }
  CHECK_THAT(history_of(w, {{"path", "code"}, {"blame", true}, {"rev", "HEAD~"}}),
             refused() && has("secret"));
  CHECK_THAT(history_of(w, {{"path", "code"}, {"blame", true}}), has("key = none"));
}

TEST_CASE("a narrowed agent sees only the commits and the names of its own paths") {
  world w;
  auto const outside = commit_as(w, "OUTSIDE", {{"private/p", "one\ntwo\n"}});
  fs::remove_all(w.repo.path() / "private");
  auto const inside = commit_as(w, "Inside", {{"src/p", "one\ntwo\n"}, {"top", "OUTSIDE\n"}});
  commit_as(w, "OUTSIDE too", {{"top", "2\n"}});
  w.run(historians(),
        {{"root",
          {dispatch({task("a", "scout", {{"allowed_paths", {GENERATE("src", "src/*", "**/src/p")}}})}),
           "over"}},
         {"a",
          {std::vector{call("history"), call("history", {{"path", "src"}}),
                       call("history", {{"path", "src/p"}}), call("history", {{"rev", inside}}),
                       call("history", {{"path", "src/p"}, {"blame", true}}),
                       call("history", {{"rev", outside}}), call("history", {{"path", "top"}})},
           yield("ok")}}});
  auto const results = w.model->tool_results("a");
  for (std::size_t at = 0; at < 7; ++at) {
    CHECK_THAT(results.at(at), !has("OUTSIDE") && !has("private"));
    CHECK_THAT(results.at(at), has(at < 5 ? "Inside" : "paths that you may use"));
  }
}

TEST_CASE("rev names a commit of a branch or a tag, and nothing else") {
  world w({{"a.txt", "1\n"}, {".env", "A=CANARY\n"}});
  w.repo.git({"checkout", "-qb", "side"});
  commit_as(w, "On the side");
  w.repo.git({"tag", "-am", "tag", "v1"});
  w.repo.git({"checkout", "-q", "-"});
  w.repo.write({{"a.txt", "CANARY\n"}, {"untracked", "CANARY\n"}});
  w.repo.git({"stash", "-qu"});
  for (auto const& rev : strings{"HEAD:.env", id_of(w, "HEAD:.env"), id_of(w, "HEAD^{tree}"), "stash",
                                 "stash@{0}", id_of(w, "stash"), "stash^3", ":/side", "HEAD..side", "HEAD~9"})
    CHECK_THAT(history_of(w, {{"rev", rev}}), refused() && has("names no commit"));
  for (auto const* const rev : {"side", "v1"}) CHECK_THAT(history_of(w, {{"rev", rev}}), has("On the side"));
}

TEST_CASE("history works in every kind of repository, and says what a clone lacks") {
  world w;
  auto const second = commit_as(w, "Second", {{"a.txt", "old value\ntwo\n"}});
  commit_as(w, "Third", {{"a.txt", "old value\ntwo\nthree\n"}});
  w.options.repository = w.repo.beside("other");
  auto const clone = [&](std::string const& option) {
    w.repo.git({"config", "uploadpack.allowFilter", "true"});
    w.repo.git({"clone", "-q", option, "file://" + w.repo.path().string(), w.options.repository});
  };
  json const blame{{"path", "a.txt"}, {"blame", true}};

  SECTION("a linked worktree") {
    w.repo.git({"worktree", "add", "-q", w.options.repository, "HEAD~"});
    CHECK_THAT(history_of(w), has("Second") && !has("Third"));
  }
  SECTION("a bare repository") {
    clone("--bare");
    w.options.revision = second;
    CHECK_THAT(history_of(w), has("Second") && !has("Third"));
    CHECK_THAT(history_of(w, {{"rev", "HEAD"}}), has("+two"));
    CHECK_THAT(history_of(w, blame), has("Second\n2\ttwo"));
  }
  SECTION("a shallow clone") {
    clone("--depth=2");
    CHECK_THAT(history_of(w), has("Second") && has("shallow clone"));
    CHECK_THAT(history_of(w, {{"rev", second}}), has("shallow clone") && !has("+old"));
    CHECK_THAT(history_of(w, {{"rev", "HEAD~2"}}), refused() && has("shallow clone"));
    CHECK_THAT(history_of(w, blame), has("Second [or earlier") && has("Third\n3\tthree"));
  }
  SECTION("a partial clone") {
    clone("--filter=blob:none");
    CHECK_THAT(history_of(w, {{"path", "a.txt"}}), has("Second"));
    CHECK_THAT(history_of(w, {{"rev", "HEAD"}}), has("partial clone"));
    CHECK_THAT(history_of(w, blame), has("Third [or earlier"));
  }
  SECTION("an empty repository") {
    w.repo.git({"init", "-q", w.options.repository});
    CHECK(history_of(w) == "there are no commits yet");
  }
}

TEST_CASE("history heeds cancellation, and on a worker says whose history it is") {
  world const w({{"sent", "1\n"}, {"unsent", "CANARY\n"}});
  auto const files =
      std::make_shared<detail::repository>(detail::repository_settings{.place = w.repo.path()});
  auto const sent = std::make_shared<detail::file_table const>(
      detail::file_table{{files->snapshot()->file_at("sent")}, {}});
  std::stop_source stop;
  agent_identity const who{};
  cancellation const cancel{stop.get_token()};
  detail::resource_map const resources;
  detail::invocation on_worker{{files, {}, sent, sent}, {who, cancel}, resources, 1};
  auto const& body = detail::history_tools().front()->body;
  CHECK_THAT(body(on_worker, {{"rev", "HEAD"}}),
             has("worker's own clone, at " + id_of(w, "HEAD").substr(0, 7)) && has("+1") && !has("unsent"));
  stop.request_stop();
  CHECK_THROWS_AS(body(on_worker, json::object()), stopped_error);
}

TEST_CASE("a commit's lock file is shown only when it is asked for by path") {
  world w({{"Cargo.lock", "old\n"}, {"a.txt", "old\n"}});
  w.repo.commit({{"Cargo.lock", "LOCKED\n"}, {"a.txt", "new\n"}});
  w.run(agent<lead>(tools::history),
        {{"root",
          {call("history", {{"rev", "HEAD"}}), call("history", {{"rev", "HEAD"}, {"path", "Cargo.lock"}}),
           "over"}}});
  CHECK_THAT(w.model->tool_results().at(0), has("+new") && has("Cargo.lock: changed") && !has("LOCKED"));
  CHECK_THAT(w.model->tool_results().at(1), has("+LOCKED"));
}
