#pragma once

#include <remit/policy/authority.hpp>

#include <string_view>

/// The built-in capabilities.
namespace remit::cap {

/// List, read, search and diff the files in view.
struct read {
  static constexpr std::string_view name = "read";
};

/// Edit a private copy.
struct draft {
  static constexpr std::string_view name = "draft";
};

/// Publish edits to the user's checkout. What is approved is the diff, not the call that made it.
struct modify {
  static constexpr std::string_view name = "modify";
  using implies = authority<draft>;
};

/// Run programs.
struct execute {
  static constexpr std::string_view name = "execute";
  static constexpr bool needs_approval = true;
};

/// Reach other machines.
struct network {
  static constexpr std::string_view name = "network";
  static constexpr bool needs_approval = true;
};

/// Start children.
struct dispatch {
  static constexpr std::string_view name = "dispatch";
};

} // namespace remit::cap
