#pragma once

#include <remit/policy/approval.hpp>
#include <remit/policy/authority.hpp>
#include <remit/policy/because.hpp>
#include <remit/policy/isolation.hpp>
#include <remit/policy/limits.hpp>
#include <remit/policy/role.hpp>

namespace remit {

namespace detail {

template <class Role, class Authority, class Isolation, class Approval, class Limits>
inline constexpr bool are_policy_parts =
    role_policy<Role> && authority_policy<Authority> && isolation_policy<Isolation> &&
    approval_policy<Approval> && limits_policy<Limits>;

} // namespace detail

template <class Role, class Authority, class Isolation, class Approval, class Limits>
concept policy_parts =
    detail::are_policy_parts<Role, Authority, Isolation, Approval, Limits> ||
    because<"a policy takes a role, an authority, an isolation, an approval and limits, in order">();

/// States what an agent is and may do. Derive a named struct from it, so that errors show your name:
///
///     struct scout : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny> {};
template <class Role, class Authority, class Isolation, class Approval, class Limits = inherited_limits>
  requires policy_parts<Role, Authority, Isolation, Approval, Limits>
struct policy {
  using role_type = Role;
  using authority_type = Authority;
  using isolation_type = Isolation;
  using approval_type = Approval;
  using limits_type = Limits;
};

namespace detail {

template <class Role, class Authority, class Isolation, class Approval, class Limits>
policy<Role, Authority, Isolation, Approval, Limits>
policy_base(policy<Role, Authority, Isolation, Approval, Limits> const*);

/// Names the `policy` base of a type. Facts are read from the base, so that a derived struct cannot shadow
/// them.
template <class Policy>
using facts = decltype(detail::policy_base(static_cast<Policy const*>(nullptr)));

} // namespace detail

/// Matches a `policy`, or a struct derived from exactly one.
template <class T>
concept agent_policy = requires { typename detail::facts<T>; };

template <agent_policy Policy>
using role_of = typename detail::facts<Policy>::role_type;
template <agent_policy Policy>
using authority_of = typename detail::facts<Policy>::authority_type;
template <agent_policy Policy>
using isolation_of = typename detail::facts<Policy>::isolation_type;
template <agent_policy Policy>
using approval_of = typename detail::facts<Policy>::approval_type;
template <agent_policy Policy>
using limits_of = typename detail::facts<Policy>::limits_type;

/// Tells whether an agent with this policy holds `Cap`.
template <class Policy, class Cap>
concept may = holds<authority_of<Policy>, Cap>;

} // namespace remit
