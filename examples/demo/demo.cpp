// The main job, with no key: a scripted model drives real waves, tools and a transaction.
//
// usage: remit_demo THIS_FOLDER COMPILER [FLAG...]

#include <remit/process/command.hpp>
#include <remit/remit.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/scripted_model.hpp>
#include <remit/transaction/terminal_approver.hpp>

#include <iostream>

using namespace remit;

namespace {

template <class Role>
struct reader : policy<Role, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::modify, cap::dispatch>, isolation::checkout,
                     approval::ask> {};

testing::script the_script() {
  using testing::call;
  using testing::yield;
  dispatch_plan const plan{
      .agents = {{"code", "scout", "Find median()."},
                 {"tests", "scout", "Find what the tests expect of it."},
                 {"cause", "analyst", "Explain why the test fails.", {"code", "tests"}},
                 {"review", "reviewer", "Does the proposal fix that cause?", {"cause"}}},
      .proposed_transaction = edit_plan{{edit_step::replace_text(
          "stats.hpp", "  return values[middle];\n",
          "  if (values.size() % 2 == 1) return values[middle];\n  return (values[middle - 1] + values[middle]) / 2;\n")}}};
  return {
      {"root",
       {call("dispatch_subagents", encode(plan)),
        "median() now averages the two middle values of an even list."}},
      {"code", {call("search", {{"pattern", R"(double median\()"}}), yield("median() is at stats.hpp:7.")}},
      {"tests", {call("search", {{"pattern", "even =="}}), yield("For 4 1 3 2, the test wants 2.5.")}},
      {"cause",
       {call("read_file", {{"path", "stats.hpp"}, {"offset", 10}, {"limit", 1}}),
        yield("An even list gets its upper middle value.")}},
      {"review",
       {yield("It averages the middle pair, and odd lists are as before.", {{"verdict", "accept"}})}}};
}

void narrate(event const& happened) {
  auto const& data = happened.data;
  auto const say = [&](std::string const& text) {
    std::cout << "  [" << happened.agent.id << "] " << printable(text.substr(0, text.find('\n'))) << '\n';
  };
  if (happened.type == "dispatch_started")
    for (int number = 0; auto const& wave : data["waves"])
      say("plan, wave " + std::to_string(++number) + ": " + dump_json(wave));
  if (happened.type == "message" && data["from"] == "tool" && happened.agent.id != "root" &&
      data["text"] != "received")
    say("finds " + data["text"].get<std::string>());
  if (happened.type == "agent_finished") say("reports: " + data["summary"].get<std::string>());
}

void show_and_allow(approval_request const& request, approval_answer answer) {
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

  std::cout << "\n== The team at work. The model is scripted; the waves, tools and transaction are real\n";
  auto const team = agent<lead>(tools::editing, child<reader<role::scout>>(tools::reading),
                                child<reader<role::analyst>>(tools::reading),
                                child<reader<role::reviewer>>(tools::reading));
  auto const result = team.run(testing::scripted_model(the_script()), {.repository = repo.path(),
                                                                       .instruction = "Fix the failing test.",
                                                                       .approver = show_and_allow,
                                                                       .listeners = {narrate}});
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
