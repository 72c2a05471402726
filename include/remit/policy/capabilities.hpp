#pragma once

#include <remit/policy/authority.hpp>
#include <remit/policy/labels.hpp>

#include <string_view>

/// The built-in capabilities.
namespace remit::cap {

/// List, read, search and diff the files in view.
struct read {
  static constexpr std::string_view name = "read";
  using brings = labels<label::private_data>;
};

/// Edit a private copy.
struct draft {
  static constexpr std::string_view name = "draft";
};

/// Publish edits to the user's checkout. What is approved is the diff, not the call that made it.
struct modify {
  static constexpr std::string_view name = "modify";
  using implies = authority<draft>;
  using forbids = labels<label::untrusted>;
};

/// Run the operator's checks, whose output tells of the files.
struct execute {
  static constexpr std::string_view name = "execute";
  static constexpr bool needs_approval = true;
  using brings = labels<label::private_data>;
};

/// Reach other machines: a way in for strangers' text, and a way out for the user's.
struct network {
  static constexpr std::string_view name = "network";
  static constexpr bool needs_approval = true;
  using brings = labels<label::untrusted>;
  using forbids = labels<label::private_data, label::untrusted>;
};

/// Start children.
struct dispatch {
  static constexpr std::string_view name = "dispatch";
};

} // namespace remit::cap
