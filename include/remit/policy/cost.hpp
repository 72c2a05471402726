#pragma once

#include <remit/policy/roster.hpp>

#include <cstddef>

namespace remit {

/// Holds the upper bounds of one run.
struct team_cost {
  std::size_t turns = 0;    ///< Calls of the model, by all agents together.
  std::size_t children = 0; ///< Children started, at all depths together.
  std::size_t depth = 0;    ///< Generations below the root.

  bool operator==(team_cost const&) const = default;
};

/// Gives the worst case of a team, whatever its models do and whatever options it is run with. `Team` is the
/// type that `agent` returned, or the `outline::member` of a root.
template <class Team>
inline constexpr team_cost worst_case = worst_case<typename Team::outline>;

template <class Root, class... Parts>
inline constexpr team_cost worst_case<outline::member<Root, Parts...>> = [] {
  constexpr auto run = detail::run_limits_of<limits_of<Root>>;
  team_cost most{run.root_steps};
  std::size_t longest = 0;
  for (auto const& each : roster_of<outline::member<Root, Parts...>>) {
    if (each.is_root()) continue;
    most.children = run.agents;
    most.depth = each.depth > most.depth ? each.depth : most.depth;
    longest = each.limits.child_steps > longest ? each.limits.child_steps : longest;
  }
  bool const overflows = longest != 0 && most.children > (limit_values::none - most.turns) / longest;
  most.turns = overflows ? limit_values::none : most.turns + (most.children * longest);
  return most;
}();

} // namespace remit
