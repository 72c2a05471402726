#pragma once

#include <remit/policy/authority.hpp>
#include <remit/policy/capabilities.hpp>

#include <string_view>
#include <type_traits>

namespace remit {

/// Who may say yes to publishing, and to a capability that needs approval: a type with a `name` and
///
/// - `grants`, the capabilities that it allows without asking;
/// - `asks`, true if it consults the run's approver about the rest. Otherwise the rest is refused.
///
/// Laws: an approval adds no authority; anything unanswered is a no; and a child's grants hold only once the
/// root's own policy has allowed them.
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

struct allow_checks {
  static constexpr std::string_view name = "allow_checks";
  static constexpr bool asks = false;
  using grants = authority<cap::execute>;
};

struct allow_all {
  static constexpr std::string_view name = "allow_all";
  static constexpr bool asks = false;
  using grants = any_authority;
};

} // namespace approval
} // namespace remit
