#include <remit/remit.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/scripted_model.hpp>

#include <cassert>
using namespace remit;

struct finding { BOOST_HANA_DEFINE_STRUCT(finding, (std::string, path)); };
struct finder_role : role::scout { using report = finding; };

struct finder : policy<finder_role, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct analyst : policy<role::analyst, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::dispatch>, isolation::snapshot, approval::deny> {};

int main() {
  auto const plan = declare::plan(
      declare::step<"find", finder>("Find the slowest file."),
      declare::step<"explain", analyst, "find">([](finding const& found) { return "Why is " + found.path + " slow?"; }));

  testing::scratch_repository const repo;
  testing::scripted_model model({{"find", {testing::yield("Found.", {{"data", {{"path", "sort.c"}}}})}},
                                 {"explain", {testing::yield("It is quadratic.")}}});
  auto const team = agent<lead>(child<finder>(tools::reading), child<analyst>(tools::reading));
  auto const result = team.open({.repository = repo.path()}).dispatch(model, plan);

  assert(result.report<"find">()->path == "sort.c");
  assert(result.report<"explain">() == "It is quadratic.");
}
