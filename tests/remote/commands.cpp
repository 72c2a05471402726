// These tests cover the commands that children run on workers.

#include "cluster.hpp"

namespace {

bool offers_shell(cluster const& c, std::string const& id) {
  return std::ranges::count(c.far->tools(id), "shell", &tool_spec::name) > 0;
}

} // namespace

TEST_CASE("a child on a worker has the shell only if the worker, the run and its role all give it") {
  auto const [on_worker, access, role, has_shell] = GENERATE(
      table<bool, shell_access, std::string, bool>({{true, shell_access::by_policy, "scout", true},
                                                    {true, shell_access::ask_once, "runner", true},
                                                    {true, shell_access::by_policy, "finder", false},
                                                    {true, shell_access::off, "scout", false},
                                                    {true, shell_access::off, "runner", false},
                                                    {false, shell_access::by_policy, "editor", false}}));
  CAPTURE(on_worker, role);
  std::array const roles{role_variant{.name = "runner", .of = "scout", .tools = strings{"shell"}},
                         role_variant{.name = "finder", .of = "scout", .tools = strings{"read_file"}}};
  cluster c;
  c.options.shell = access;
  c.start_worker(shell_team(), {{"a", {shell("cat a.txt"), yield("Done.")}}}, {.shell = on_worker});
  REQUIRE(c.send(shell_team().with_roles(roles), task("a", role)).error.empty());
  CHECK(offers_shell(c, "a") == has_shell);
  CHECK_THAT(c.far->tool_results("a").at(0), has(has_shell ? "exit code 0\nold value" : "no tool 'shell'"));
  CHECK(c.count("command_finished", "a") == (has_shell ? 1 : 0));
  CHECK(c.count("sandbox_chosen", "a") == (has_shell ? 1 : 0));
}

TEST_CASE("the parent is asked at a worker's first command, and no command runs without its yes") {
  bool const allows = GENERATE(true, false);
  cluster c;
  recording_approver const asked([&](approval_request const&, approval_answer answer) {
    allows ? answer.allow() : answer.deny("not today");
  });
  c.options.approver = asked;
  auto const marker = c.repo.beside("ran");
  auto const touch = "touch " + marker.string();
  c.start_worker(shell_team(),
                 {{"a", {read_file("a.txt"), shell(touch), shell(touch + " # again"), yield("")}}},
                 {.sandbox = {.kind = sandbox_kind::unconfined}, .shell = true});
  CHECK(c.send(shell_team(), task("a")).status == agent_status::completed);
  auto const requests = asked.requests();
  REQUIRE(requests.size() == 1);
  CHECK((requests[0].agent.id == "a" && requests[0].capability == "shell"));
  CHECK(requests[0].arguments == json{{"command", touch}});
  CHECK(fs::exists(marker) == allows);
  CHECK_THAT(c.far->tool_results("a").at(2), has(allows ? "exit code 0" : "did not approve: not today"));
  CHECK(c.result.denials.size() == (allows ? 0 : 2));
}

TEST_CASE("the parent's guards see a worker's command, and then each file that it changed") {
  cluster c;
  strings seen;
  c.options.guards = {[&](agent_identity const&, drafted_step const& step) {
    seen.push_back(step.op);
    return step.args.value("command", "") == "touch c" || step.args.value("path", "") == "b" ? objection("no")
                                                                                             : objection();
  }};
  c.start_worker(shell_team(), {{"a", {shell("touch c"), shell("rm a.txt; touch b"), yield("")}}},
                 {.shell = true});
  CHECK(c.send(shell_team(), task("a", "editor")).patch.empty());
  CHECK(seen == strings{"shell", "shell", "delete_file", "write_file"});
  CHECK(c.count("command_finished", "a") == 1);
}

TEST_CASE("a slow answer costs no worker, and holds up no other child") {
  cluster c;
  std::atomic<bool> is_asked = false;
  std::atomic<bool> has_sibling_ended = false;
  c.options.listeners.emplace_back([&](event const& happened) {
    if (happened.type == "agent_finished" && happened.agent.id == "b") has_sibling_ended = true;
  });
  c.options.approver = [&](approval_request const&, approval_answer answer) {
    is_asked = true;
    await([&] { return has_sibling_ended.load(); });
    std::this_thread::sleep_for(c.server.settings().lease * 9 / 2); // No side waits this long in silence.
    answer.allow();
  };
  c.start_worker(
      shell_team(),
      {{"a", {shell("echo RAN"), yield("")}},
       {"b", {after([&] { await([&] { return is_asked.load(); }); }, read_file("a.txt")), yield("")}}},
      {.shell = true});
  c.run(shell_team(), {{"root", {dispatch({task("a"), task("b")}), "Done."}}});
  CHECK(c.statuses() == std::map<std::string, std::string>{{"a", "completed"}, {"b", "completed"}});
  CHECK(c.far->tool_results("a") == strings{"exit code 0\nRAN\n"});
  CHECK(c.count("approval_requested", "a") == 1);
  CHECK(c.count("command_finished", "a") == 1);
}

TEST_CASE("a child whose worker is lost during the question goes on elsewhere, and nobody is asked again") {
  cluster c;
  c.options.approver = [&](approval_request const&, approval_answer answer) {
    c.workers.at(0) = {};
    c.start_worker(shell_team(), {}, {.shell = true});
    answer.allow();
  };
  c.start_worker(shell_team(), {{"a", {shell("echo RAN"), yield("")}}}, {.shell = true});
  CHECK(c.send(shell_team(), task("a")).error.empty());
  CHECK(c.far->tool_results("a") == strings{"exit code 0\nRAN\n"});
  CHECK(c.count("approval_requested", "a") == 1);
}

