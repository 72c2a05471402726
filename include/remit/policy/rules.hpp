#pragma once

#include <remit/policy/because.hpp>
#include <remit/policy/detail/well_formed.hpp>
#include <remit/policy/fields.hpp>
#include <remit/policy/flow.hpp>
#include <remit/policy/outline.hpp>
#include <remit/policy/own_rules.hpp>
#include <remit/policy/policy.hpp>

#include <concepts>

namespace remit {

/// Says where an agent stands in its team.
enum class place { root, child };

namespace detail {

/// Gives the limits that are known from a policy alone. A child's inherited limits are checked later, with
/// its parent.
template <class Policy, place Place>
inline constexpr limit_values known_limits =
    limits_under<limits_of<Policy>>(Place == place::root ? default_limits : limit_values{});

template <class Approval>
inline constexpr bool approves = Approval::asks || std::same_as<typename Approval::grants, any_authority>;

template <class Policy, place Place, class Isolation = isolation_of<Policy>>
inline constexpr bool isolation_fits =
    (Isolation::live ? Place == place::root : !may<Policy, cap::modify>) &&
    (Isolation::editable || !may<Policy, cap::draft>) &&
    (Isolation::runnable || !(may<Policy, cap::execute> || may<Policy, cap::shell>));

template <class Policy, place Place, std::size_t Generations>
inline constexpr bool can_nest =
    Generations == 0 || (may<Policy, cap::dispatch> && Generations <= known_limits<Policy, Place>.depth);

} // namespace detail

/// Holds each rule of a team, written once. A compiler quotes the line of the rule that was broken, so each
/// rule keeps its sentence on a line of its own.
namespace rule {
// clang-format off

template <class Policy>
concept child_does_not_modify =
    !may<Policy, cap::modify> ||
    because<"a child cannot modify: give it cap::draft, and let the root publish">();

template <class Policy>
concept child_does_not_approve =
    !detail::approves<approval_of<Policy>> ||
    because<"a child cannot approve: give it approval::deny or approval::allow_checks">();

template <class Policy, place Place, class... Parts>
concept children_within_parent =
    (detail::is_within_parent<Policy, detail::known_limits<Policy, Place>, Parts> && ...) ||
    because<"a child exceeds its parent in authority, approval or limits">();

template <class Policy, class... Parts>
concept tools_within_authority =
    (detail::can_use<Policy, Parts> && ...) ||
    because<"a tool needs authority that its agent does not hold">();

template <class Cap, class... Caps>
concept handle_gives =
    holds<authority<Caps...>, Cap> ||
    because<"the handle lacks the capability for this member: add it to the handle's type">();

template <class Policy>
concept authority_within_role =
    lies_within<authority_of<Policy>, typename role_of<Policy>::ceiling> ||
    because<"the authority exceeds its role: narrow it, or use role::extended">();

template <class Policy, place Place>
concept isolation_fits =
    detail::isolation_fits<Policy, Place> ||
    because<"the isolation does not fit: modify needs checkout (root only), draft excludes snapshot, execute and shell need worktree or checkout">();

template <class Policy, place Place, class... Parts>
concept children_can_be_dispatched =
    detail::can_nest<Policy, Place, detail::generations<Parts...>()> ||
    because<"the agent cannot dispatch: children need cap::dispatch, and nest no deeper than the limit">();

template <class Policy>
concept members_are_well_formed =
    detail::members_well_formed<Policy> ||
    because<"a member is declared wrongly: a capability states needs_approval, brings and forbids (see basic_capability); every policy member is public, and is a type or static">();

template <class Root, class... Parts>
concept names_are_distinct =
    detail::team_names_are_sound<Root, Parts...> ||
    because<"two capabilities or labels share a name, or the team has more than 16 labels">();

template <class Role>
concept lift_is_sound =
    detail::lifted<Role>::names.empty() || has_no_free_text<typename Role::report> ||
    because<"a role cannot lift a label unless its report has no free text: use booleans, numbers and enums">();

template <class Leak>
concept no_leak =
    absent<Leak, "the team could leak: labels reach a capability that forbids them, with no approval that asks">;

template <class Root, class... Parts>
concept own_rules_are_constant =
    detail::rules_evaluate<outline::member<Root, Parts...>>(detail::rules_in<outline::member<Root, Parts...>>{}) ||
    because<"a rule cannot be evaluated: allows must be constexpr, and must not look up the root's parent">();

template <class Breach>
concept own_rules_kept =
    absent<Breach, "the team breaks a rule of your own">;

// clang-format on
} // namespace rule

/// Combines the rules for an agent in either place. `Parts` are `outline::uses`, `member` and `enforces`.
template <class Policy, place Place, class... Parts>
concept legal_agent = outline::parts<Parts...> &&                                  //
                      rule::children_within_parent<Policy, Place, Parts...> &&     //
                      rule::tools_within_authority<Policy, Parts...> &&            //
                      rule::authority_within_role<Policy> &&                       //
                      rule::isolation_fits<Policy, Place> &&                       //
                      rule::children_can_be_dispatched<Policy, Place, Parts...> && //
                      rule::members_are_well_formed<Policy> &&                     //
                      rule::lift_is_sound<role_of<Policy>>;

/// States what `agent<Policy>(parts...)` requires: `legal_agent`, and the rules for a whole team.
template <class Policy, class... Parts>
concept legal_root = legal_agent<Policy, place::root, Parts...> &&     //
                     rule::names_are_distinct<Policy, Parts...> &&     //
                     rule::no_leak<leak_in<Policy, Parts...>> &&       //
                     rule::own_rules_are_constant<Policy, Parts...> && //
                     rule::own_rules_kept<breach_in<Policy, Parts...>>;

/// States what `child<Policy>(parts...)` requires.
template <class Policy, class... Parts>
concept legal_child = rule::child_does_not_modify<Policy> &&  //
                      rule::child_does_not_approve<Policy> && //
                      legal_agent<Policy, place::child, Parts...>;

} // namespace remit
