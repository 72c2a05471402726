#pragma once

#include <remit/policy/authority.hpp>

#include <string_view>
#include <type_traits>

namespace remit {

/// An isolation says where an agent's files are. It is a type with a `name` and three constants.
///
/// - `editable`: the agent's view can hold edits.
/// - `runnable`: programs may be run on it.
/// - `live`: it is the user's checkout, and follows the user's own changes. Otherwise the view is fixed when
///   the agent starts.
///
/// Law: `live` implies `runnable`, which implies `editable`.
template <class T>
concept isolation_policy = detail::named<T> && requires {
  typename std::bool_constant<T::editable>;
  typename std::bool_constant<T::runnable>;
  typename std::bool_constant<T::live>;
} && (!T::live || T::runnable) && (!T::runnable || T::editable);

namespace isolation {

/// Gives an agent a fixed, read-only view.
struct snapshot {
  static constexpr std::string_view name = "snapshot";
  static constexpr bool editable = false, runnable = false, live = false;
};

/// Gives an agent a snapshot, and keeps its edits in memory.
struct draft {
  static constexpr std::string_view name = "draft";
  static constexpr bool editable = true, runnable = false, live = false;
};

/// Gives an agent a draft with a real directory of its own, in which its checks and commands run and keep
/// what they build.
struct worktree {
  static constexpr std::string_view name = "worktree";
  static constexpr bool editable = true, runnable = true, live = false;
};

/// Gives an agent the user's own files.
struct checkout {
  static constexpr std::string_view name = "checkout";
  static constexpr bool editable = true, runnable = true, live = true;
};

} // namespace isolation
} // namespace remit
