#pragma once

#include <remit/policy/authority.hpp>
#include <remit/policy/because.hpp>
#include <remit/policy/labels.hpp>

#include <string_view>

namespace remit {

/// Whether each call that uses a capability must be approved.
enum class per_call { no_approval, approval };

namespace detail {

template <class Brings, class Forbids>
inline constexpr bool are_in_order = false;

template <class... Brought, class... Forbidden>
inline constexpr bool are_in_order<brings<Brought...>, forbids_any<Forbidden...>> = true;

template <class... Brought, class... Forbidden>
inline constexpr bool are_in_order<brings<Brought...>, forbids_all<Forbidden...>> = true;

} // namespace detail

template <class Brings, class Forbids>
concept capability_labels =
    detail::are_in_order<Brings, Forbids> ||
    because<"a capability is declared wrongly: give brings<...>, then forbids_any<...> or forbids_all<...>">();

/// States the members that every capability needs. Nothing has a default, so nothing can be forgotten:
///
///     struct mail : basic_capability<"mail", per_call::approval, brings<>, forbids_any<label::untrusted>> {};
template <sentence Name, per_call Approval, class Brings, class Forbids>
  requires capability_labels<Brings, Forbids>
struct basic_capability {
  static constexpr std::string_view name = Name;
  static constexpr bool needs_approval = Approval == per_call::approval;
  using brings = Brings;
  using forbids = Forbids;
};

/// The built-in capabilities.
namespace cap {

/// List, read, search and diff the files in view.
struct read : basic_capability<"read", per_call::no_approval, brings<label::private_data>, forbids_any<>> {};

/// Edit a private copy.
struct draft : basic_capability<"draft", per_call::no_approval, brings<>, forbids_any<>> {};

/// Publish edits to the user's checkout. What is approved is the diff, not the call that made it.
struct modify : basic_capability<"modify", per_call::no_approval, brings<>, forbids_any<label::untrusted>> {
  using implies = authority<draft>;
};

/// Run the operator's checks, whose output tells of the files.
struct execute : basic_capability<"execute", per_call::approval, brings<label::private_data>, forbids_any<>> {};

/// Reach other machines: a way in for strangers' text, and a way out for the user's.
struct network : basic_capability<"network", per_call::approval, brings<label::untrusted>,
                                  forbids_all<label::private_data, label::untrusted>> {};

/// Start children.
struct dispatch : basic_capability<"dispatch", per_call::no_approval, brings<>, forbids_any<>> {};

} // namespace cap
} // namespace remit
