#include "terminal.hpp"

#include <csignal>

namespace {

script main_job() {
  return {{"root",
           {dispatch({child_named("a"), child_named("b"),
                      child_named("n", "analyst", {{"depends_on", {"a", "b"}}}),
                      child_named("r", "reviewer", {{"depends_on", {"n"}}})},
                     {{"proposed_transaction", steps_of({replace_text("a.txt", "old", "new")})}}),
            "Fixed \x1b[2J."}},
          {"a", {search_for("old"), yield("found \x1b[2J")}},
          {"b", {read_file("a.txt"), yield("read")}},
          {"n", {yield("explained")}},
          {"r", {yield("fine", {{"verdict", "accept"}})}}};
}

} // namespace

TEST_CASE("a run dispatches waves of children, and then publishes one approved transaction") {
  terminal t;
  REQUIRE(t.run_with(main_job(), {"--approve", "all", "--json", "Fix it."}) == 0);
  auto const result = parse_json(t.out);
  CHECK((result["status"] == "completed" && result["summary"] == "Fixed \x1b[2J." &&
         result["changed_files"] == json{"a.txt"}));
  CHECK(result["usage"]["input_tokens"] == 8 * 90);
  CHECK(t.repo.git({"status", "--porcelain", "--ignored"}) == " M a.txt\n");
  CHECK_THAT(t.err, has("wave 1: a, b") && has("wave 3: r") && has("transaction committed") && !has("\x1b"));

  std::string const folder = result["run_dir"];
  CHECK(folder.starts_with(t.repo.beside(".local/state/remit/").string()));
  CHECK(fs::status(folder).permissions() == fs::perms::owner_all);
  CHECK(t.repo.read(folder + "/subagents/n/report.md") == "explained");
  CHECK_THAT(t.repo.read(folder + "/events.jsonl"), has("run_finished") && !has("CANARY"));
}

TEST_CASE("with no terminal, nothing is approved unless the flag says so") {
  terminal t;
  auto const flags = GENERATE(strings{"-"}, strings{"--approve", "none", "-"});
  bool const had_nobody_to_ask = flags.size() == 1;
  REQUIRE(t.run_with(main_job(), flags, "y\nFrom a pipe.") == (had_nobody_to_ask ? 1 : 0));
  if (had_nobody_to_ask)
    CHECK_THAT(t.err,
               has("incomplete") && has("--approve all") && has("--patch-only") && has("remit resume"));
  CHECK_THAT(t.model->seen(), has("From a pipe."));
  CHECK(t.report()["transaction"]["status"] == "denied");
  CHECK(t.repo.read("a.txt") == "old value\n");
  CHECK(t.out == "Fixed \\x1b[2J.\n");
}

TEST_CASE("flags reach the run") {
  terminal t({{"src/a", "first\n"}, {"b", "x\n"}, {".env", "shown\n"}});
  t.repo.commit({{"src/a", "second\n"}});
  SECTION("paths and hooks apply, and a hook gets no key") {
    t.run_with({{"root", {call("list_files"), read_file("src/a"), "over"}}},
               {"--allow", "src/**", "--allow", ".env", "--expose", ".env", "--hook", "true", "--hook",
                "env; ! grep -q read_file", "Go."});
    CHECK(t.model->tool_results().at(0) == ".env\nsrc/a\n");
    CHECK_THAT(t.model->tool_results().at(1), refused() && has("PATH=") && !has("CANARY"));
  }
  SECTION("a run on a revision has no edit tools") {
    t.run_with({{"root", {call("diff"), "over"}}}, {"--rev", "HEAD", "--base", "HEAD~1", "Go."});
    CHECK_THAT(t.model->tool_results().at(0), has("-first\n+second"));
    CHECK(t.tool_names("root") == strings{"list_files", "read_file", "search", "diff", "history",
                                          "dispatch_subagents", "wait_agents", "message_agent",
                                          "cancel_agent", "read_artifact"});
  }
  SECTION("limits apply") {
    CHECK(t.run_with(main_job(), {"--max-children", "3", "--max-steps", "1", "--json", "Go."}) == 1);
    CHECK(parse_json(t.out)["status"] == "step_limit");
    CHECK_THAT(t.err, has("1 to 3 agents"));
  }
  SECTION("a run directory inside the repository is hidden") {
    t.run_with({{"root", {call("list_files"), "over"}}}, {"--run-dir", "runs/1", "Go."});
    CHECK(t.model->tool_results().at(0) == "b\nsrc/a\n");
  }
}

TEST_CASE("a wrong call exits with 2, names the cause, and leaves no run behind") {
  terminal t;
  auto const [words, cause] =
      GENERATE(table<strings, std::string>({{strings(), "TASK"},
                                            {{" "}, "empty"},
                                            {{"--approve", "maybe", "x"}, "--approve"},
                                            {{"--max-children", "0", "x"}, "--max-children"},
                                            {{"--max-steps", "-1", "x"}, "--max-steps"},
                                            {{"--timeout", "nan", "x"}, "--timeout"},
                                            {{"--repo", "..", "x"}, "not in a git repository"},
                                            {{"--rev", "ghost", "x"}, "ghost"},
                                            {{"--allow", "../**", "x"}, "'..'"},
                                            {{"--run-dir", ".", "x"}, "not an empty folder"}}));
  CAPTURE(words);
  CHECK(t.run_with({}, words) == 2);
  CHECK_THAT(t.err, has(cause));
  CHECK_FALSE(fs::exists(t.repo.beside(".local")));
}

