#pragma once

#include <remit/policy/because.hpp>
#include <remit/policy/roster.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>

namespace remit {

namespace detail {

template <class T>
concept has_rule_members = requires { because<T::text>(); } &&
                           (requires(agent_facts agent) { { T::allows(agent) } -> std::same_as<bool>; } ||
                            requires(agent_facts agent, roster_view team) { { T::allows(agent, team) } -> std::same_as<bool>; });

} // namespace detail

/// A rule of your own is a type with a constant `sentence` named `text`, and a `constexpr` function
/// `allows(agent_facts const&)`, which may also take the whole `roster_view` as a second argument.
///
/// Law: it is asked about each agent of the tree, at compile time, and can only refuse.
template <class... Rules>
concept team_rules =
    (detail::has_rule_members<Rules> && ...) ||
    because<"a rule has a static constexpr sentence text, and a static allows(agent_facts const&)">();

/// This type appears in the compiler's message about an agent that breaks a user's rule.
template <sentence Text, class Agent>
struct broken_by {
  static constexpr auto text = Text;
};

namespace outline {

/// Stands for rules that apply to the whole team, wherever in it they are given.
template <class... Rules>
struct enforces {};

template <class... Rules>
inline constexpr bool is_part<enforces<Rules...>> = team_rules<Rules...>;

} // namespace outline

/// Give this to `agent` or `child`, beside the tools.
template <class... Rules>
  requires team_rules<Rules...>
inline constexpr outline::enforces<Rules...> enforce{};

namespace detail {

template <class Part>
struct rules_in : type_list<> {};
template <class... Rules>
struct rules_in<outline::enforces<Rules...>> : type_list<Rules...> {};
template <class Policy, class... Parts>
struct rules_in<outline::member<Policy, Parts...>> : decltype((type_list<>{} + ... + rules_in<Parts>{})) {};

template <class Rule>
constexpr std::size_t first_offender(roster_view team) {
  for (std::size_t at = 0; at < team.size(); ++at) {
    if constexpr (requires { Rule::allows(team[at], team); }) {
      if (!Rule::allows(team[at], team)) return at;
    } else if (!Rule::allows(team[at])) {
      return at;
    }
  }
  return nowhere;
}

template <class Team, class Rule>
concept evaluates =
    requires { typename std::integral_constant<std::size_t, first_offender<Rule>(roster_of<Team>)>; };

template <class Team, class... Rules>
consteval bool rules_evaluate(type_list<Rules...> /*unused*/) {
  return (evaluates<Team, Rules> && ...);
}

template <class Team>
void* first_breach(type_list<> /*unused*/) {
  return nullptr;
}

template <class Team, class Rule, class... Rest>
auto first_breach(type_list<Rule, Rest...> /*unused*/) {
  if constexpr (constexpr auto offender = first_offender<Rule>(roster_of<Team>); offender == nowhere)
    return detail::first_breach<Team>(type_list<Rest...>{});
  else
    return static_cast<broken_by<Rule::text, type_at<offender, policies_in<Team>>>*>(nullptr);
}

} // namespace detail

/// Names the first of users' rules that the team breaks, as a `broken_by`, or `void`.
template <class Root, class... Parts>
using breach_in = std::remove_pointer_t<decltype(detail::first_breach<outline::member<Root, Parts...>>(
    detail::rules_in<outline::member<Root, Parts...>>{}))>;

} // namespace remit
