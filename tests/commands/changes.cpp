// What becomes of a command's writes.

#include "bench.hpp"

#include <remit/transaction/publish.hpp>
#include <remit/transaction/state_folder.hpp>

#include <fstream>
#include <thread>

TEST_CASE("a scout's writes are dropped, and it is told so", "[sandbox]") {
  bench w(each_sandbox());
  auto const before = w.repo.state();
  auto const said = w.as_child(
      "scout",
      {shell("sed -i s/old/new/ a.txt; rm -r src; mkdir d build; echo >d/x; echo out >build/o; cat a.txt"),
       read_file("a.txt"), shell("cat a.txt src/b build/o; ls")});
  CHECK_THAT(said.at(0), !refused() && has("exit code 0\nnew value") && has("dropped") &&
                             has("a.txt, d/x, src/b, src/c"));
  CHECK_THAT(said.at(1), has("old value"));
  CHECK(said.at(2) == "exit code 0\nold value\nb\nout\na.txt\nbuild\nsrc\n");
  CHECK((w.drafted().empty() && w.repo.state() == before));
  CHECK(fs::is_empty(state_folder(w.repo.path()) / "scratch"));
}

TEST_CASE("every kind of change joins an editor's draft, is merged, and is undone", "[sandbox]") {
  bench w(each_sandbox());
  w.repo.commit({{"gone", "x\n"}, {"run.sh", "true\n"}, {"leaf", "leaf\n"}, {"tree/in", "in\n"}});
  fs::permissions(w.repo.path() / "src/c", fs::perms::owner_read | fs::perms::owner_write);
  auto const before = w.repo.state();
  auto const said = w.as_child(
      "editor",
      {shell(
           R"(sed -i s/old/new/ a.txt; printf '\0\377' >bin; chmod +x run.sh; ln -s a.txt link; rm gone; git mv src lib)"),
       shell("rm leaf; mkdir leaf; echo 1 >leaf/x; rm -r tree; echo 2 >tree; mv lib/c lib/d; ls"),
       read_file("a.txt")},
      json::object(), true);
  CHECK_THAT(
      said.at(0),
      has("[changed in your private draft: a.txt, bin, gone, lib/b, lib/c, link, run.sh, src/b, src/c]"));
  CHECK_THAT(said.at(1), has("a.txt\nbin\nleaf\nlib\nlink\nrun.sh\ntree\n"));
  CHECK_THAT(said.at(2), has("new value"));
  auto const top = w.repo.path();
  CHECK((w.repo.read("bin") == std::string("\0\377", 2) && w.repo.read("leaf/x") == "1\n" &&
         w.repo.read("tree") == "2\n"));
  CHECK((fs::read_symlink(top / "link") == "a.txt" && !fs::exists(top / "src") && !fs::exists(top / "gone")));
  CHECK((fs::status(top / "run.sh").permissions() & fs::perms::owner_exec) != fs::perms::none);
  CHECK(fs::status(top / "lib/d").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  undo({top, state_folder(top)}, w.result.agents.at(0).agent.run_id);
  CHECK(w.repo.state() == before);
}

TEST_CASE("the root's command is one transaction, and its output is shown even if that is refused",
          "[sandbox]") {
  bench w(each_sandbox());
  std::vector<approval_request> asked;
  bool allows = false;
  w.options.approver = [&](approval_request const& request, approval_answer answer) {
    asked.push_back(request);
    if (allows || request.capability == "shell") answer.allow();
  };
  auto const command = shell("sed -i s/old/new/ a.txt; echo >new; cat a.txt; exit 3");
  auto const said = w.as_root({command, shell("cat a.txt; ls new")});
  CHECK_THAT(said.at(0), refused() && has("did not approve") && has("exit code 3\nnew value"));
  CHECK_THAT(said.at(1), has("old value") && has("No such file"));
  REQUIRE(asked.size() == 3);
  CHECK((asked[0].subject == approval_subject::call && asked[1].files == strings{"a.txt", "new"}));
  CHECK_THAT(asked[1].diff, has("+new value"));
  allows = true;
  CHECK_THAT(w.as_root({command, shell("cat a.txt")}).at(1), has("new value"));
  CHECK(w.result.changed_files == strings{"a.txt", "new"});
}

TEST_CASE("ignored files stay for the next command, and never become a change", "[sandbox]") {
  bench w(each_sandbox());
  w.repo.write({{"deps/lib", "lib\n"}, {"deps/old/x", ""}});
  auto const said = w.as_child(
      "editor",
      {shell(
           "mkdir build cache; echo 1 >build/o; echo 2 >deps/lib; rm -r deps/old; echo '*' >cache/.gitignore;"
           "echo 3 >cache/x; echo out >>.gitignore; echo 4 >out"),
       shell("cat build/o deps/lib cache/x out; ls deps")});
  CHECK(said.at(1) == "exit code 0\n1\n2\n3\n4\nlib\n");
  CHECK((w.drafted() == strings{".gitignore"} && w.repo.read("deps/lib") == "lib\n"));
}

TEST_CASE("what a command builds from its own edit is not built again", "[sandbox]") {
  bench w(each_sandbox());
  w.repo.commit({{"Makefile", "build/out: a.txt\n\tmkdir -p build; cp a.txt $@; echo BUILT\n"}});
  auto const said =
      w.as_child("editor", {shell("echo one >a.txt; make -s"), shell("make -s"), shell("sleep 0.02"),
                            replace_text("a.txt", "one", "two"), shell("make -s; cat build/out")});
  CHECK_THAT(said.at(0), has("BUILT"));
  CHECK_THAT(said.at(1), !has("BUILT"));
  CHECK_THAT(said.at(4), has("BUILT\ntwo"));
}

TEST_CASE("one refused change keeps all of a command's changes out, and the error names it", "[sandbox]") {
  bench w(each_sandbox());
  w.repo.write({{".env", "TOKEN=CANARY\n"}});
  auto const [command, named] = GENERATE(
      table<std::string, std::string>({{"echo X=1 >.env", ".env"},
                                       {"ln -s /etc/hostname out", "out goes through a link that leads out"},
                                       {"ln -s .git/config in", "in goes through"},
                                       {"ln -s .env twin", "twin is hidden"},
                                       {"truncate -s 65M big", "larger than 64 MiB: big"},
                                       {"mkdir -p $(printf 'd/%.0s' $(seq 300))", "nested more than"}}));
  auto const said =
      w.as_child("editor", {shell("echo new >a.txt; " + command + "; echo RAN"), shell("cat a.txt; ls -A")});
  CHECK_THAT(said.at(0),
             refused() && has("none of the command's changes") && has(named) && has("exit code 0\nRAN"));
  CHECK(said.at(1) == "exit code 0\nold value\n.git\n.gitignore\na.txt\nsrc\n");
  CHECK(w.drafted().empty());
}

TEST_CASE("a command may change only so many files") {
  bench w;
  auto const said = w.as_child("editor", {shell("mkdir m; cd m; seq 20001 | xargs touch"), shell("ls")});
  CHECK_THAT(said.at(0), refused() && has("may change 20000 files") && has("m/1, "));
  CHECK(said.at(1) == "exit code 0\na.txt\nsrc\n");
}

TEST_CASE("nothing is kept of a command that timed out or was cancelled, and it leaves no process",
          "[sandbox]") {
  bench w(each_sandbox());
  auto const sleep = own_sleep("100.");
  auto const command = "echo new >a.txt; echo BEGUN; setsid " + sleep + " & wait";
  auto const before = w.repo.state();
  if (GENERATE(false, true)) {
    auto const said = w.as_root({call("shell", {{"command", command}, {"timeout", 1}}), shell("cat a.txt")});
    CHECK_THAT(said.at(0), refused() && has("within 1 s") && has("timed out\n"));
    CHECK_THAT(said.at(1), has("old value"));
  } else {
    std::stop_source stop;
    w.options.stop = stop.get_token();
    std::jthread const canceller([&] {
      poll_until([&] { return is_running(sleep); }, 10s);
      stop.request_stop();
    });
    w.as_root({shell(command)});
    CHECK(w.result.status == agent_status::cancelled);
  }
  CHECK_FALSE(is_running(sleep));
  CHECK(w.repo.state() == before);
}

TEST_CASE("nothing is kept if the user edits one of the command's files while it runs", "[sandbox]") {
  bench w(each_sandbox());
  auto const sleep = own_sleep("0.3");
  std::string const edited = GENERATE("a.txt", "src/c");
  std::jthread const user([&] {
    poll_until([&] { return is_running(sleep); }, 10s);
    w.repo.write({{edited, "THE USER'S\n"}});
  });
  auto const said = w.as_child("editor", {shell(sleep + "; echo more >>a.txt; echo more >>src/b")}).at(0);
  if (edited == "a.txt")
    CHECK_THAT(said, refused() && has("while it ran: a.txt\n"));
  else
    CHECK(w.drafted() == strings{"a.txt", "src/b"});
}

TEST_CASE("nothing is kept of a command that moved HEAD, a ref or the stash", "[sandbox]") {
  bench w(each_sandbox());
  w.repo.git({"branch", "other"});
  if (GENERATE(false, true)) {
    w.repo.git({"worktree", "add", "-q", "../linked"});
    w.options.repository = w.repo.beside("linked");
  }
  std::ofstream(w.options.repository / "a.txt") << "THE USER'S\n";
  std::vector<turn> turns;
  for (std::string const move :
       {"git stash", "git -c user.name=n -c user.email=e commit -qam x", "git checkout -q other",
        "git tag v1", "git branch -qD other", "rm -rf .git", "rm -rf .git; git init -q"})
    turns.emplace_back(shell("echo new >src/b; " + move));
  auto const moves = turns.size();
  turns.emplace_back(
      shell("git stash -q; git stash pop -q; git mv src/c src/d; git branch; git tag; git stash list"));
  auto const said = w.as_root(turns);
  for (std::size_t at = 0; at < moves; ++at)
    CHECK_THAT(said.at(at), refused() && has("moved HEAD, a ref or the stash"));
  CHECK_THAT(said.at(moves), !refused() && has("other") && !has("v1") && !has("stash@"));
  CHECK(w.result.changed_files == strings{"src/c", "src/d"});
}

TEST_CASE("guards and hooks see the command, and then each file that it changed") {
  bench w;
  strings seen;
  w.options.hooks = {[&](hook_call const& step) -> objection {
    seen.push_back("hook " + std::string(step.tool) + ' ' +
                   step.args.value("path", step.args.value("command", "")));
    return step.args.value("content", "") == "bad\n" ? objection("no") : std::nullopt;
  }};
  w.options.guards = {[&](agent_identity const&, drafted_step const& step) -> objection {
    seen.push_back("guard " + step.op + ' ' + std::to_string(step.changes.size()));
    return step.args.value("command", "") == "forbidden" ? objection("no") : std::nullopt;
  }};
  auto const said =
      w.as_root({shell("rm src/b; echo >a.txt"), shell("forbidden"), shell("echo bad >x; echo >y")});
  seen.resize(6);
  CHECK(seen == strings{"hook shell rm src/b; echo >a.txt", "guard shell 0", "guard delete_file 1",
                        "hook delete_file src/b", "guard write_file 1", "hook write_file a.txt"});
  CHECK(said.at(1) == "error: a guard denied shell: no");
  CHECK_THAT(said.at(2), refused() && has("a hook denied write_file") && has("exit code 0"));
  CHECK(w.result.changed_files == strings{"a.txt", "src/b"});
}

TEST_CASE("a tool's handle decides what becomes of its command's writes") {
  bench w;
  strings commands;
  w.options.hooks = {[&](hook_call const& step) {
    if (step.tool == "shell") commands.push_back(step.args["command"]);
    return objection();
  }};
  auto const keep = tool("keep", "", [](workspace<cap::read, cap::shell, cap::draft>& files) {
    files.write("new", "old\n");
    auto const ran = files.run({"sed", "-i", "s/old/it's new/", "a.txt", "new"});
    return std::to_string(ran.changed_files.size()) + (ran.kept ? " kept: " : " dropped: ") +
           files.read("new");
  });
  auto const drop =
      tool("drop", "", [](workspace<cap::shell>& files) { return files.run({"rm", "-v", "src/b"}); });
  w.run(agent<chief>(keep, drop), {{"root", {call("keep"), call("drop"), "over"}}});
  CHECK_THAT(w.model->tool_results().at(0), has("2 kept: it's new"));
  CHECK_THAT(w.model->tool_results().at(1), has("exit code 0\nremoved") && has("dropped"));
  CHECK(w.result.changed_files == strings{"a.txt", "new"});
  CHECK(commands == strings{R"(sed -i 's/old/it'\''s new/' a.txt new)", "rm -v src/b"});
}

TEST_CASE("a folder that has ignored files in it can be moved away and back", "[sandbox]") {
  bench w(each_sandbox());
  w.repo.write({{"src/build/o", "o\n"}});
  auto const said = w.as_child(
      "editor", {shell("mv src lib"), shell("true"), shell("ls"), shell("mv lib src"), shell("cat src/b")});
  CHECK(said.at(2) == "exit code 0\na.txt\nlib\n");
  CHECK((said.at(4) == "exit code 0\nb\n" && w.drafted().empty()));
}

TEST_CASE("a source file is not lost by a move to an ignored path", "[sandbox]") {
  bench w(each_sandbox());
  auto const said =
      w.as_child("editor", {shell("git mv src deps"), shell("mkdir build; cp -p a.txt build/old; sleep 0.02"),
                            shell("rm a.txt")});
  CHECK_THAT(said.at(0), refused() && has("where they would be lost: ") && has("deps/b"));
  CHECK(w.drafted() == strings{"a.txt"});
}

TEST_CASE(
    "a tracked file is a source file whatever the ignore rules say, and a new one that stays ignored is named",
    "[sandbox]") {
  bench w(each_sandbox());
  w.repo.write({{"deps/kept", "x\n"}});
  w.repo.git({"add", "-f", "deps/kept"});
  w.as_root({shell("rm deps/kept"), shell("git checkout -- deps/kept")});
  CHECK(w.repo.read("deps/kept") == "x\n");
  CHECK_THAT(w.as_child("editor", {shell("echo >.gitignore; mkdir build; echo >build/x")}).at(0),
             has("not among the changes: build"));
}

TEST_CASE("a folder with a repository in it is not moved", "[sandbox]") {
  bench w(each_sandbox());
  w.repo.git({"init", "-q", "src"});
  CHECK_THAT(w.as_root({shell("mv src lib")}).at(0), refused() && has("src/.git"));
}
