#pragma once

#include <cstddef>
#include <type_traits>

namespace remit {

/// Holds limits as a value. Each is unlimited by default.
struct limit_values {
  static constexpr std::size_t none = ~std::size_t{};

  std::size_t children = none;          ///< Children in one dispatch.
  std::size_t child_steps = none;       ///< Model turns of one child.
  std::size_t transaction_steps = none; ///< Edits in one transaction.
  std::size_t depth = none;             ///< Generations below the agent.

  bool operator==(limit_values const&) const = default;

  /// Returns the highest limits that a child of an agent with these limits can have.
  [[nodiscard]] constexpr limit_values for_child() const {
    return {children, child_steps, transaction_steps, depth == 0 ? 0 : depth - 1};
  }

  /// Returns the lower value of each limit.
  [[nodiscard]] constexpr limit_values lowered_to(limit_values other) const {
    auto const lower = [](std::size_t left, std::size_t right) { return left < right ? left : right; };
    return {lower(children, other.children), lower(child_steps, other.child_steps),
            lower(transaction_steps, other.transaction_steps), lower(depth, other.depth)};
  }
};

/// A limits policy sets compile-time ceilings. It is a type with the four members of `limit_values` as
/// constants. A root's may also have `root_steps`, its own model turns, and `agents`, the children of a whole
/// run. Their defaults are 50, and 16 times `children`.
///
/// Laws: all but `depth` are at least 1, and run-time settings only lower them.
template <class T>
concept limits_policy = requires {
  typename std::integral_constant<std::size_t, T::depth>;
  requires T::children > 0 && T::child_steps > 0 && T::transaction_steps > 0;
  requires !requires { requires T::root_steps == 0; };
};

/// To change one limit by name, derive from `limits<>` and declare that member again.
template <std::size_t Children = 4, std::size_t ChildSteps = 6, std::size_t TransactionSteps = 8,
          std::size_t Depth = 1>
struct limits {
  static constexpr std::size_t children = Children;
  static constexpr std::size_t child_steps = ChildSteps;
  static constexpr std::size_t transaction_steps = TransactionSteps;
  static constexpr std::size_t depth = Depth;
};

/// States no limits: a child has its parent's, and a root has `limits<>`.
struct inherited_limits : limits<> {};

namespace detail {

/// Returns the limits of an agent that states `Limits`, below a parent that has `inherited`.
template <limits_policy Limits>
constexpr limit_values limits_under(limit_values inherited) {
  if constexpr (std::is_same_v<Limits, inherited_limits>)
    return inherited;
  else
    return {Limits::children, Limits::child_steps, Limits::transaction_steps, Limits::depth};
}

struct run_limits {
  std::size_t root_steps;
  std::size_t agents;
};

template <limits_policy Limits>
inline constexpr run_limits run_limits_of = [] {
  constexpr auto dispatches = 16;
  run_limits most{50, Limits::children > limit_values::none / dispatches ? limit_values::none
                                                                         : dispatches * Limits::children};
  if constexpr (requires { Limits::root_steps; }) most.root_steps = Limits::root_steps;
  if constexpr (requires { Limits::agents; }) most.agents = Limits::agents;
  return most;
}();

inline constexpr limit_values default_limits = limits_under<limits<>>({});

} // namespace detail
} // namespace remit
