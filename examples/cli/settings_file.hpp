#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace cli {

/// What a config file says of one option.
struct setting {
  std::string place{}; ///< The file and the line, as the start of a message.
  std::vector<std::string> values{};
  std::string problem{}; ///< Says why the setting is not understood; empty if it is.
};

/// Reads a TOML file, which may be missing, and returns its settings by their options' names. An entry of the
/// table `[checks]` is one more `--check`. Throws `remit::error`, with the file and the line, if the file is
/// not TOML, or has something other than a check in that table.
std::map<std::string, setting> read_settings(std::filesystem::path const& path);

} // namespace cli
