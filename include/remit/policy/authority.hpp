#pragma once

#include <boost/hana/contains.hpp>
#include <boost/hana/core/tag_of.hpp>
#include <boost/hana/length.hpp>
#include <boost/hana/set.hpp>
#include <boost/hana/tuple.hpp>
#include <boost/hana/type.hpp>
#include <boost/hana/unpack.hpp>

#include <concepts>
#include <string_view>
#include <type_traits>

namespace remit {
namespace detail {

template <class T>
concept named = requires { typename std::bool_constant<std::string_view(T::name).empty()>; };

} // namespace detail

/// A capability is something that an agent may be allowed to do. It is a type with these public members,
/// which `basic_capability` states in one line.
///
/// - `name`, a constant;
/// - `needs_approval`, a constant that is true if each call that uses it must be approved;
/// - `brings`, the `labels` of the information that using it gives an agent;
/// - `forbids`, the labels that must not reach an agent that uses it, unless someone is asked:
///   `forbids_any<...>`, or `labels<...>` to forbid only all of them together;
/// - optionally `implies`, an authority that comes with it;
/// - optionally `resource`, the type of the object that it gives access to, through `handle`.
///
/// The concept asks only for the name, so that an agent's rules can say which other member is wrong.
///
/// Law: no two capabilities of a team share a name.
template <class T>
concept capability = detail::named<T>;

/// Tells whether each call that uses `Cap` must be approved.
template <class Cap>
concept needs_approval = requires { typename std::enable_if_t<Cap::needs_approval>; };

/// An authority is a set of capabilities: a type whose constant `capabilities` is a Hana set of
/// `hana::type`s.
///
/// Order and repeats do not matter, and an authority holds whatever its capabilities imply.
///
/// Law: each member of the set is the type of a well-formed capability.
template <class T>
concept authority_policy =
    std::same_as<boost::hana::tag_of_t<decltype(T::capabilities)>, boost::hana::set_tag>;

template <capability... Caps>
struct authority {
  static constexpr auto capabilities = boost::hana::to_set(boost::hana::tuple_t<Caps...>);
};

/// Holds every capability, users' own included. It serves as an upper bound; no agent can have it.
struct any_authority {};

/// Matches an authority, or `any_authority`.
template <class T>
concept authority_bound = authority_policy<T> || std::same_as<T, any_authority>;

namespace detail {

struct to_authority {
  template <class... Types>
  authority<typename Types::type...> operator()(Types... /*unused*/) const {
    return {};
  }
};

/// Converts any `authority_policy` to an `authority` without repeats, so that its members can be expanded.
template <authority_policy Authority>
using members_of = decltype(boost::hana::unpack(Authority::capabilities, to_authority{}));

template <class... Left, class... Right>
authority<Left..., Right...> operator+(authority<Left...> /*unused*/, authority<Right...> /*unused*/) {
  return {};
}

/// Names the union of `Authorities`.
template <authority_policy... Authorities>
using united = members_of<decltype((authority<>{} + ... + members_of<Authorities>{}))>;

template <class Cap>
struct implied : authority<> {};
template <class Cap>
  requires authority_policy<typename Cap::implies>
struct implied<Cap> : Cap::implies {};

/// Adds what is implied until nothing is new, so a cycle of implications is harmless.
template <class... Caps>
auto close_over(authority<Caps...> held) {
  using more = united<decltype(held), implied<Caps>...>;
  if constexpr (decltype(boost::hana::length(more::capabilities))::value == sizeof...(Caps))
    return held;
  else
    return detail::close_over(more{});
}

/// Names an authority with everything that it implies, and no repeats.
template <authority_policy Authority>
using closure = decltype(detail::close_over(members_of<Authority>{}));

} // namespace detail

/// Tells whether `Authority` has `Cap`, itself or by implication.
template <authority_bound Authority, capability Cap>
inline constexpr bool holds = decltype(boost::hana::contains(detail::closure<Authority>::capabilities,
                                                             boost::hana::type_c<Cap>))::value;

template <capability Cap>
inline constexpr bool holds<any_authority, Cap> = true;

namespace detail {

template <class Outer, class... Caps>
consteval bool holds_all(authority<Caps...> /*unused*/) {
  return (holds<Outer, Caps> && ...);
}

} // namespace detail

/// Tells whether `Outer` holds everything that `Inner` does.
template <authority_bound Inner, authority_bound Outer>
inline constexpr bool lies_within = detail::holds_all<Outer>(detail::members_of<Inner>{});

template <authority_bound Outer>
inline constexpr bool lies_within<any_authority, Outer> = std::same_as<Outer, any_authority>;

template <authority_policy Left, authority_policy Right>
constexpr bool operator==(Left /*unused*/, Right /*unused*/) {
  return lies_within<Left, Right> && lies_within<Right, Left>;
}

} // namespace remit
