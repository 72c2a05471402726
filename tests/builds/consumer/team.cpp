#include "team.hpp"

using namespace remit;

struct scout : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::modify, cap::dispatch>, isolation::checkout,
                     approval::ask> {};

run_result run_team(testing::scripted_model& model, run_options const& options) {
  return agent<lead>(tools::editing, child<scout>(tools::reading)).run(model, options);
}
