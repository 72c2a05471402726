#pragma once

#include <remit/policy/authority.hpp>
#include <remit/policy/type_list.hpp>

#include <array>
#include <string_view>

namespace remit {

/// A kind of information that is followed through a team: a type with a constant `name`.
///
/// Law: no two labels of a team share a name.
template <class T>
concept flow_label = detail::named<T>;

/// What a capability `brings` or `forbids`, or a role `lifts`.
template <flow_label... Labels>
struct labels {
  static constexpr std::array<std::string_view, sizeof...(Labels)> names{Labels::name...};
};

namespace label {

/// What is in the user's repository.
struct private_data {
  static constexpr std::string_view name = "private_data";
};

/// Text that a stranger could have written, and that may carry orders.
struct untrusted {
  static constexpr std::string_view name = "untrusted";
};

} // namespace label

namespace detail {

template <class... Labels>
constexpr type_list<Labels...> label_types(labels<Labels...> const& /*unused*/) {
  return {};
}

template <class T>
concept label_list = requires(T const& given) { detail::label_types(given); };

template <class Cap>
struct brought : labels<> {};
template <class Cap>
  requires label_list<typename Cap::brings>
struct brought<Cap> : Cap::brings {};

template <class Cap>
struct forbidden : labels<> {};
template <class Cap>
  requires label_list<typename Cap::forbids>
struct forbidden<Cap> : Cap::forbids {};

template <class Role>
struct lifted : labels<> {};
template <class Role>
  requires label_list<typename Role::lifts>
struct lifted<Role> : Role::lifts {};

} // namespace detail
} // namespace remit
