#pragma once

#include <remit/policy/authority.hpp>
#include <remit/policy/capabilities.hpp>

#include <string_view>
#include <type_traits>

namespace remit {

/// An approval policy says who may allow publishing, and the capabilities that need approval. It is a type
/// with a `name` and
///
/// - `grants`, the capabilities that it allows without asking;
/// - `asks`, true if it consults the run's approver about the rest. Otherwise the rest is refused;
/// - optionally `is_enough(signers)`, given the names of those who have said yes so far. The approver is
///   consulted again until it is true. Without it, one yes is enough.
///
/// Laws: zero signers are never enough, and adding a signer never turns enough into too few; an approval adds
/// no authority; anything unanswered is a no; and a child's grants hold only once the root's own policy has
/// allowed them.
template <class T>
concept approval_policy = detail::named<T> && authority_bound<typename T::grants> &&
                          requires { typename std::bool_constant<T::asks>; };

namespace approval {

struct deny {
  static constexpr std::string_view name = "deny";
  static constexpr bool asks = false;
  using grants = authority<>;
};

struct ask {
  static constexpr std::string_view name = "ask";
  static constexpr bool asks = true;
  using grants = authority<>;
};

/// Grants `Caps`, and refuses the rest. With `cap::network`, it lets a child fetch from its listed hosts.
template <capability... Caps>
struct allow {
  static constexpr std::string_view name = "allow";
  static constexpr bool asks = false;
  using grants = authority<Caps...>;
};

struct allow_checks : allow<cap::execute> {
  static constexpr std::string_view name = "allow_checks";
};

struct allow_all {
  static constexpr std::string_view name = "allow_all";
  static constexpr bool asks = false;
  using grants = any_authority;
};

} // namespace approval
} // namespace remit
