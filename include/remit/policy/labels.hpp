#pragma once

#include <remit/policy/authority.hpp>
#include <remit/policy/type_list.hpp>

#include <array>
#include <string_view>

namespace remit {

/// A label is a kind of information that is tracked through a team. It is a type with a constant `name`.
///
/// Law: no two labels of a team share a name.
template <class T>
concept flow_label = detail::named<T>;

/// Lists what a capability `brings`, or a role `lifts`. As a capability's `forbids`, it forbids only all of
/// the labels together.
template <flow_label... Labels>
struct labels {
  static constexpr std::array<std::string_view, sizeof...(Labels)> names{Labels::name...};
};

/// Lists the labels that a `basic_capability` gives to the agent that uses it.
template <flow_label... Labels>
struct brings : labels<Labels...> {};

/// Forbids each of the labels, even alone.
template <flow_label... Labels>
struct forbids_any {};

/// Forbids the labels together, and allows any smaller part of them.
template <flow_label... Labels>
struct forbids_all : labels<Labels...> {};

namespace label {

/// Marks the contents of the user's repository.
struct private_data {
  static constexpr std::string_view name = "private_data";
};

/// Marks text that a stranger could have written, and that may carry instructions.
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

/// Reads a `forbids` member. A malformed member forbids nothing here, and `members_are_well_formed` reports
/// it.
template <class Forbids>
struct prohibition : labels<> {
  static constexpr bool is_valid = false, any_one = false;
};

template <label_list Forbids>
struct prohibition<Forbids> : Forbids {
  static constexpr bool is_valid = true, any_one = false;
};

template <class... Labels>
struct prohibition<forbids_any<Labels...>> : labels<Labels...> {
  static constexpr bool is_valid = true, any_one = true;
};

template <class Cap>
struct forbidden : prohibition<void> {};

template <class Cap>
  requires requires { typename Cap::forbids; }
struct forbidden<Cap> : prohibition<typename Cap::forbids> {};

template <class Role>
struct lifted : labels<> {};
template <class Role>
  requires label_list<typename Role::lifts>
struct lifted<Role> : Role::lifts {};

} // namespace detail
} // namespace remit
