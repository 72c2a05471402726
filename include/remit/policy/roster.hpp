#pragma once

#include <remit/policy/labels.hpp>
#include <remit/policy/outline.hpp>
#include <remit/policy/type_list.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

/// Describes a whole team as a constant table, for what is easier to compute from values than from types:
/// information flow, users' rules, the worst case, and the manifest.
namespace remit {

using name_list = std::span<std::string_view const>;

struct capability_facts {
  std::string_view name;
  bool needs_approval = false; ///< Each call is approved. Publishing is approved by its diff instead.
  name_list brings{};
  name_list forbids{};
  bool forbids_any_one = false; ///< One of those labels is enough to forbid it. Otherwise it takes them all.
};

using capability_list = std::span<capability_facts const>;

namespace detail {

inline constexpr std::size_t nowhere = ~std::size_t{};

/// Returns the position of the item with this name, or `nowhere`.
template <class Items>
constexpr std::size_t position_of(std::string_view name, Items const& items) {
  for (std::size_t at = 0; at < items.size(); ++at) {
    if constexpr (requires { items[at].name; }) {
      if (items[at].name == name) return at;
    } else if (items[at] == name) {
      return at;
    }
  }
  return nowhere;
}

constexpr bool lists(auto const& items, std::string_view name) {
  return detail::position_of(name, items) != nowhere;
}

constexpr bool needs_no_tool(std::string_view name) {
  return name == cap::modify::name || name == cap::execute::name || name == cap::dispatch::name;
}

template <class... Caps>
inline constexpr std::array<capability_facts, sizeof...(Caps)> facts_of{
    capability_facts{Caps::name, needs_approval<Caps>, brought<Caps>::names, forbidden<Caps>::names,
                     forbidden<Caps>::any_one}...};

template <class... Caps>
consteval capability_list list_of(authority<Caps...> /*unused*/) {
  return facts_of<Caps...>;
}

} // namespace detail

/// Lists what an authority holds, implications included.
template <authority_policy Authority>
inline constexpr capability_list capabilities_of = detail::list_of(detail::closure<Authority>{});

/// Describes an approval policy as a value.
struct approval_facts {
  std::string_view name{};
  bool asks = false;
  bool grants_everything = false;
  capability_list grants{};
  bool (*is_enough)(name_list signers) = nullptr; ///< The quorum test, or null if one yes is enough.

  [[nodiscard]] constexpr bool grant(std::string_view capability) const {
    return grants_everything || detail::lists(grants, capability);
  }
};

/// A team may have at most this many labels.
inline constexpr std::size_t max_labels = 16;

/// Holds the labels that reach an agent, each with the position in the roster of an agent that brought it.
class label_set {
public:
  struct entry {
    std::string_view name;
    std::size_t source = 0;
  };

  [[nodiscard]] constexpr std::span<entry const> entries() const { return {entries_.data(), size_}; }

  /// Adds a label, and returns whether it was new.
  constexpr bool add(entry label) {
    if (detail::lists(entries(), label.name)) return false;
    entries_.at(size_++) = label;
    return true;
  }

private:
  std::array<entry, max_labels> entries_{};
  std::size_t size_ = 0;
};

/// Describes one agent of a roster. A user's rule receives this.
struct agent_facts {
  std::string_view role{};
  std::string_view isolation{};
  approval_facts approval{};
  capability_list authority{};
  capability_list needs{}; ///< The capabilities that its own tools need.
  name_list lifts{};
  limit_values limits{};
  std::size_t depth = 0;                ///< 0 for the root.
  std::size_t parent = detail::nowhere; ///< The parent's position in the roster.
  label_set labels{};

  [[nodiscard]] constexpr bool is_root() const { return depth == 0; }

  template <capability Cap>
  [[nodiscard]] constexpr bool holds() const {
    return detail::lists(authority, Cap::name);
  }

  /// Tells whether one of the agent's own tools needs `Cap`. An agent that holds `modify`, `execute` or
  /// `dispatch` uses it with no tool, and one that holds `draft` uses it if it uses `shell`.
  template <capability Cap>
  [[nodiscard]] constexpr bool uses() const {
    return detail::lists(needs, Cap::name) || (holds<Cap>() && detail::needs_no_tool(Cap::name));
  }

