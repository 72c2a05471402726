// Two editors each fix one bug and run their own test, a reviewer reads the combined code, and the lead
// merges. The model is scripted, so that this runs with no key. The drafts, the sandbox and the tests are
// real.

#include <remit/remit.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/scripted_model.hpp>

#include <iostream>

using namespace remit;

namespace {

struct editor : policy<role::editor, authority<cap::read, cap::draft, cap::execute>, isolation::worktree,
                       approval::allow_checks> {};
struct reviewer : policy<role::reviewer, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::modify, cap::execute, cap::dispatch>,
                     isolation::checkout, approval::ask> {};

std::vector<testing::turn> fixing(std::string const& function, char const* wrong, char const* right) {
  return {testing::call("replace_text", {{"path", "sums.sh"}, {"old_text", wrong}, {"new_text", right}}),
          testing::call("run_check", {{"name", function}}), testing::yield("Fixed " + function + '.')};
}

testing::script the_script() {
  dispatch_plan const plan{{{"add", "editor", "Fix add."},
                            {"twice", "editor", "Fix twice."},
                            {"review", "reviewer", "Review both.", {"add", "twice"}}}};
  return {{"root",
           {testing::call("dispatch_subagents", encode(plan)),
            testing::call("merge_drafts", {{"ids", {"add", "twice"}}}), "Both are fixed."}},
          {"add", fixing("add", "$1 - $2", "$1 + $2")},
          {"twice", fixing("twice", "$1 * 3", "$1 * 2")},
          {"review", {testing::call("diff"), testing::yield("Both are right.", {{"verdict", "accept"}})}}};
}

void narrate(event const& happened) {
  if (happened.type == "check_finished")
    std::cout << happened.agent.id << " ran " << happened.data["name"] << ": exit "
              << happened.data["exit_code"] << '\n';
}

} // namespace

int main() try {
  testing::scratch_repository const repo{
      {"sums.sh", "add() {\n  echo $(($1 - $2))\n}\n\ntwice() {\n  echo $(($1 * 3))\n}\n"}};
  testing::scripted_model model(the_script());
  auto const result =
      agent<lead>(tools::reading, child<editor>(tools::editing), child<reviewer>(tools::reading))
          .run(model, {.repository = repo.path(),
                       .instruction = "Make the tests pass.",
                       .approver = approve_everything,
                       .listeners = {narrate},
                       .checks = {{"add", ". ./sums.sh; test $(add 2 3) = 5"},
                                  {"twice", ". ./sums.sh; test $(twice 4) = 8"}}});

  std::cout << "The reviewer, whose model is scripted, saw:\n"
            << model.tool_results("review").at(0) << result.summary << result.error << '\n';
  return result.status == agent_status::completed && result.changed_files.size() == 1 ? 0 : 1;
} catch (std::exception const& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
