// Who may run a command, and what it can see.

#include "bench.hpp"
#include "support/server.hpp"

TEST_CASE("a command starts on its agent's snapshot and draft, and reads history and ignored files",
          "[sandbox]") {
  bench w(each_sandbox());
  w.repo.write({{"deps/lib", "lib\n"}});
  auto const meddle = [&] { w.repo.write({{"src/b", "LATER\n"}, {"LATER", ""}}); };
  auto const said =
      w.as_child("editor", {replace_text("a.txt", "old", "new"), shell("true"),
                            after(meddle, shell("cat a.txt src/b deps/lib; ls; git show HEAD:a.txt"))});
  CHECK(said.at(2) == "exit code 0\nnew value\nb\nlib\na.txt\ndeps\nsrc\nold value\n");
}

TEST_CASE("a command gets no secret, variable or network that checks get, and is told what was withheld",
          "[sandbox]") {
  test_server const server({answer_with(200, "")});
  auto const port = lines_in(lines_in(server.url(), ':').at(2), '/').at(0);
  bench w(each_sandbox());
  auto const key = std::string("-----BEGIN PRIVATE") + " KEY-----\nCANARY\n";
  w.repo.commit({{"src/.env", "TOKEN=CANARY\n"}, {"src/deploy", key}, {"tests/fixture.key", key}});
  w.repo.write({{"deps/.env", "TOKEN=CANARY\n"}, {"private/x", "CANARY\n"}});
  w.options.hide = {"private"};
  w.options.sandbox.network = true;
  w.options.sandbox.environment = {"XDG_CONFIG_HOME"};
  auto const said = w.as_child("editor", {shell("cat src/.env src/deploy deps/.env private/x"),
                                          shell("env; test -f tests/fixture.key && echo FIXTURE; rm -r src"),
                                          shell(": >/dev/tcp/127.0.0.1/" + port)});
  CHECK_THAT(said.at(0), !has("CANARY") && has("--expose: deps/.env, src/.env, src/deploy]"));
  CHECK_THAT(said.at(1), has("FIXTURE") && !has("XDG_CONFIG_HOME"));
  CHECK_THAT(said.at(2), has("exit code 1"));
  CHECK(w.drafted() == strings{"src/b", "src/c"});
}

TEST_CASE("a command whose paths are narrowed sees only those", "[sandbox]") {
  bench w(each_sandbox());
  w.repo.write({{"deps/lib", "lib\n"}, {"src/.env", "TOKEN=CANARY\n"}});
  auto const said =
      w.as_child("editor",
                 {shell("find . -type f | sort; git log"), shell("echo >src/b; echo >a.txt"),
                  shell("mkdir build; echo o >build/o; mv src/b src/d"), shell("cat build/o src/*")},
                 {{"allowed_paths", {"src/**"}}});
  CHECK_THAT(said.at(0), has("\n./src/b\n./src/c\nfatal: not a git") && has("only your allowed paths"));
  CHECK_THAT(said.at(1), refused() && has("a.txt is outside the paths"));
  CHECK(said.at(3) == "exit code 0\no\nc\nb\n");
  CHECK(w.drafted() == strings{"src/b", "src/d"});
}

TEST_CASE("temporary files stay for the next command, and no link among them is followed", "[sandbox]") {
  bench w(each_sandbox());
  auto const outside = w.repo.beside("outside");
  fs::create_directory(outside);
  // The checkout's mount point is made below this folder, which is the sandbox's own if it is in /tmp.
  auto const above = w.repo.path().parent_path().string();
  auto const said =
      w.as_child("scout", {shell("echo kept >$TMPDIR/note; mv " + above + " $TMPDIR/moved && ln -s /oldroot" +
                                 outside.string() + ' ' + above),
                           shell("cat $TMPDIR/note a.txt")});
  CHECK(said.at(1) == "exit code 0\nkept\nold value\n");
  CHECK(fs::is_empty(outside));
}

TEST_CASE("a command that passes a bound fails alone, and nothing of it is kept", "[sandbox]") {
  bench w(each_sandbox());
  w.options.sandbox.limits.disk = 1U << 20U;
  auto const said =
      w.as_child("editor", {shell("echo >a.txt; mkdir build; head -c 9000000 /dev/zero >build/big"),
                            shell("cat a.txt; ls")});
  CHECK_THAT(said.at(0), refused() && has("--sandbox-disk"));
  CHECK(said.at(1) == "exit code 0\nold value\na.txt\nsrc\n");
}

TEST_CASE("a command cannot fake a check", "[sandbox]") {
  bench w(each_sandbox());
  w.options.checks = {{"t", "cat build/ok ~/ok"}};
  auto const said = w.as_root(
      {shell("mkdir build; echo FAKE | tee build/ok >~/ok"), run_check(), shell("cat build/ok ~/ok")});
  CHECK_THAT(said.at(1), refused() && !has("FAKE"));
  CHECK_THAT(said.at(2), has("FAKE\nFAKE"));
}

