#include <remit/remit.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/scripted_model.hpp>

#include <cassert>
using namespace remit;

struct reviewer : policy<role::reviewer, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::modify, cap::dispatch>, isolation::checkout, approval::ask> {};

int main() {
  testing::scratch_repository const repo{{"greeting.txt", "helo\n"}};
  dispatch_plan const plan{.agents = {{"check", "reviewer", "Is the spelling right now?"}},
                           .proposed_transaction = edit_plan{{edit_step::replace_text("greeting.txt", "helo", "hello")}}};
  testing::scripted_model model({{"root", {testing::call("dispatch_subagents", encode(plan)), "It was refused."}},
                                 {"check", {testing::yield("It is.", {{"verdict", "accept"}})}}});

  auto const team = agent<lead>(tools::editing, child<reviewer>(tools::reading));
  auto const result = team.run(model, {
      .repository = repo.path(),
      .instruction = "Fix the typo.",
      .approver = [](approval_request const&, approval_answer answer) { answer.deny("not today"); }});

  // The reviewer accepted, but only the approver can approve.
  assert(repo.read("greeting.txt") == "helo\n");
  assert(result.denials.at(0).cause == denial_cause::approval);
  assert(model.seen("root").find("not today") != std::string::npos);
}
