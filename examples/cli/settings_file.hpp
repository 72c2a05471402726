#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace cli {

/// From each flag's name to its values. An entry of the table `[checks]` is one more `--check`.
using flag_values = std::map<std::string, std::vector<std::string>>;

/// Reads a TOML file, which may be missing. Throws `remit::error`, with the file's name, if it is broken.
flag_values read_settings(std::filesystem::path const& path);

} // namespace cli
