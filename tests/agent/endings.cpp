// A run is `completed` only if its work was done.

#include "support/interrupted.hpp"

namespace endings {

TEST_CASE("a root that only gives empty replies fails, and one that recovers does not") {
  world w;
  CHECK(w.run({{"root", {"", " ", "", "\n", "late"}}}).status == agent_status::failed);
  CHECK_THAT(w.result.error, has("empty"));
  CHECK(w.run({{"root", {"", "<think>Hm.</think>", read_file("a.txt"), "", "", "Done."}}}).summary ==
        "Done.");
}

TEST_CASE("a tool call that is written as text is asked for again, and then fails the run") {
  std::string const text = GENERATE(
      "I will.\n<tool_call>\n<function=write_file>\n<parameter=path>b</parameter>\n</function>\n</tool_call>",
      "<tool_call>{\"name\": \"write_file\", \"arguments\": {}}</tool_call>\nThat is done.",
      "{\"name\": \"write_file\", \"parameters\": {\"path\": \"b\"}}",
      "Here it is:\n```json\n{\"name\": \"write_file\",\n \"arguments\": {}}\n```",
      "[TOOL_CALLS]write_file[ARGS]{}", "<invoke name=\"write_file\">\n</invoke>", "[write_file(path=\"b\")]",
      "I will.\n<write_file>\n<path>b</path>\n</write_file>", "I will.\nwrite_file(path=\"b\")",
      "```tool_code\nwrite_file(path=\"b\")\n```", "Action: write_file\nAction Input: {}",
      R"(Writing: {"name": "write_file", "arguments": {}})",
      R"({"tool_calls": [{"function": {"name": "write_file", "arguments": {}}}]})",
      "{\"name\": \"write_file\", \"args\": {}}\n{\"name\": \"write_file\", \"args\": {}}");
  CAPTURE(text);
  world w;
  CHECK(w.run({{"root", {text, write_file("b", "x"), "over"}}}).changed_files == strings{"b"});
  CHECK(w.run({{"root", {text, text, text, text}}}).status == agent_status::failed);
  CHECK_THAT(w.result.error, has("as text"));
}

TEST_CASE("a summary may talk about tool calls") {
  std::string const text = GENERATE(
      "The parser now handles `<tool_call>` blocks such as write_file.", "I used write_file(path) for that.",
      "It failed on:\n```\n<tool_call>write_file</tool_call>\n```\nThat is fixed.",
      "{\"name\": \"Ada\", \"arguments\": 2}", "<tool_call> is the tag that the template uses.", "```",
      "write_file(path) is what I used.\nIt worked.");
  world w;
  CHECK(w.run({{"root", {text}}}).summary == text);
}

TEST_CASE("polling is not repeating while the result changes") {
  world w;
  auto const poll = tool("poll", "", [count = 0]() mutable { return std::min(++count, 6); });
  std::vector<turn> turns(6, call("poll"));
  turns.emplace_back("over");
  CHECK(w.run(agent<lead>(poll), {{"root", turns}}).status == agent_status::completed);
  CHECK(w.run(agent<lead>(poll), {{"root", turns}}).status == agent_status::repeating);
  CHECK(w.model->requests("root") == 3);
}

TEST_CASE("a run whose edit had nobody to approve it is incomplete, and makes the edit when it is resumed") {
  interrupted w;
  w.options.approver = nullptr;
  auto const edit = replace_text("a.txt", "old", "new");
  auto const proposal = dispatch({task("a")}, {{"proposed_transaction", steps_of({edit})}});
  bool const is_proposed = GENERATE(false, true);
  script const turns{{"root", {is_proposed ? proposal : edit, "I could not.", edit, "Done."}},
                     {"a", {yield("ok")}}};
  w.finish(usual_team(), turns);
  CHECK(w.result.status == agent_status::incomplete);
  CHECK_THAT(w.result.error, has("nobody to ask"));

  w.options.approver = approve_everything;
  w.finish(usual_team(), turns);
  CHECK((w.result.status == agent_status::completed && w.repo.read("a.txt") == "new value\n"));
}

TEST_CASE("a person's refusal leaves a run completed") {
  world w;
  w.options.approver = [](auto const&, approval_answer answer) { answer.deny(); };
  CHECK_THAT(w.ask(write_file("b", "x")), refused());
}

TEST_CASE("nothing more is published once the user switches branch or starts a rebase") {
  interrupted w;
  w.repo.git({"branch", "-M", "work"});
  auto const back = [&] {
    w.repo.git({"checkout", "-q", "work"});
    fs::remove(w.repo.path() / ".git/rebase-merge");
  };
  std::function<void()> move;
  SECTION("another branch") {
    move = [&] { w.repo.git({"checkout", "-qb", "release"}); };
  }
  SECTION("a detached head") {
    move = [&] { w.repo.git({"checkout", "-q", "--detach"}); };
  }
  SECTION("a rebase") {
    move = [&] { fs::create_directory(w.repo.path() / ".git/rebase-merge"); };
  }
  auto const second = write_file("second", "x");
  script const turns{
      {"root",
       {write_file("first", "x"), after(move, second), "Half.", second, "Still half.", second, "Done."}}};
  for (int tries = 0; tries < 2; ++tries) {
    w.finish(usual_team(), turns);
    CHECK((w.result.status == agent_status::incomplete && w.result.changed_files == strings{"first"}));
    CHECK_THAT(w.result.error, has("from the branch work to"));
  }
  back();
  w.finish(usual_team(), turns);
  CHECK((w.result.status == agent_status::completed && w.repo.read("second") == "x"));
}

TEST_CASE("a switch of branch while the approver thinks is noticed, and a commit is no switch") {
  world w;
  CHECK_THAT(w.play({after([&] { w.repo.commit({{"mine", "x"}}); }, write_file("b", "x"))}).at(0),
             !refused());
  w.options.approver = [&](auto const&, approval_answer answer) {
    w.repo.git({"checkout", "-qb", "release"});
    answer.allow();
  };
  CHECK(w.run({{"root", {write_file("c", "x"), "over"}}}).changed_files.empty());
}

TEST_CASE("files that a draft's ignore rules would uncover stay hidden once the user has applied it") {
  struct drafting : policy<role::lead, authority<cap::read, cap::draft>, isolation::draft, approval::deny> {};
  interrupted w{{".gitignore", "private/\n"}};
  w.repo.write({{"private/notes", "CANARY\n"}});
  script const turns{
      {"root",
       {replace_text(".gitignore", "private", "other"), "Done.", read_file("private/notes"), "over"}}};
  w.finish(agent<drafting>(tools::editing), turns);
  w.repo.write({{".gitignore", "other/\n"}});
  w.options.instruction = "Look again.";
  w.finish(agent<drafting>(tools::editing), turns);
  CHECK_THAT(w.model->tool_results().back(), refused() && has("hidden"));
}

TEST_CASE("files that an edit of an ignore file uncovered stay hidden when the run is resumed") {
  interrupted w{{".gitignore", "private/\n"}};
  w.repo.write({{"private/notes", "CANARY\n"}});
  script const turns{
      {"root",
       {delete_file(".gitignore"), "Done.", search_for("CANAR"), read_file("private/notes"), "over"}}};
  w.finish(usual_team(), turns);
  w.options.instruction = "Look again.";
  w.finish(usual_team(), turns);
  CHECK(w.result.summary == "over");
  CHECK_THAT(w.model->seen(), !has("CANARY"));
}

TEST_CASE("a proposal that does not apply costs no child of the budget, and hides no earlier one") {
  world w;
  w.options.budget.agents = 2;
  auto const broken = dispatch({task("fix", "editor")},
                               {{"proposed_transaction", steps_of({replace_text("a.txt", "absent", "x")})}});
  w.run({{"root", {dispatch({task("fix", "editor")}), broken, merge({"fix"}), dispatch({task("b")}), "over"}},
         {"fix", {replace_text("a.txt", "old", "new"), yield("ok")}},
         {"b", {yield("ok")}}});
  CHECK((w.statuses(1).at("fix") == "skipped" && w.report(1)["transaction"]["status"] == "failed"));
  CHECK(w.repo.read("a.txt") == "new value\n");
  CHECK(w.statuses(3).at("b") == "completed");
}

TEST_CASE("a failure while a child's end is recorded fails the run, and leaves its dependant a status") {
  world w;
  bool is_ending = false;
  w.options.listeners = {[&](event const& happened) {
    is_ending = happened.agent.id == "a" && happened.data.value("text", "") == "received";
  }};
  w.options.determinism.clock = [&] {
    return is_ending ? throw error("the clock broke") : std::chrono::system_clock::now();
  };
  w.run({{"root", {dispatch({task("a"), task("b", "scout", {{"depends_on", {"a"}}})}), "over"}},
         {"a", {yield("ok")}}});
  CHECK(w.result.status == agent_status::failed);
  CHECK_THAT(w.result.error, has("the clock broke"));
  CHECK(w.result.agents.at(1).status == agent_status::completed);
  CHECK(w.result.agents.at(2).status == agent_status::cancelled);
}

} // namespace endings
