#pragma once

#include <remit/model/model.hpp>

#include <map>
#include <string>

namespace remit {

/// Chooses a model for each agent, so that cheap scouts can serve a strong lead.
struct model_router {
  any_model otherwise;
  std::map<std::string, any_model> roles{};  ///< Models by role name.
  std::map<std::string, any_model> agents{}; ///< Models by agent id, which win over `roles`.

  [[nodiscard]] model_reply complete(model_request const& request) const {
    return model_of(request.agent).complete(request);
  }
  [[nodiscard]] model_traits traits(agent_identity const& agent) const {
    return model_of(agent).traits(agent);
  }

  [[nodiscard]] any_model const& model_of(agent_identity const& agent) const {
    if (auto const own = agents.find(agent.id); own != agents.end()) return own->second;
    auto const by_role = roles.find(agent.role);
    return by_role != roles.end() ? by_role->second : otherwise;
  }
};

} // namespace remit