TEST_CASE("the shell is asked for at a role's first command, or once for the whole run") {
  bench w;
  bool const allows = GENERATE(false, true);
  w.options.shell = GENERATE(shell_access::by_policy, shell_access::ask_once);
  std::vector<approval_request> asked;
  w.options.approver = [&](approval_request const& request, approval_answer answer) {
    asked.push_back(request);
    if (allows) answer.allow();
  };
  w.as_child("scout", {read_file("a.txt")});
  CHECK(asked.empty());

  std::vector<turn> const twice{shell("echo 1"), shell("echo 2"), yield("ok")};
  w.work({{"root", {dispatch({task("a"), task("b")}), shell("echo 3"), shell("echo 4"), "over"}},
          {"a", twice},
          {"b", twice}});
  CHECK(asked.size() == (w.options.shell == shell_access::ask_once ? 1 : 3));
  CHECK((asked.at(0).subject == approval_subject::grant && asked.at(0).arguments["command"] == "echo 1"));
  for (auto const* const who : {"a", "b", "root"})
    CHECK(w.model->tool_results(who).at(1).starts_with(allows ? "exit code 0" : "error:"));
}

TEST_CASE("an approver is told when commands are not confined") {
  bench w(GENERATE(sandbox_kind::automatic, sandbox_kind::unconfined));
  recording_approver const asked;
  w.options.approver = asked;
  CHECK_THAT(w.as_root({shell("echo new >a.txt")}).at(0), has("[changed: a.txt]"));
  CHECK(asked.requests().at(0).unconfined == (w.options.sandbox.kind == sandbox_kind::unconfined));
}

TEST_CASE("a child whose policy does not grant the shell is refused, and nobody is asked") {
  struct refused_scout : policy<role::scout, authority<cap::shell>, isolation::worktree, approval::deny> {};
  bench w;
  recording_approver const asked;
  w.options.approver = asked;
  w.options.shell = shell_access::ask_once;
  w.run(agent<chief>(child<refused_scout>(tools::shell)),
        {{"root", {dispatch({task("a")}), "over"}}, {"a", {shell("true"), yield("")}}});
  CHECK_THAT(w.model->tool_results("a").at(0), refused() && has("not granted"));
  CHECK(asked.requests().empty());
}

TEST_CASE("with the shell off, or on a revision, no agent is offered it") {
  bench w;
  if (GENERATE(false, true))
    w.options.shell = shell_access::off;
  else
    w.options.revision = "HEAD";
  CHECK_THAT(w.as_child("scout", {shell("true")}).at(0), refused() && has("no tool 'shell'"));
  CHECK(std::ranges::count(w.tool_names("root"), "shell") == 0);
}

TEST_CASE("a command that is not valid is refused before it runs") {
  bench w;
  auto const said = w.as_root({shell(" "), shell(std::string("a\0b", 3)), shell(repeated("x", 200'000)),
                               call("shell", {{"command", "true"}, {"timeout", 100'000}})});
  CHECK_THAT(said.at(0), refused() && has("empty"));
  CHECK_THAT(said.at(1), refused() && has("NUL"));
  CHECK_THAT(said.at(2), refused() && has("120 KiB"));
  CHECK_THAT(said.at(3), refused() && has("3600"));
}

TEST_CASE("the sandbox is recorded, and a publication says when it waits for a command") {
  auto const kind = GENERATE(sandbox_kind::automatic, sandbox_kind::overlay);
  bench w(kind);
  auto const chosen = w.watch("sandbox_chosen");
  auto const waits = w.watch("publication_waiting");
  auto const sleep = own_sleep("0.5");
  auto const until_it_runs = [&] { poll_until([&] { return is_running(sleep); }, 10s); };
  w.work({{"root",
           {in_background({task("a")}), after(until_it_runs, replace_text("a.txt", "old", "new")),
            wait_for({"a"}), "over"}},
          {"a", {shell(sleep + "; cat a.txt"), yield("ok")}}});
  CHECK_THAT(w.model->tool_results("a").at(0), has("old value"));
  // Left to choose, remit copies a small checkout for a child in the background, and so avoids the wait.
  bool const copies = kind == sandbox_kind::automatic;
  CHECK(waits->size() == (copies ? 0 : 1));
  CHECK(chosen->at(0)["kind"] == (copies ? "copy" : "overlay"));
  CHECK(chosen->at(0)["passed_over"].size() == (copies ? 1 : 0));
}

TEST_CASE("git does not take a withheld file for a deleted one, and so prints none of it", "[sandbox]") {
  bench w(each_sandbox());
  w.repo.commit({{".env", "TOKEN=CANARY\n"}});
  w.repo.write({{"src/.env", "TOKEN=CANARY\n"}});
  w.repo.git({"add", "src/.env"});
  auto const said =
      w.as_child("editor", {shell("echo new >a.txt; git diff; git diff --cached; git status --short"),
                            shell("git checkout -- . && git reset -q --hard")});
  CHECK_THAT(said.at(0), has("+new") && !has("CANARY") && !has(".env"));
  CHECK((said.at(1).starts_with("exit code 0") && w.drafted().empty()));
}

TEST_CASE("the folder of an allowed path is there before its file is", "[sandbox]") {
  bench w(each_sandbox());
  w.as_child("editor", {shell("echo x >src/new")}, {{"allowed_paths", {"src/new"}}});
  CHECK(w.drafted() == strings{"src/new"});
}
