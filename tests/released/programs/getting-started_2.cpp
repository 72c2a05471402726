#include <remit/remit.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/scripted_model.hpp>

#include <cassert>
using namespace remit;

struct scout : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::modify, cap::dispatch>, isolation::checkout, approval::ask> {};

int main() {
  testing::scratch_repository const repo{{"notes.md", "# Notes\n"}};
  testing::scripted_model model({{"survey", {testing::yield("There is one file.")}}});
  auto run = agent<lead>(child<scout>(tools::reading)).open({.repository = repo.path(), .approver = approve_everything});

  auto const found = run.dispatch(model, {.agents = {{"survey", "scout", "What is here?"}}});
  auto const edit = run.transact([&](editable_workspace& files) {
    files.write("notes.md", files.read("notes.md") + found.agents.at(0).summary);
  });
  assert(edit.status == transaction_status::committed);

  // The same stages, one by one. Each is a type, and only the last can be committed.
  auto proposed = run.propose({{edit_step::delete_file("notes.md")}});
  assert(proposed.diff().find("-# Notes") != std::string::npos);
  run.commit(run.approve(run.guard(std::move(proposed))));
}
