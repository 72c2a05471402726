#pragma once

#include <remit/agent/plan.hpp>
#include <remit/agent/result.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/policy/because.hpp>
#include <remit/policy/rules.hpp>

#include <array>
#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

/// Declares a dependency graph that a programmer writes, and the compiler checks.
namespace remit {
template <agent_policy Policy, class... Parts>
class session;

namespace declare {

/// Describes one child of a plan. `step` makes it.
template <class Instruction, sentence Id, agent_policy Policy, sentence... After>
struct plan_step {
  using policy_type = Policy;
  static constexpr std::string_view id = Id;
  static constexpr std::array<std::string_view, sizeof...(After)> after{After...};

  Instruction instruction;
  std::vector<std::string> allowed_paths;
};

/// Declares the child `Id`, which has `Policy` and starts after the steps `After`. Its
/// instruction is text, or a function of those steps' reports, in that order, that returns text.
template <sentence Id, agent_policy Policy, sentence... After, class Instruction>
  requires has_report_form<role_of<Policy>>
auto step(Instruction instruction, std::vector<std::string> allowed_paths = {}) {
  using stored =
      std::conditional_t<std::constructible_from<std::string, Instruction>, std::string, Instruction>;
  return plan_step<stored, Id, Policy, After...>{stored(std::move(instruction)), std::move(allowed_paths)};
}

} // namespace declare

namespace detail {

template <class Step>
using role_report = typename role_of<typename Step::policy_type>::report;

/// Returns what a step hands on: its role's report, or else its summary.
template <class Report>
auto read_report(agent_result const& result) {
  if constexpr (std::same_as<Report, free_report>)
    return result.summary;
  else
    return read_checked<Report>(result.data);
}

/// Pairs a role's report type with the position in the plan of the step that yields it.
template <class Report, std::size_t At>
struct handoff {
  static auto from(std::span<agent_result const> results) { return read_report<Report>(results[At]); }
};

/// Holds a step with its types erased. `std::function` would take longer to compile than all the rest of a
/// step.
struct erased_step {
  child_task task;
  std::shared_ptr<void const> instruction{};
  std::string (*write)(void const* instruction, std::span<agent_result const> results) = nullptr;
};

inline erased_step erase_step(std::string_view id, name_list after, std::vector<std::string> allowed_paths) {
  return {{std::string(id),
           "",
           "(from its dependencies' reports)",
           {after.begin(), after.end()},
           std::move(allowed_paths)}};
}

inline instruction_writer instructions_of(std::span<erased_step const> steps) {
  return [steps](std::size_t at, std::span<agent_result const> results) {
    auto const& step = steps[at];
    return step.write != nullptr ? step.write(step.instruction.get(), results) : step.task.instruction;
  };
}

template <class Instruction, class... Handoffs>
struct instruction_from {
  static constexpr bool fits =
      std::same_as<Instruction, std::string> ||
      requires(Instruction const& instruction, std::span<agent_result const> results) {
        { instruction(Handoffs::from(results)...) } -> std::convertible_to<std::string>;
      };

  static std::string write(void const* instruction, [[maybe_unused]] std::span<agent_result const> results) {
    return (*static_cast<Instruction const*>(instruction))(Handoffs::from(results)...);
  }
  static void destroy(void const* instruction) { delete static_cast<Instruction const*>(instruction); }

  template <class Step>
  static erased_step erase(Step& step) {
    auto erased = erase_step(Step::id, Step::after, std::move(step.allowed_paths));
    if constexpr (std::same_as<Instruction, std::string>) {
      erased.task.instruction = std::move(step.instruction);
    } else {
      erased.instruction.reset(
          static_cast<void const*>(new Instruction(static_cast<Instruction&&>(step.instruction))), &destroy);
      erased.write = &write;
    }
    return erased;
  }
};

/// Holds a plan's graph as constants. Each `first_...` is the position of a step that breaks a rule, or the
/// end.
template <class... Steps>
struct plan_graph {
  static constexpr std::size_t size = sizeof...(Steps);
  static constexpr std::array<std::string_view, size> ids{Steps::id...};

  template <std::size_t At>
  using step_at = type_at<At, type_list<Steps...>>;

  static constexpr std::size_t first_where(auto broken) {
    std::size_t at = 0;
    while (at < size && !broken(at)) ++at;
    return at;
  }

