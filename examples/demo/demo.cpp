// The main job, with no key: a scripted model drives real waves, sandboxed commands and a merge.
//
// usage: remit_demo THIS_FOLDER COMPILER [FLAG...]

#include <remit/process/command.hpp>
#include <remit/remit.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/scripted_model.hpp>
#include <remit/transaction/terminal_approver.hpp>

#include <iostream>
#include <sstream>

using namespace remit;

namespace {

// The scout and the editor have the same shell. Their types decide what becomes of its writes.
struct scout : policy<role::scout, authority<cap::read, cap::shell>, isolation::worktree,
                      approval::allow<cap::shell>> {};
struct editor : policy<role::editor, authority<cap::read, cap::shell, cap::draft>, isolation::worktree,
                       approval::allow<cap::shell>> {};
struct reviewer : policy<role::reviewer, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::shell, cap::modify, cap::dispatch>,
                     isolation::checkout, approval::ask> {};

testing::script the_script() {
  using testing::call;
  using testing::yield;
  auto const shell = [](std::string const& command) { return call("shell", {{"command", command}}); };
  std::string const run_test = "c++ stats_test.cpp -o /tmp/test && /tmp/test";
  dispatch_plan const plan{
      .agents = {{"code", "scout", "Find median()."},
                 {"tests", "scout", "Run the test."},
                 {"fix", "editor", "Fix median(), and give its header that name.", {"code", "tests"}},
                 {"review", "reviewer", "Is the fix right?", {"fix"}}}};
  return {
      {"root",
       {call("dispatch_subagents", encode(plan)), call("merge_drafts", {{"ids", {"fix"}}}),
        "median() now averages the two middle values of an even list."}},
      {"code", {call("search", {{"pattern", R"(double median\()"}}), yield("median() is at stats.hpp:7.")}},
      {"tests",
       {shell(run_test + " >notes.txt; tail -1 notes.txt"),
        yield("An even list gets its upper middle value.")}},
      {"fix",
       {shell("git mv stats.hpp median.hpp && sed -i s/stats.hpp/median.hpp/ *.cpp"),
        call(
            "replace_text",
            {{"path", "median.hpp"},
             {"old_text", "  return values[middle];\n"},
             {"new_text",
              "  if (values.size() % 2 == 1) return values[middle];\n  return (values[middle - 1] + values[middle]) / 2;\n"}}),
        shell(run_test), yield("It averages the middle pair now, and the test passes.")}},
      {"review", {yield("Even lists are right, and odd lists are as before.", {{"verdict", "accept"}})}}};
}

void narrate(event const& happened) {
  auto const& data = happened.data;
  auto const say = [&](std::string const& text) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);)
      if (!line.empty()) std::cout << "  [" << happened.agent.id << "] " << printable(line) << '\n';
  };
  if (happened.type == "dispatch_started")
    for (int number = 0; auto const& wave : data["waves"])
      say("plan, wave " + std::to_string(++number) + ": " + dump_json(wave));
  if (happened.type == "command_finished") say("$ " + data["command"].get<std::string>());
  if (happened.type == "message" && data["from"] == "tool" && happened.agent.id != "root" &&
      data["text"] != "received")
    say(data["text"]);
  if (happened.type == "agent_finished") say("reports: " + data["summary"].get<std::string>());
}

void show_and_allow(approval_request const& request, approval_answer answer) {
  if (request.subject != approval_subject::publish) {
    std::cout << "The operator is asked once for the shell. In the demo, the script says yes.\n";
    return answer.allow();
  }
  std::cout << '\n'
            << diff_for_terminal(request.diff, wants_colour(1))
            << "\nThe operator is asked here. In the demo, the script says yes.\n";
  answer.allow();
}

bool passes(std::vector<std::string> arguments, std::filesystem::path const& folder) {
  auto const result =
      run_command({.arguments = std::move(arguments), .folder = folder, .timeout = std::chrono::minutes(10)});
  std::cout << printable(result.output);
  return result.exit_code == 0;
}

bool demonstrate(std::filesystem::path const& folder, std::vector<std::string> compiler) {
  testing::scratch_repository const repo;
  std::filesystem::copy(folder / "project", repo.path());
  repo.commit();
  auto const test_passes = [&] {
    return passes({compiler.at(0), "stats_test.cpp", "-o", repo.beside("test")}, repo.path()) &&
           passes({repo.beside("test")}, repo.path());
  };

  std::cout << "== A scratch copy of a project whose test fails\n";
  bool const failed_before = !test_passes();

  std::cout << "\n== The team at work. The model is scripted; the sandbox, drafts and merge are real\n";
  auto const team = agent<lead>(tools::editing, child<scout>(tools::reading, tools::shell),
                                child<editor>(tools::editing, tools::shell), child<reviewer>(tools::reading));
  auto const result = team.run(testing::scripted_model(the_script()), {.repository = repo.path(),
                                                                       .instruction = "Fix the failing test.",
                                                                       .approver = show_and_allow,
                                                                       .listeners = {narrate},
                                                                       .shell = shell_access::ask_once});
  std::cout << to_string(result.status) << ": " << result.summary << result.error << '\n';

  std::cout << "\n== The test again\n";
  bool const passed_after = test_passes();

  std::cout << "\n== A child that modifies does not compile\n";
  compiler.emplace_back("child_modifies.cpp");
  return !passes(compiler, folder) && failed_before && passed_after;
}

} // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> const words(argv, argv + argc);
  if (words.size() < 3) throw error("usage: remit_demo THIS_FOLDER COMPILER [FLAG...]");
  if (!demonstrate(words[1], {words.begin() + 2, words.end()}))
    throw error("the demo did not go as it should");
  std::cout
      << "\nThe demo is over: the bug is fixed, and the compiler's refusal above is the expected one.\n";
} catch (std::exception const& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
