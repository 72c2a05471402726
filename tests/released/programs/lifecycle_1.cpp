#include <remit/remit.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/scripted_model.hpp>
#include <remit/trace/run_directory.hpp>

#include <cassert>
using namespace remit;

struct lead : policy<role::lead, authority<cap::read>, isolation::snapshot, approval::deny> {};

int main() {
  testing::scratch_repository const repo;
  testing::scripted_model model({{"root", {"It is empty.", "There is a note now."}}});
  auto const team = agent<lead>(tools::reading);
  team.run(model, {.repository = repo.path(), .instruction = "What is here?", .listeners = {record_in(repo.beside("run"))}});

  repo.write({{"note", "new\n"}});
  auto [history, recorder] = reopen_run(repo.beside("run"));
  auto const result = team.resume(model, std::move(history), {.instruction = "And now?", .listeners = {recorder}});
  assert(result.summary == "There is a note now.");
  assert(model.seen().find("rely on them: note") != std::string::npos);
}
