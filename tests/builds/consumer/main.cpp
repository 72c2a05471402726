#include "team.hpp"

using namespace remit;

int main() {
  auto const never_asked = http::openai_chat({.model = "none"});
  testing::scratch_repository const repo{{"a.txt", "old\n"}};
  dispatch_plan const plan{
      {{"a", "scout", "Look."}}, "", edit_plan{{edit_step::replace_text("a.txt", "old", "new")}}};
  testing::scripted_model model(
      {{"root", {testing::call("dispatch_subagents", encode(plan)), "done"}},
       {"a", {testing::call("search", {{"pattern", "o.d"}}), testing::yield("found")}}});
  run_team(model, {.repository = repo.path(), .instruction = "Fix it.", .approver = approve_everything});
  return repo.read("a.txt") == "new\n" && model.tool_results("a").at(0) == "a.txt:1:old\n" ? 0 : 1;
}
