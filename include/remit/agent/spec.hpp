#pragma once

#include <remit/core/config.hpp>
#include <remit/policy/policy.hpp>
#include <remit/tool/codec.hpp>
#include <remit/tool/definition.hpp>
#include <remit/transaction/gatekeeper.hpp>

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

/// An agent that has passed the rules, as an ordinary value. The engine sees nothing else of the types.
struct agent_spec {
  std::string_view role{};
  std::string prompt{};
  bool reviews = false;
  std::optional<json_schema> report{};
  bool drafts = false; ///< It holds what the editing tools need.
  bool publishes = false;
  bool live = false;
  approval_terms approval{};
  limit_values (*limits)(limit_values inherited) = nullptr;
  tool_list tools{};
  std::vector<child_spec> children{};

  /// A tool that is there already is added once. Throws `error` if another has its name.
  REMIT_DECL void add(tool_list const& more);
  REMIT_DECL void add(spec_ptr child);
};

template <approval_policy Approval>
approval_terms terms_of() {
  approval_terms terms{Approval::name, Approval::asks};
  if constexpr (authority_policy<typename Approval::grants>)
    for (auto const& granted : capabilities_of<typename Approval::grants>())
      terms.grants.push_back(granted.name);
  else
    terms.grants_everything = true;
  return terms;
}

template <agent_policy Policy>
agent_spec spec_of() {
  using role = role_of<Policy>;
  agent_spec spec{.role = role::name,
                  .prompt = std::string(role::prompt),
                  .drafts = may<Policy, cap::read> && may<Policy, cap::draft>,
                  .publishes = may<Policy, cap::modify>,
                  .live = isolation_of<Policy>::live,
                  .approval = terms_of<approval_of<Policy>>(),
                  .limits = &limits_under<limits_of<Policy>>};
  if constexpr (requires { role::reviews; }) spec.reviews = role::reviews;
  if constexpr (!std::same_as<typename role::report, free_report>)
    spec.report = schema_of<typename role::report>();
  return spec;
}

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/agent/impl/spec.ipp>
#endif
