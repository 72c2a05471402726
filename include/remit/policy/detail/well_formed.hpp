#pragma once

#include <remit/policy/roster.hpp>

#include <concepts>
#include <type_traits>

/// Checks the members of users' policy types. A member that is misspelt, private or of the wrong form would
/// otherwise count as absent, and quietly take a guarantee away. So would two types with the same name, since
/// a roster identifies them by name.
namespace remit::detail {

struct optional_members {
  int implies, resource, reviews, lifts, is_enough, root_steps, agents;
};

/// A name is ambiguous in this class if `T` declares it too, even privately. A final class cannot be a base,
/// so only its public members are found.
template <class T>
struct name_probe : std::conditional_t<std::is_final_v<T>, std::false_type, T>, optional_members {};

#define REMIT_LACKS(T, member)                                                                               \
  (requires { &name_probe<T>::member; } && !requires { &T::member; } && !requires { typename T::member; })

template <class Cap>
concept states_its_protection = requires { typename std::bool_constant<Cap::needs_approval>; } &&
                                label_list<typename Cap::brings> && forbidden<Cap>::is_valid;

template <class Cap>
concept well_formed_capability =
    states_its_protection<Cap> && (authority_policy<typename Cap::implies> || REMIT_LACKS(Cap, implies)) &&
    (requires { typename Cap::resource; } || REMIT_LACKS(Cap, resource));

template <class Role>
concept well_formed_role =
    (label_list<typename Role::lifts> || REMIT_LACKS(Role, lifts)) &&
    (requires { typename std::bool_constant<Role::reviews>; } || REMIT_LACKS(Role, reviews));

template <class Approval>
concept well_formed_approval =
    requires { Approval::is_enough(name_list{}); } || REMIT_LACKS(Approval, is_enough);

template <std::size_t>
struct count_constant;

template <class Limits>
concept well_formed_limits =
    (requires { typename count_constant<Limits::root_steps>; } || REMIT_LACKS(Limits, root_steps)) &&
    (requires { typename count_constant<Limits::agents>; } || REMIT_LACKS(Limits, agents));

#undef REMIT_LACKS

template <class... Caps>
consteval bool all_well_formed(authority<Caps...> /*unused*/) {
  return (well_formed_capability<Caps> && ...);
}

template <class Policy>
inline constexpr bool members_well_formed =
    detail::all_well_formed(closure<authority_of<Policy>>{}) && well_formed_role<role_of<Policy>> &&
    well_formed_approval<approval_of<Policy>> && well_formed_limits<limits_of<Policy>>;

template <class One, class... All>
inline constexpr bool has_own_name =
    ((std::same_as<One, All> || std::string_view(One::name) != All::name) && ...);

template <class... Types>
consteval bool names_differ(type_list<Types...> /*unused*/) {
  return (has_own_name<Types, Types...> && ...);
}

template <class... Caps>
constexpr auto labels_of(authority<Caps...> /*unused*/) {
  return (type_list<>{} + ... + (label_types(brought<Caps>{}) + label_types(forbidden<Caps>{})));
}

template <class... Labels>
consteval std::size_t count_distinct(type_list<Labels...> /*unused*/) {
  std::array<std::string_view, sizeof...(Labels)> const names{Labels::name...};
  std::size_t count = 0;
  for (std::size_t at = 0; at < names.size(); ++at) count += position_of(names[at], names) == at ? 1U : 0U;
  return count;
}

/// Tells whether a team's capabilities and labels have distinct names, and the labels are few enough. The
/// root holds every capability of its team, but any role may lift a label.
template <class Authority, class Lifted>
inline constexpr bool names_are_sound = [] {
  constexpr auto all = detail::labels_of(closure<Authority>{}) + Lifted{};
  return detail::names_differ(decltype(detail::as_list(closure<Authority>{})){}) &&
         detail::names_differ(all) && detail::count_distinct(all) <= max_labels;
}();

template <class... Policies>
constexpr auto lifted_by(type_list<Policies...> /*unused*/) {
  return (type_list<>{} + ... + label_types(lifted<role_of<Policies>>{}));
}

template <class Root, class... Parts>
inline constexpr bool team_names_are_sound =
    names_are_sound<authority_of<Root>,
                    decltype(detail::lifted_by(policies_in<outline::member<Root, Parts...>>{}))>;

} // namespace remit::detail
