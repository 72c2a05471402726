#pragma once

#include <remit/policy/authority.hpp>
#include <remit/policy/because.hpp>
#include <remit/policy/labels.hpp>

#include <string_view>

namespace remit {

/// Says whether each call that uses a capability must be approved.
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
    because<
        "a capability is declared wrongly: give brings<...>, then forbids_any<...> or forbids_all<...>">();

/// States the members that every capability needs. Nothing has a default, so nothing can be forgotten:
///
///     struct mail : basic_capability<"mail", per_call::approval, brings<>, forbids_any<label::untrusted>>
///     {};
template <sentence Name, per_call Approval, class Brings, class Forbids>
  requires capability_labels<Brings, Forbids>
struct basic_capability {
  static constexpr std::string_view name = Name;
  static constexpr bool needs_approval = Approval == per_call::approval;
  using brings = Brings;
  using forbids = Forbids;
};

/// Holds the built-in capabilities.
namespace cap {

/// Lets an agent list, read, search and diff the files in its view.
struct read : basic_capability<"read", per_call::no_approval, brings<label::private_data>, forbids_any<>> {};

/// Lets an agent make edits that stay unpublished.
struct draft : basic_capability<"draft", per_call::no_approval, brings<>, forbids_any<>> {};

/// Lets an agent publish edits to the user's checkout. What is approved is the diff, not the call that made
/// it.
struct modify : basic_capability<"modify", per_call::no_approval, brings<>, forbids_any<label::untrusted>> {
  using implies = authority<draft>;
};

/// Lets an agent run the operator's checks, whose output can reveal the files' contents.
struct execute : basic_capability<"execute", per_call::approval, brings<label::private_data>, forbids_any<>> {
};

/// Lets an agent run commands of its own choosing on its files, in a sandbox with no network. What a command
/// writes to source files is dropped unless the agent, or a tool's handle, also has `draft`.
struct shell : basic_capability<"shell", per_call::approval, brings<label::private_data>, forbids_any<>> {};

/// Lets an agent reach other machines, which can bring untrusted text in and carry private data out.
struct network : basic_capability<"network", per_call::approval, brings<label::untrusted>,
                                  forbids_all<label::private_data, label::untrusted>> {};

/// Lets an agent start children.
struct dispatch : basic_capability<"dispatch", per_call::no_approval, brings<>, forbids_any<>> {};

} // namespace cap
} // namespace remit
