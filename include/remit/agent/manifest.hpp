#pragma once

#include <remit/agent/detail/spec.hpp>
#include <remit/core/config.hpp>
#include <remit/core/json.hpp>
#include <remit/policy/cost.hpp>

#include <string>

namespace remit {

/// Returns a team's manifest as a Mermaid flowchart.
REMIT_DECL std::string to_mermaid(json const& manifest);

namespace detail {

REMIT_DECL json manifest_of(agent_spec const& root, roster_view team, team_cost worst, json rules);

template <class... Rules>
json sentences_of(type_list<Rules...> /*unused*/) {
  return json::array({std::string_view(Rules::text)...});
}

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/agent/impl/manifest.ipp>
#endif