  /// Tells whether information with this label can reach the agent's model.
  template <flow_label Label>
  [[nodiscard]] constexpr bool sees() const {
    return detail::lists(labels.entries(), Label::name);
  }
};

/// Lists a team in pre-order: the root, and then each child followed by its descendants.
using roster_view = std::span<agent_facts const>;

namespace detail {

template <approval_policy Approval>
inline constexpr approval_facts approval_facts_of = [] {
  approval_facts terms{Approval::name, Approval::asks};
  if constexpr (authority_policy<typename Approval::grants>)
    terms.grants = capabilities_of<typename Approval::grants>;
  else
    terms.grants_everything = true;
  if constexpr (requires { Approval::is_enough(name_list{}); })
    terms.is_enough = [](name_list signers) -> bool { return Approval::is_enough(signers); };
  return terms;
}();

template <class... Caps>
type_list<Caps...> as_list(authority<Caps...>);

template <class Part>
struct needs_of : authority<> {};
template <class... Caps>
struct needs_of<outline::uses<Caps...>> : authority<Caps...> {};

/// Names what an agent's own tools need. `tools::shell` edits whenever its agent holds `draft`, and its
/// outline is that of any tool that runs commands, so all of those count as editing for such an agent.
template <class Policy, class Stated>
using needs_under = std::conditional_t<holds<Stated, cap::shell> && may<Policy, cap::draft>,
                                       united<Stated, authority<cap::draft>>, Stated>;

/// Writes the agents of a part into a table.
template <class Part>
struct roster_builder {
  using policies = type_list<>;
  static constexpr void add_agents(agent_facts* /*table*/, std::size_t& /*size*/, std::size_t /*parent*/) {}
};

template <class Policy, class... Parts>
struct roster_builder<outline::member<Policy, Parts...>> {
  using policies = decltype((type_list<Policy>{} + ... + typename roster_builder<Parts>::policies{}));

  static constexpr void add_agents(agent_facts* table, std::size_t& size, std::size_t parent) {
    auto const self = size++;
    auto const inherited = parent == nowhere ? default_limits : table[parent].limits.for_child();
    auto const stated = limits_under<limits_of<Policy>>(inherited);
    table[self] = {role_of<Policy>::name,
                   isolation_of<Policy>::name,
                   approval_facts_of<approval_of<Policy>>,
                   capabilities_of<authority_of<Policy>>,
                   capabilities_of<needs_under<Policy, united<needs_of<Parts>...>>>,
                   lifted<role_of<Policy>>::names,
                   parent == nowhere ? stated : stated.lowered_to(inherited),
                   parent == nowhere ? 0 : table[parent].depth + 1,
                   parent};
    (roster_builder<Parts>::add_agents(table, size, self), ...);
  }
};

/// Lists the policy of each agent, in the roster's order.
template <class Team>
using policies_in = typename roster_builder<Team>::policies;

/// Tells whether the agent at `at` counts as using a capability that it holds: one of its tools needs it, or
/// it has no child to hand it down to.
constexpr bool counts_as_using(roster_view team, std::size_t at, std::string_view capability) {
  if (lists(team[at].needs, capability) || needs_no_tool(capability)) return true;
  for (auto later = at + 1; later < team.size() && team[later].depth > team[at].depth; ++later)
    if (lists(team[later].authority, capability)) return false;
  return true;
}

/// Works out which labels reach each agent. Labels go down with instructions, and up with reports unless the
/// reporter's role lifts them. A handoff is a report too, and carries nothing that its parent could not pass
/// on.
constexpr void spread_labels(std::span<agent_facts> team) {
  auto const& terms = team[0].approval;
  for (std::size_t at = 0; at < team.size(); ++at)
    for (auto const& held : team[at].authority)
      if ((!held.needs_approval || terms.asks || terms.grant(held.name)) && !held.brings.empty() &&
          counts_as_using(team, at, held.name))
        for (auto const name : held.brings) team[at].labels.add({name, at});

  // A child comes after its parent, so one pass up and then one pass down are enough.
  for (auto at = team.size() - 1; at > 0; --at)
    for (auto const label : team[at].labels.entries())
      if (!lists(team[at].lifts, label.name)) team[team[at].parent].labels.add(label);
  for (auto& child : team.subspan(1))
    for (auto const label : team[child.parent].labels.entries()) child.labels.add(label);
}

} // namespace detail

/// Lists the agents of a team, given as the `outline::member` of its root.
template <class Team>
inline constexpr auto roster_of = [] {
  std::array<agent_facts, detail::policies_in<Team>::size> table{};
  std::size_t size = 0;
  detail::roster_builder<Team>::add_agents(table.data(), size, detail::nowhere);
  detail::spread_labels(table);
  return table;
}();

} // namespace remit
