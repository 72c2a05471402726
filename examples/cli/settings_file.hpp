#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace cli {

struct option_table;

/// Holds what a config file, or a recorded run, says of one option.
struct setting {
  std::string key{};   ///< The option's name without its leading dashes.
  std::string place{}; ///< The file and the line, as the start of a message.
  std::vector<std::string> values{};
  std::string problem{}; ///< Says why the setting is not understood; empty if it is.

  /// Returns the values. Throws `remit::error` if the setting has a problem.
  [[nodiscard]] std::vector<std::string> const& checked_values() const;
};

/// Settings are keyed by the names of their options.
using setting_map = std::map<std::string, setting>;

/// Reads a TOML file, which may be missing, and returns its settings. An entry of the table `[checks]` is one
/// more `--check`. Throws `remit::error`, with the file and the line, if the file is not TOML, or has
/// something other than a check in that table.
setting_map read_settings(std::filesystem::path const& path, option_table const& options);

} // namespace cli
