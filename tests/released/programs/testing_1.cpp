#include <remit/remit.hpp>
#include <remit/testing/policies.hpp>
#include <remit/testing/repeatable.hpp>
#include <remit/testing/replay_model.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/unruly_model.hpp>
#include <remit/trace/run_directory.hpp>

#include <cassert>
using namespace remit;

struct scout : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::modify, cap::dispatch>, isolation::checkout, approval::deny> {};

static_assert(testing::broken_rule<lead, outline::member<scout, tools::editing_t::outline>> == "tool needs authority");

int main() {
  testing::scratch_repository const repo{{"a.txt", "one\n"}};
  auto const before = repo.state();
  auto const team = agent<lead>(tools::editing, child<scout>(tools::reading));
  run_options options{.repository = repo.path(), .instruction = "Anything.", .determinism = testing::repeatable(7)};

  options.listeners = {record_in(repo.beside("run"))};
  auto const wild = team.run(testing::unruly_model({.seed = 7, .paths = {"a.txt"}, .words = {"one"}}), options);
  assert(repo.state() == before);

  options.listeners = {};
  auto const again = team.run(testing::replay_model(repo.beside("run")), options);
  assert(again.status == wild.status && again.denials.size() == wild.denials.size());
}
