#pragma once

#include <remit/policy/roster.hpp>

#include <concepts>
#include <type_traits>

/// An optional member that is declared wrongly would otherwise count as absent, and quietly take a guarantee
/// away. So would two types with one name, since a roster knows them by it.
namespace remit::detail {

template <class Cap>
concept well_formed_capability =
    (label_list<typename Cap::brings> || (!requires { typename Cap::brings; } && !requires { &Cap::brings; })) &&
    (label_list<typename Cap::forbids> || (!requires { typename Cap::forbids; } && !requires { &Cap::forbids; })) &&
    (requires { typename std::bool_constant<Cap::needs_approval>; } || !requires { &Cap::needs_approval; });

template <class Role>
concept well_formed_role =
    label_list<typename Role::lifts> || (!requires { typename Role::lifts; } && !requires { &Role::lifts; });

template <class Approval>
concept well_formed_approval =
    requires { Approval::is_enough(name_list{}); } || !requires { &Approval::is_enough; };

template <class... Caps>
consteval bool all_well_formed(authority<Caps...> /*unused*/) {
  return (well_formed_capability<Caps> && ...);
}

template <class Policy>
inline constexpr bool members_well_formed =
    detail::all_well_formed(closure<authority_of<Policy>>{}) && well_formed_role<role_of<Policy>> &&
    well_formed_approval<approval_of<Policy>>;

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

/// The root holds every capability of its team, but any role may lift a label.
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
