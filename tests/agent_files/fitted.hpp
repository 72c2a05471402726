#pragma once

#include "support/world.hpp"

#include <remit/agent_files/agent_files.hpp>

inline std::string file_with(std::string const& settings) {
  return "---\n" + settings + "\n---\nYou audit.\n";
}

inline found_roles fitted(std::string const& settings, std::string const& path = "auditor.md") {
  return fit_roles(std::array{parse_agent_file(path, file_with(settings))}, usual_team().manifest());
}

/// Returns the compiled role and the tools.
inline std::string shape_of(std::string const& settings, std::string const& path = "auditor.md") {
  auto const role = fitted(settings, path).roles.at(0);
  return role.of + ": " + detail::join(role.tools.value_or(strings{"all"}), " ");
}