  static constexpr std::size_t first_unsafe() {
    return first_where([](std::size_t at) { return !is_safe_id(ids[at]) || ids[at] == "root"; });
  }

  static constexpr std::size_t first_duplicate() {
    return first_where([](std::size_t at) { return detail::position_of(ids[at], ids) != at; });
  }

  /// Lists a step's dependencies, by position. Each step has a constant of its own, since compilers limit the
  /// work in one.
  template <class Step>
  static constexpr auto needs_of = [] {
    std::array<std::size_t, Step::after.size()> positions{};
    for (std::size_t at = 0; at < positions.size(); ++at)
      positions[at] = detail::position_of(Step::after[at], ids);
    return positions;
  }();
  static constexpr std::array<std::span<std::size_t const>, size> needs{needs_of<Steps>...};

  static constexpr std::size_t first_with_unknown_dependency() {
    return first_where([](std::size_t at) { return detail::contains(needs[at], nowhere); });
  }

  /// Runs a depth-first search, which meets a step that it has not yet left only in a cycle.
  static constexpr std::size_t first_in_cycle() {
    enum class mark { unseen, open, done };
    std::array<mark, size> marks{};
    auto const visit = [&](auto const& self, std::size_t at) -> std::size_t {
      if (marks[at] != mark::unseen) return marks[at] == mark::open ? at : size;
      marks[at] = mark::open;
      for (auto const other : needs[at])
        if (auto const found = self(self, other); found < size) return found;
      marks[at] = mark::done;
      return size;
    };
    auto found = size;
    for (std::size_t at = 0; at < size && found == size; ++at) found = visit(visit, at);
    return found;
  }

  template <sentence Id>
  static constexpr std::size_t position = detail::position_of(Id, ids);

  /// Deduces a step's `instruction_from`. It is only declared, because a function that is compiled for each
  /// step, with every step in its name, costs quadratic time.
  template <class Instruction, sentence Id, class Policy, sentence... After>
  static instruction_from<Instruction, handoff<role_report<step_at<position<After>>>, position<After>>...>
  deduce_instruction(declare::plan_step<Instruction, Id, Policy, After...> const*);

  template <class Step>
  using instruction_of = decltype(deduce_instruction(static_cast<Step const*>(nullptr)));

