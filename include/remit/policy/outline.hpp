#pragma once

#include <remit/policy/because.hpp>
#include <remit/policy/policy.hpp>

#include <cstddef>
#include <initializer_list>

/// Describes a team as the rules see it: types alone, with no tool bodies. `agent` and `child` derive the
/// outline of their arguments, and a test can write one by hand.
namespace remit::outline {

/// Stands for a tool, or a set of tools, whose handles need `Caps`.
template <capability... Caps>
struct uses {};

/// Stands for a child, with its own tools and children.
template <agent_policy Policy, class... Parts>
struct member {};

template <class T>
inline constexpr bool is_part = false;
template <class... Caps>
inline constexpr bool is_part<uses<Caps...>> = true;
template <class Policy, class... Parts>
inline constexpr bool is_part<member<Policy, Parts...>> = (is_part<Parts> && ...);

/// Requires each argument to be a part of an outline. The rules would ignore anything else, and call the team
/// legal.
template <class... Parts>
concept parts =
    (is_part<Parts> && ...) || because<"an outline is made of uses<...>, member<...> and enforces<...>">();

} // namespace remit::outline

namespace remit::detail {

/// Counts how many generations a part adds below its owner.
template <class Part>
inline constexpr std::size_t height = 0;

template <class... Parts>
consteval std::size_t generations() {
  std::size_t most = 0;
  for (auto const each : std::initializer_list<std::size_t>{height<Parts>...})
    most = each > most ? each : most;
  return most;
}

template <class Policy, class... Parts>
inline constexpr std::size_t height<outline::member<Policy, Parts...>> = 1 + generations<Parts...>();

/// Tells whether an agent has the authority to use a part itself.
template <class Policy, class Part>
inline constexpr bool can_use = true;

template <class Policy, class... Caps>
inline constexpr bool can_use<Policy, outline::uses<Caps...>> = (may<Policy, Caps> && ...);

/// Tells whether a part, and all below it, stays within an agent whose limits come to `Limits`.
template <class Policy, limit_values Limits, class Part>
inline constexpr bool is_within_parent = true;

template <class Parent, limit_values Limits, class Child, class... Parts>
inline constexpr bool is_within_parent<Parent, Limits, outline::member<Child, Parts...>> = [] {
  constexpr auto own = limits_under<limits_of<Child>>(Limits);
  return lies_within<authority_of<Child>, authority_of<Parent>> &&
         (approval_of<Parent>::asks ||
          lies_within<typename approval_of<Child>::grants, typename approval_of<Parent>::grants>) &&
         own.lowered_to(Limits) == own && (is_within_parent<Child, own, Parts> && ...);
}();

} // namespace remit::detail
