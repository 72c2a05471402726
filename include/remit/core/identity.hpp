#pragma once

#include <string>

namespace remit {

/// Identifies the agent that is acting.
struct agent_identity {
  std::string id{};            ///< `root`, a child's id, or `parent/child` for deeper ones.
  std::string role{};          ///< The role's name.
  std::string run_id{};        ///< Unique to this agent, even where its id is used again.
  std::string parent_run_id{}; ///< Empty for the root.
};

namespace detail {

/// Returns the `id` of a child that its parent calls `name`.
inline std::string id_under(auto const& parent, std::string const& name) {
  return parent.parent_run_id.empty() ? name : parent.id + '/' + name;
}

} // namespace detail

} // namespace remit
