#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

namespace remit {

/// Returns the variable's value, or an empty string if it is not set.
inline std::string environment_variable(char const* name) {
  auto const* const value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): remit never sets one.
  return value != nullptr ? value : "";
}

/// Returns the folder in which the user keeps programs' settings, by the XDG rules.
inline std::filesystem::path config_home() {
  std::filesystem::path const folder = environment_variable("XDG_CONFIG_HOME");
  return folder.is_absolute() ? folder : std::filesystem::path(environment_variable("HOME") + "/.config");
}

} // namespace remit
