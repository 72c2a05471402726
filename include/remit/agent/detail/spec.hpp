#pragma once

#include <remit/agent/variant.hpp>
#include <remit/core/config.hpp>
#include <remit/policy/policy.hpp>
#include <remit/tool/codec.hpp>
#include <remit/tool/definition.hpp>
#include <remit/worktree/worktree.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace remit::detail {

struct agent_spec;
using spec_ptr = std::shared_ptr<agent_spec const>;

struct child_spec {
  std::string name; ///< Its role's, with a number if an earlier sibling has that role too.
  spec_ptr spec;
};

/// Describes an agent that has passed the rules, as an ordinary value. The engine sees nothing else of the
/// types.
struct agent_spec {
  std::string role{};
  std::type_index role_type = typeid(void);
  std::string prompt{};
  std::string description{};
  bool reviews = false;
  std::optional<json_schema> report{};
  /// Rewrites a report from its parsed value, so that no free text is left. It is null unless the role lifts
  /// labels.
  json (*seal)(json const&) = nullptr;
  bool drafts = false; ///< It holds what the editing tools need.
  bool publishes = false;
  bool executes = false;
  /// Makes a run's worktrees. It is null unless the agent runs checks or commands, so that other teams have
  /// none of the sandboxes' code in them.
  decltype(&make_worktree_opener) make_opener = nullptr;
  bool live = false;
  approval_facts approval{};
  run_limits whole_run{}; ///< Only the root's are used.
  limit_values (*limits)(limit_values inherited) = nullptr;
  std::size_t most_steps = limit_values::none; ///< A variant's own limit on a child's steps.
  tool_list tools{};
  std::vector<child_spec> children{};
  spec_ptr compiled{}; ///< What a variant was made from.

  /// Tells whether one of the agent's own tools needs the capability.
  [[nodiscard]] bool uses(std::string_view capability) const {
    return std::ranges::any_of(tools, [&](auto const& tool) { return lists(tool->needs, capability); });
  }

  [[nodiscard]] bool runs_commands() const { return uses(cap::shell::name); }
  [[nodiscard]] bool reads() const { return uses(cap::read::name) || runs_commands(); }

  /// Tells whether the agent can merge its children's drafts.
  [[nodiscard]] bool merges() const {
    return drafts && std::ranges::any_of(children, [](child_spec const& child) {
             return child.spec->drafts || child.spec->uses(cap::draft::name);
           });
  }

  /// Returns the child that a plan calls `name`. Throws `error` if there is none.
  [[nodiscard]] agent_spec const& child_named(std::string_view name) const {
    for (auto const& child : children)
      if (child.name == name) return *child.spec;
    auto const names = map_to_vector(children, &child_spec::name);
    throw error(cat("there is no role '", utf8_prefix(name, 80), "'; the roles are ", join(names, ", ")));
  }

  /// Adds each tool that the agent does not have yet. Throws `error` if a different tool has its name.
  REMIT_DECL void add(tool_list const& more);
  REMIT_DECL void add(spec_ptr child);
};

/// Returns `root` with these children too. Throws `error` for a bad name, or a child that it does not have.
REMIT_DECL spec_ptr with_variants(agent_spec const& root, std::span<role_variant const> variants);

/// Returns `agent` without the tools that run commands, for itself and for all below it.
REMIT_DECL spec_ptr without_commands(spec_ptr const& agent);

template <class Report>
json rewrite(json const& data) {
  return encode(read_checked<Report>(data));
}

template <agent_policy Policy>
agent_spec spec_of() {
  using role = role_of<Policy>;
  agent_spec spec{.role = std::string(role::name),
                  .role_type = typeid(role),
                  .prompt = std::string(role::prompt),

                  .drafts = may<Policy, cap::read> && may<Policy, cap::draft>,
                  .publishes = may<Policy, cap::modify>,
                  .executes = may<Policy, cap::execute>,
                  .live = isolation_of<Policy>::live,
                  .approval = approval_facts_of<approval_of<Policy>>,
                  .whole_run = run_limits_of<limits_of<Policy>>,
                  .limits = &limits_under<limits_of<Policy>>};
  if constexpr (may<Policy, cap::execute> || may<Policy, cap::shell>)
    spec.make_opener = &make_worktree_opener;
  if constexpr (requires { role::reviews; }) spec.reviews = role::reviews;
  using report = typename role::report;
  if constexpr (!std::same_as<report, free_report>) {
    spec.report = schema_of<report>();
    if constexpr (!lifted<role>::names.empty()) spec.seal = &rewrite<report>;
  }
  return spec;
}

} // namespace remit::detail