TEST_CASE("every kind of change comes back from a worker's command, and a scout's is dropped") {
  cluster c{
      {"a.txt", "old\n"}, {"run", "true\n"}, {"from", "moved\n"}, {"grows", "file\n"}, {"dir/in", "x\n"}};
  c.repo.write({{"a.txt", "dirty\n"}});
  auto const edits = shell(R"(sed -i s/dirty/new/ a.txt; printf '\0\377\1' >bin; chmod +x run; mv from to
      ln -s to link; rm -r grows dir; mkdir grows; echo inner >grows/in; echo flat >dir)");
  c.start_worker(shell_team(),
                 {{"a", {edits, shell("ln -s /etc/hostname out; touch with"), shell("cat link"), yield("")}},
                  {"s", {edits, yield("")}}},
                 {.sandbox = {.kind = each_sandbox()}, .shell = true});
  c.run(shell_team(), {{"root", {dispatch({task("a", "editor"), task("s")}), merge({"a"}), "Done."}}});
  CHECK_THAT(c.far->tool_results("a").at(1), refused() && has("leads out"));
  CHECK(c.far->tool_results("a").at(2) == "exit code 0\nmoved\n");
  CHECK_THAT(c.far->tool_results("s").at(0), has("were dropped"));
  CHECK(c.result.agents.at(2).patch.empty());
  CHECK(c.repo.git({"status", "--porcelain", "-uno"}) == " M a.txt\n D dir/in\n D from\n D grows\n M run\n");
  CHECK(c.repo.git({"ls-files", "--others"}) == "bin\ndir\ngrows/in\nlink\nto\n");
  CHECK(c.repo.read("a.txt") + c.repo.read("grows/in") + c.repo.read("dir") == "new\ninner\nflat\n");
  CHECK(c.repo.read("bin") == std::string("\0\377\1", 3));
  CHECK(fs::read_symlink(c.repo.path() / "link") == "to");
  CHECK(c.repo.git({"-C", c.clone.string(), "status", "--porcelain", "--ignored"}).empty());
}

TEST_CASE("a worker with no shell takes over a draft that has a link in it") {
  cluster c;
  c.start_worker(shell_team(), {{"a", {shell("ln -s a.txt link"), yield(""), read_file("link"), yield("")}}},
                 {.shell = true});
  auto const replace_worker = [&] {
    c.workers.clear();
    c.start_worker(shell_team(), {});
  };
  c.run(shell_team(),
        {{"root",
          {dispatch({task("a", "editor")}), after(replace_worker, message_to("a", "More.")), "Done."}}});
  CHECK(c.result.agents.at(1).error.empty());
  CHECK_THAT(c.far->tool_results("a").back(), has("old value"));
  CHECK(c.result.agents.at(1).changed_files == strings{"link"});
}

TEST_CASE("a command on a worker sees nothing in the clone that the parent hides") {
  cluster c{{".gitignore", "*.local\nbuild/\n"}, {"shown", "old\n"},          {"deleted", "HIDDEN\n"},
            {"closed/committed.py", "HIDDEN\n"}, {"notes", "HIDDEN TOKEN\n"}, {"code.py", "HIDDEN TOKEN\n"}};
  for (std::string const top : {"", "../clone/"})
    c.repo.write({{top + "closed/a.local", "HIDDEN\n"},
                  {top + "build/closed/b", "HIDDEN\n"},
                  {top + "key.local", "HIDDEN TOKEN\n"},
                  {top + ".env", "HIDDEN\n"}});
  c.repo.write({{"shown", "SHOWN\n"}, {"../clone/build/out", "BUILT\n"}, {"../clone/stray", "HIDDEN\n"}});
  fs::remove(c.repo.path() / "deleted");
  c.options.hide = {"closed", c.repo.path() / "build/closed"};
  c.options.secrets = {"TOKEN"};
  c.start_worker(shell_team(),
                 {{"a",
                   {shell("grep -r --exclude-dir=.git '^[A-Z]' . | sort; touch new"),
                    shell("git show HEAD:notes"), yield("")}}},
                 {.sandbox = {.kind = each_sandbox()}, .shell = true});
  CHECK(c.send(shell_team(), task("a", "editor")).changed_files == strings{"new"});
  CHECK_THAT(c.far->tool_results("a").at(0), has("\n./build/out:BUILT\n./shown:SHOWN\n") && !has("HIDDEN"));
  std::string log;
  for (auto const& each : c.events) log += each.data.dump();
  CHECK_THAT(log, has("HIDDEN [key]") && !has("TOKEN"));
}

TEST_CASE("a narrowed child's command sees only its paths, although its checks get the whole tree") {
  cluster c{{".gitignore", "build/\n"}, {"src/a", "SHOWN\n"}, {"other", "HIDDEN\n"}};
  c.repo.write({{"dirty", "HIDDEN\n"}, {"../clone/src/build/out", "HIDDEN\n"}});
  c.options.checks = {{"t", "true"}};
  c.start_worker(
      shell_team(),
      {{"a",
        {run_check(), shell("grep -r '' .; git show HEAD:other; cat " + (c.clone / "other").string()),
         shell("echo mine >other"), yield("")}}},
      {.checks = {{"t", "cat other dirty"}}, .sandbox = {.kind = each_sandbox()}, .shell = true});
  CHECK(c.send(shell_team(), task("a", "editor", {{"allowed_paths", {"src/**"}}})).patch.empty());
  auto const told = c.far->tool_results("a");
  CHECK_THAT(told.at(0), has("HIDDEN\nHIDDEN\n"));
  CHECK_THAT(told.at(1), has("src/a:SHOWN") && !has("HIDDEN"));
  CHECK_THAT(told.at(2), refused() && has("outside the paths"));
}
