#pragma once

#include <remit/policy/rules.hpp>

#include <string_view>
#include <type_traits>

/// Answers questions about policies at compile time.
namespace remit {
namespace detail {

/// Each `_rule` below gives the phrase of the first rule that is broken, in the order that a compiler would.
template <class Policy, place Place, class... Parts>
consteval std::string_view own_rule() {
  if (Place == place::child && !rule::child_does_not_modify<Policy>) return "a child cannot modify";
  if (Place == place::child && !rule::child_does_not_approve<Policy>) return "a child cannot approve";
  if (!rule::children_within_parent<Policy, Place, Parts...>) return "exceeds its parent";
  if (!rule::tools_within_authority<Policy, Parts...>) return "tool needs authority";
  if (!rule::authority_within_role<Policy>) return "exceeds its role";
  if (!rule::isolation_fits<Policy, Place>) return "isolation does not fit";
  if (!rule::children_can_be_dispatched<Policy, Place, Parts...>) return "cannot dispatch";
  if (!rule::members_are_well_formed<Policy>) return "declared wrongly";
  if (!rule::lift_is_sound<role_of<Policy>>) return "cannot lift";
  return {};
}

template <class Part, place Place = place::child>
inline constexpr std::string_view subtree_rule{};

template <class Policy, class... Parts, place Place>
inline constexpr std::string_view subtree_rule<outline::member<Policy, Parts...>, Place> = [] {
  for (auto const phrase : {subtree_rule<Parts>..., own_rule<Policy, Place, Parts...>()})
    if (!phrase.empty()) return phrase;
  return std::string_view();
}();

template <class Root, class... Parts>
consteval std::string_view team_rule_broken() {
  if constexpr (constexpr auto phrase = subtree_rule<outline::member<Root, Parts...>, place::root>;
                !phrase.empty())
    return phrase;
  else if constexpr (!rule::names_are_distinct<Root, Parts...>)
    return "share a name";
  else if constexpr (!rule::no_leak<leak_in<Root, Parts...>>)
    return "could leak";
  else if constexpr (!rule::own_rules_are_constant<Root, Parts...>)
    return "cannot be evaluated";
  else if constexpr (!rule::own_rules_kept<breach_in<Root, Parts...>>)
    return breach_in<Root, Parts...>::text;
  else
    return {};
}

template <class Cap, class... Held>
authority<Held..., Cap> with(authority<Held...>);

template <class Subsets, class... Caps>
struct subsets : std::type_identity<Subsets> {};
template <class... Subsets, class Cap, class... Rest>
struct subsets<type_list<Subsets...>, Cap, Rest...>
    : subsets<type_list<Subsets..., decltype(detail::with<Cap>(Subsets{}))...>, Rest...> {};

template <class Visit, class... Chosen>
constexpr void for_each_choice(Visit& visit, type_list<Chosen...> /*chosen*/) {
  visit.template operator()<policy<Chosen...>>();
}

template <class Visit, class... Chosen, class... Choices, class... Rest>
constexpr void for_each_choice(Visit& visit, type_list<Chosen...> /*chosen*/, type_list<Choices...> /*next*/,
                               Rest... rest) {
  (detail::for_each_choice(visit, type_list<Chosen..., Choices>{}, rest...), ...);
}

} // namespace detail

namespace testing {

/// Names the first rule that a team breaks: its phrase from docs/policies.md, or the sentence of a user's
/// rule. It is empty if the team is legal. `Parts` are outlines.
template <agent_policy Root, class... Parts>
  requires outline::parts<Parts...>
inline constexpr std::string_view broken_rule = detail::team_rule_broken<Root, Parts...>();

/// Names the first rule that a child breaks on its own, whatever its parent.
template <agent_policy Child, class... Parts>
  requires outline::parts<Parts...>
inline constexpr std::string_view broken_rule_as_child =
    detail::subtree_rule<outline::member<Child, Parts...>>;

/// Lists every authority that can be made of `Caps`. The one at position `n` has those whose bits are set in
/// `n`.
template <capability... Caps>
using subsets_of = typename detail::subsets<type_list<authority<>>, Caps...>::type;

using all_roles = type_list<role::scout, role::analyst, role::reviewer, role::editor, role::lead>;
using all_isolations =
    type_list<isolation::snapshot, isolation::draft, isolation::worktree, isolation::checkout>;
using all_approvals = type_list<approval::deny, approval::ask, approval::allow_checks, approval::allow_all>;
using all_authorities =
    subsets_of<cap::read, cap::draft, cap::modify, cap::execute, cap::network, cap::dispatch, cap::shell>;

/// Calls `visit.operator()<Policy>()` for each combination, with the last list turning fastest:
///
///     for_each_policy<all_roles, subsets_of<cap::read, my_cap>>([]<class Policy> { ... });
template <class Roles = all_roles, class Authorities = all_authorities, class Isolations = all_isolations,
          class Approvals = all_approvals, class Visit>
constexpr void for_each_policy(Visit visit) {
  detail::for_each_choice(visit, type_list<>{}, Roles{}, Authorities{}, Isolations{}, Approvals{});
}

} // namespace testing
} // namespace remit
