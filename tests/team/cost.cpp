#include "support/world.hpp"

#include <remit/testing/unruly_model.hpp>

#include <atomic>

namespace {

struct small : limits<2, 3, 8, 2> {
  static constexpr std::size_t root_steps = 6;
  static constexpr std::size_t agents = 7;
};
struct boundless : limits<> {
  static constexpr std::size_t agents = limit_values::none;
};

template <class Limits>
struct manager
    : policy<role::lead, authority<cap::read, cap::dispatch>, isolation::snapshot, approval::deny, Limits> {};
struct brief
    : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny, limits<1, 2, 1, 0>> {};

/// Dispatches whenever it can, and never ends.
struct greedy_model {
  static model_reply complete(model_request const& request) {
    auto const turn = std::to_string(request.messages.size());
    return {"",
            {dispatch({task("a" + turn, "lead"), task("b", "lead")}), dispatch({task("c" + turn, "lead")})}};
  }
};

template <class Team>
team_cost cost_of_run(Team const& team, auto&& model, run_options options) {
  struct counting {
    std::remove_reference_t<decltype(model)>& inner;
    std::atomic<std::size_t> turns = 0;
    model_reply complete(model_request const& request) {
      ++turns;
      return inner.complete(request);
    }
  } counted{model};
  // Options can only lower the limits, so these change nothing.
  options.budget = {.root_steps = 1000, .agents = 1000};
  options.limits = {1000, 1000, 1000, 1000};
  auto const result = team.run(counted, options);
  team_cost cost{counted.turns, result.agents.size() - 1};
  for (auto const& each : result.agents)
    cost.depth = std::max(cost.depth, static_cast<std::size_t>(std::ranges::count(each.agent.id, '/')) +
                                          (each.agent.id == "root" ? 0 : 1));
  return cost;
}

} // namespace

TEST_CASE("the worst case is a constant of the team's type") {
  STATIC_REQUIRE(worst_case<decltype(usual_team())> == team_cost{50 + (64 * 6), 64, 1});
  STATIC_REQUIRE(worst_case<decltype(agent<lead>(tools::editing))> == team_cost{50, 0, 0});
  STATIC_REQUIRE(worst_case<outline::member<manager<small>, outline::member<brief>>> ==
                 team_cost{6 + (7 * 2), 7, 1});
  STATIC_REQUIRE(worst_case<outline::member<manager<boundless>, outline::member<brief>>>.turns ==
                 limit_values::none);
}

TEST_CASE("a greedy model reaches the worst case exactly") {
  world const w;
  using inner = manager<inherited_limits>;
  auto const team = agent<manager<small>>(child<inner>(child<inner>()));
  CHECK((cost_of_run(team, greedy_model{}, w.options) == worst_case<decltype(team)>));
}

TEST_CASE("no run passes the worst case") {
  world const w;
  auto const check = [&](auto const& team) {
    constexpr auto most = worst_case<std::remove_cvref_t<decltype(team)>>;
    std::size_t children = 0;
    for (std::uint32_t seed = 0; seed < 60; ++seed) {
      auto const cost = cost_of_run(team, unruly_model({seed, {"a.txt"}, {"old"}}), w.options);
      CAPTURE(seed);
      REQUIRE((cost.turns <= most.turns && cost.children <= most.children && cost.depth <= most.depth));
      children += cost.children;
    }
    CHECK(children > 20);
  };
  check(agent<manager<small>>(child<brief>(tools::reading)));
  check(
      agent<manager<small>>(child<brief>(), child<manager<inherited_limits>>(child<brief>(tools::reading))));
  check(usual_team());
}