TEST_CASE("the commands that a new user tries first get a helpful answer") {
  terminal t;
  CHECK(t.remit({"run", "Fix it."}) == 2);
  CHECK_THAT(t.err, has("--model"));
  CHECK(t.remit({"run", "--help"}) == 0);
  CHECK_THAT(t.out, has("--approve"));
}

TEST_CASE("an interrupt ends the run, and the result is still written") {
  terminal t;
  auto turns = main_job();
  turns["n"] = {after([&] { ::kill(std::stoi(t.repo.read("../pid")), SIGINT); }, search_for("STALL"))};
  CHECK(t.run_with(turns, {"--json", "--hook", "if grep -q STALL; then sleep 50; fi", "Go."}) == 1);
  CHECK(parse_json(t.out)["status"] == "cancelled");
}

TEST_CASE("the command prints its own policies") {
  terminal t;
  REQUIRE(t.remit({"policies"}) == 0);
  auto const agents = parse_json(t.out)["agents"];
  CHECK(agents[0]["authority"] == json{"dispatch", "draft", "execute", "mcp", "modify", "read", "shell"});
  CHECK((agents.size() == 5 && agents[3]["name"] == "root/reviewer" &&
         agents[3]["authority"] == json{"read", "shell"}));
  REQUIRE(t.remit({"policies", "--mermaid", "--revision"}) == 0);
  CHECK_THAT(t.out, has("flowchart") && !has("modify"));
}

TEST_CASE("--patch-only leaves a patch, apply merges it later, and undo reverses that") {
  terminal t({{"a.txt", "old\n1\n2\n3\nend\n"}, {"bin", std::string("\0\1", 2)}});
  auto const before = t.repo.state();
  REQUIRE(t.run_with(
              {{"root",
                {replace_text("a.txt", "old", "new"), write_file("d/b", "b\n"), delete_file("bin"), "over"}}},
              {"--patch-only", "Go."}) == 0);
  CHECK(t.repo.state() == before);
  CHECK_THAT(t.err, has("remit apply"));

  t.repo.write({{"a.txt", "old\n1\n2\n3\nthe user's\n"}});
  auto const edited = t.repo.state();
  CHECK(t.remit({"apply"}) == 0);
  CHECK(t.repo.read("a.txt") + t.repo.read("d/b") == "new\n1\n2\n3\nthe user's\nb\n");
  CHECK(t.remit({"undo"}) == 0);
  CHECK(t.repo.state() == edited);
  CHECK(t.remit({"undo", "."}) == 1);
  CHECK_THAT(t.err, has("not a run directory"));
}

TEST_CASE("a run whose checks fail says what was published and how to undo it, and a check gets no key") {
  terminal t;
  CHECK(t.run_with({{"root", {replace_text("a.txt", "old", "new"), "over", "still over"}}},
                   {"--approve", "all", "--json", "--check", "t=env; false", "Go."}) == 1);
  auto const result = parse_json(t.out);
  CHECK((result["status"] == "failed" && result["changed_files"] == json{"a.txt"}));
  CHECK_THAT(t.out, has("remit undo") && has("PATH=") && !has("CANARY"));
}

TEST_CASE("without bubblewrap a check falls back to Landlock, and with no sandbox it is refused") {
  terminal t;
  t.path = "/nowhere";
  script const turns{{"root", {call("run_check", {{"name", "t"}}), "over"}}};
  auto const check = "t=echo ran; echo >" + t.repo.beside("escaped").string();
  t.run_with(turns, {"--approve", "all", "--check", check, "Go."});
  CHECK_THAT(t.model->tool_results().at(0), has("ran") && has("Permission denied"));
  t.run_with(turns, {"--approve", "all", "--check", check, "--sandbox", "copy", "Go."});
  CHECK_THAT(t.model->tool_results().at(0),
             refused() && has("no sandbox works") && has("install bubblewrap"));
  CHECK_FALSE(fs::exists(t.repo.beside("escaped")));
  t.run_with(turns, {"--approve", "all", "--check", check, "--sandbox", "unconfined", "Go."});
  CHECK(fs::exists(t.repo.beside("escaped")));
}

TEST_CASE("a key that is written in the repository reaches no agent and no log") {
  terminal t({{"settings.yaml", "key: sk-CANARY0123456789\n"}, {"code.py", "key = 'sk-CANARY0123456789'\n"}});
  t.repo.write({{"settings.yaml", "key: gone\n"}, {"notes.txt", "sk-CANARY0123456789"}});
  t.variables = {"ENABLE_API_KEY=gone", "OTHER_API_KEY=key: go"};
  t.run_with({{"root",
               {std::vector{read_file("notes.txt"), search_for("key|sk-"), call("diff"),
                            delete_file("code.py"), call("run_check", {{"name", "t"}}), call("list_files")},
                "over"}}},
             {"--approve", "all", "--run-dir", "../run", "--check", "t=cat notes.txt code.py", "--hook",
              "! grep -q list_files || ! cat notes.txt", "Remove sk-CANARY0123456789."});
  auto const results = t.model->tool_results();
  CHECK_THAT(results.at(0), refused() && has("the value of a secret variable"));
  CHECK(results.at(1) ==
        "settings.yaml:1:key: gone\n[not searched: code.py, notes.txt (hidden, for having a secret)]\n");
  CHECK_THAT(results.at(4), has("notes.txt: No such file") && has("key = '[key]'"));
  CHECK_THAT(results.at(5), has("a hook denied list_files: [key]"));
  CHECK_THAT(t.model->seen() + t.out + t.err + t.repo.read("../run/events.jsonl"),
             !has("sk-CANARY0123456789"));
}
