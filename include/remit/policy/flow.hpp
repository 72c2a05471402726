#pragma once

#include <remit/policy/roster.hpp>

#include <cstddef>

namespace remit {

/// These types appear in the compiler's message about a team that could leak. They say which agent and
/// capability the labels reach, and which agent brings each label.
template <class Agent, class Cap>
struct reaches;
template <class Label, class Agent>
struct brought_by;
template <class Sink, class... Sources>
struct leak;

namespace detail {

/// Tells whether a capability can be used with nobody asked. Every approval comes from the root's policy.
constexpr bool is_unguarded(capability_facts const& held, approval_facts const& root) {
  return root.grant(held.name) || (!held.needs_approval && held.name != cap::modify::name);
}

/// Tells whether any unguarded capability forbids a label, since only such a capability can leak. The root
/// holds all that its team does, so its authority is enough to check.
constexpr bool has_open_sink(capability_list held, approval_facts const& root) {
  for (auto const& each : held) // NOLINT(readability-use-anyofallof): <algorithm> is slow to compile.
    if (!each.forbids.empty() && is_unguarded(each, root)) return true;
  return false;
}

struct sink_position {
  std::size_t agent = nowhere;
  std::size_t capability = 0; ///< A position in the agent's authority.
  std::size_t label = 0;      ///< The position of a forbidden label that reaches the agent.
};

/// Finds the first unguarded capability that the labels which it forbids can reach.
constexpr sink_position find_leak(roster_view team) {
  for (std::size_t at = 0; at < team.size(); ++at)
    for (std::size_t which = 0; which < team[at].authority.size(); ++which) {
      auto const& held = team[at].authority[which];
      std::size_t seen = 0;
      std::size_t last_seen = 0;
      for (std::size_t label = 0; label < held.forbids.size(); ++label) {
        if (!lists(team[at].labels.entries(), held.forbids[label])) continue;
        ++seen;
        last_seen = label;
      }
      bool const is_reached = seen > 0 && (held.forbids_any_one || seen == held.forbids.size());
      if (is_reached && is_unguarded(held, team[0].approval) && counts_as_using(team, at, held.name))
        return {at, which, last_seen};
    }
  return {};
}

template <class Team, std::size_t Agent, class Label>
inline constexpr std::size_t source_of = [] {
  auto const seen = roster_of<Team>[Agent].labels.entries();
  return seen[detail::position_of(Label::name, seen)].source;
}();

template <class Team, std::size_t Agent, class Cap, class... Labels>
leak<reaches<type_at<Agent, policies_in<Team>>, Cap>,
     brought_by<Labels, type_at<source_of<Team, Agent, Labels>, policies_in<Team>>>...>*
describe_leak(labels<Labels...> /*unused*/) {
  return nullptr;
}

template <class Root, class... Parts>
consteval sink_position leak_position() {
  if constexpr (has_open_sink(capabilities_of<authority_of<Root>>, approval_facts_of<approval_of<Root>>))
    return find_leak(roster_of<outline::member<Root, Parts...>>);
  else
    return {};
}

template <class Root, class... Parts>
auto first_leak() {
  using team = outline::member<Root, Parts...>;
  if constexpr (constexpr auto sink = leak_position<Root, Parts...>(); sink.agent == nowhere) {
    return static_cast<void*>(nullptr);
  } else {
    using held = decltype(detail::as_list(closure<authority_of<type_at<sink.agent, policies_in<team>>>>{}));
    using cap = type_at<sink.capability, held>;
    using one = labels<type_at<sink.label, decltype(detail::label_types(forbidden<cap>{}))>>;
    return detail::describe_leak<team, sink.agent, cap>(
        std::conditional_t<forbidden<cap>::any_one, one, forbidden<cap>>{});
  }
}

} // namespace detail

/// Names a `leak` of the team, or `void` if it has none.
template <class Root, class... Parts>
using leak_in = std::remove_pointer_t<decltype(detail::first_leak<Root, Parts...>())>;

} // namespace remit