  static constexpr std::size_t first_mismatch() {
    constexpr std::array<bool, size> fits{instruction_of<Steps>::fits...};
    return first_where([&](std::size_t at) { return !fits[at]; });
  }
};

/// Names a step in a diagnostic by its id alone.
template <sentence Id>
struct step_named;

template <class Step>
struct name_step : std::type_identity<void> {};
template <class Instruction, sentence Id, class Policy, sentence... After>
struct name_step<declare::plan_step<Instruction, Id, Policy, After...>> : std::type_identity<step_named<Id>> {
};

/// Names the step at a position, or `void` at the end.
template <std::size_t At, class... Steps>
using culprit = typename name_step<type_at<At, type_list<Steps...>>>::type;

template <class Policy, class Part>
inline constexpr bool is_child_with = false;
template <class Policy, class... Parts>
inline constexpr bool is_child_with<Policy, outline::member<Policy, Parts...>> = true;

/// Gives the position, among a root's children, of the only one with `Policy`.
template <class Policy, class... Parts>
inline constexpr std::size_t child_position = [] {
  std::size_t children = 0;
  std::size_t matches = 0;
  std::size_t position = 0;
  ((position = is_child_with<Policy, Parts> ? children : position,
    matches += is_child_with<Policy, Parts> ? 1 : 0, children += height<Parts> > 0 ? 1 : 0),
   ...);
  return matches == 1 ? position : nowhere;
}();

template <class Team, class... Steps>
struct plan_in_team;

template <class Root, class... Parts, class... Steps>
struct plan_in_team<outline::member<Root, Parts...>, Steps...> {
  static constexpr bool small_enough = sizeof...(Steps) <= std::min(known_limits<Root, place::root>.children,
                                                                    run_limits_of<limits_of<Root>>.agents);
  static constexpr std::array<bool, sizeof...(Steps)> known{
      (child_position<typename Steps::policy_type, Parts...> != nowhere)...};
  using outsider =
      culprit<plan_graph<Steps...>::first_where([](std::size_t at) { return !known[at]; }), Steps...>;
};

} // namespace detail

namespace rule {
// clang-format off

template <class... Steps>
concept all_are_steps =
    (!std::is_void_v<typename detail::name_step<Steps>::type> && ...) ||
    because<"a plan is made of declare::step<Id, Policy>(...)">();

template <sentence Id, class... Steps>
concept step_exists =
    detail::plan_graph<Steps...>::template position<Id> != detail::nowhere ||
    because<"the plan has no step with this id">();

template <class Step>
concept id_is_safe =
    absent<Step, "a step has an unsafe id: use 1 to 64 letters, digits, _ and -, and not root">;

template <class Step>
concept id_is_unique =
    absent<Step, "the plan has a duplicate id: give each step its own">;

template <class Step>
concept dependencies_exist =
    absent<Step, "a step has an unknown dependency: it can follow only steps of the same plan">;

template <class Step>
concept plan_is_acyclic =
    absent<Step, "the plan has a cycle, so this step can never start">;

template <class Step>
concept handoffs_match =
    absent<Step, "a step expects a report that its dependency does not yield: take each one's, in order, and return text">;

template <class Fit>
concept plan_is_small_enough =
    Fit::small_enough ||
    because<"the plan has too many children for the root's limits">();

template <class Step>
concept step_is_in_team =
    absent<Step, "a step's policy is not that of exactly one child of the root">;

// clang-format on
} // namespace rule

namespace declare {

/// Tells whether the steps make a sound plan, as `plan(steps...)` requires.
template <class... Steps>
concept legal_plan =
    rule::all_are_steps<Steps...> &&
    rule::id_is_safe<detail::culprit<detail::plan_graph<Steps...>::first_unsafe(), Steps...>> &&
    rule::id_is_unique<detail::culprit<detail::plan_graph<Steps...>::first_duplicate(), Steps...>> &&
    rule::dependencies_exist<
        detail::culprit<detail::plan_graph<Steps...>::first_with_unknown_dependency(), Steps...>> &&
    rule::plan_is_acyclic<detail::culprit<detail::plan_graph<Steps...>::first_in_cycle(), Steps...>> &&
    rule::handoffs_match<detail::culprit<detail::plan_graph<Steps...>::first_mismatch(), Steps...>>;

/// Tells whether a team can run the steps, as a session requires. `Team` is the `outline::member` of its
/// root.
template <class Team, class... Steps>
concept fits_team = rule::plan_is_small_enough<detail::plan_in_team<Team, Steps...>> &&
                    rule::step_is_in_team<typename detail::plan_in_team<Team, Steps...>::outsider>;

/// Holds a plan whose graph and handoffs are known to be sound. Give it to `session::dispatch`.
template <class... Steps>
class checked_plan {
public:
  explicit checked_plan(Steps... steps)
    requires legal_plan<Steps...>
      : steps_{detail::plan_graph<Steps...>::template instruction_of<Steps>::erase(steps)...} {}

  std::string context;                           ///< Background that every child is given.
  std::optional<edit_plan> proposed_transaction; ///< Edits for the reviewers to judge.

private:
  template <agent_policy, class...>
  friend class remit::session;

  /// Returns the plan as a model would have written it, given each step's role.
  [[nodiscard]] dispatch_plan with_roles(std::array<std::string_view, sizeof...(Steps)> const& roles) const {
    dispatch_plan plan{{}, context, proposed_transaction};
    for (std::size_t at = 0; at < roles.size(); ++at)
      plan.agents.emplace_back(steps_[at].task).role = roles[at];
    return plan;
  }

  std::vector<detail::erased_step> steps_;
};

/// Declares a plan. One with a bad id, an unknown dependency, a cycle or a mismatched handoff does not
/// compile.
template <class First, class... Rest>
  requires legal_plan<First, Rest...>
checked_plan<First, Rest...> plan(First first, Rest... rest) {
  return checked_plan<First, Rest...>(std::move(first), std::move(rest)...);
}

template <class... Steps>
struct plan_result : dispatch_result {
  /// Returns the report of the step `Id`, or its summary if its role has no report type. Returns nothing
  /// unless the step completed.
  template <sentence Id>
    requires rule::step_exists<Id, Steps...>
  [[nodiscard]] auto report() const {
    constexpr auto at = detail::plan_graph<Steps...>::template position<Id>;
    using step = detail::type_at<at, type_list<Steps...>>;
    return agents[at].status == agent_status::completed
               ? std::optional(detail::read_report<detail::role_report<step>>(agents[at]))
               : std::nullopt;
  }
};

} // namespace declare
} // namespace remit
