#include "settings_file.hpp"

#include "flags.hpp"

#include <toml++/toml.h>

#include <fstream>
#include <sstream>

namespace cli {
namespace {

using namespace remit;

std::string place_of(toml::source_region const& source) {
  return (source.path ? *source.path : "") + ", line " + std::to_string(source.begin.line) + ": ";
}

std::string option_named(std::string key) {
  std::ranges::replace(key, '_', '-');
  return "--" + key;
}

/// Returns a table's entries as the file has them. toml++ sorts them by key, and checks run in order.
auto in_file_order(toml::table const& table) {
  std::vector<std::pair<std::string, toml::node const*>> entries;
  for (auto const& [key, value] : table) entries.emplace_back(key.str(), &value);
  std::ranges::sort(entries, std::less(), [](auto const& entry) { return entry.second->source().begin; });
  return entries;
}

/// Returns a string or a number as it would be typed after an option.
std::string text_of(toml::node const& value) {
  if (auto const* const number = value.as_integer()) return std::to_string(number->get());
  if (auto const* const number = value.as_floating_point()) return json(number->get()).dump();
  auto const* const text = value.as_string();
  if (text == nullptr) throw error("takes a string or a number");
  if (text->get().find_first_not_of(" \t\r\n") == std::string::npos)
    throw error("is empty; give it a value, or remove it");
  if (text->get().find('\0') != std::string::npos) throw error("has a null character in it");
  return text->get();
}

/// Adds the value to those of the option `name`, or throws what is wrong with it.
void add_values(std::string const& name, toml::node const& value, std::vector<std::string>& values) {
  auto const kind = stored_options().at(name);
  auto const* const list = value.as_array();
  if (kind == option_kind::flag) {
    auto const* const truth = value.as_boolean();
    if (truth == nullptr) throw error("takes true or false, without quotes");
    values.emplace_back(truth->get() ? "true" : "false");
  } else if (list == nullptr) {
    values.push_back(text_of(value));
  } else {
    for (auto const& each : *list) values.push_back(text_of(each));
  }
  if (kind != option_kind::repeated && values.size() != 1) throw error("takes one value");
  // No globs would allow everything, which is the opposite of what an empty list says.
  if (name == "--allow" && values.empty()) throw error("is empty; list the paths, or remove it to allow all");
}

/// TOML puts every line after `[checks]` into that table, also a setting that was meant for the top.
bool is_misplaced_setting(std::string const& key, toml::node const& value) {
  if (!value.is_string()) return true;
  // These two are likely names of checks.
  if (key == "api") return wire_formats().contains(value.value_or(std::string()));
  return key != "check" && stored_options().contains(option_named(key));
}

/// Returns an entry of `[checks]` as a value of `--check`.
std::string check_from(std::string const& key, toml::node const& value) {
  auto const place = place_of(value.source());
  if (is_misplaced_setting(key, value))
    throw error(place + key +
                " is below [checks]. If it is a setting, move it above that line. A check takes one command "
                "in quotes, and a name that no setting has");
  try {
    if (key.empty() || key.find('=') != std::string::npos) throw error("needs a name with no = in it");
    return key + '=' + text_of(value);
  } catch (error& failure) {
    failure.add_context(place + "the check '" + key + "' ");
    throw;
  }
}

void add_check_table(toml::table const& table, setting& checks) {
  if (checks.place.empty()) checks.place = place_of(table.source());
  for (auto const& [key, value] : in_file_order(table)) checks.values.push_back(check_from(key, *value));
}

void add_setting(std::string const& key, toml::node const& value, std::map<std::string, setting>& settings) {
  auto const name = option_named(key);
  auto& added = settings[name];
  if (!added.problem.empty()) return;
  added.place = place_of(value.source());
  try {
    if (stored_options().contains(name))
      add_values(name, value, added.values);
    else
      added.problem = (value.is_table() ? "there is no table " : "there is no setting ") + key;
  } catch (error const& failure) {
    added.problem = key + ' ' + failure.what();
  }
}

toml::table parse_file(std::filesystem::path const& path) {
  std::error_code unknown;
  // A link that leads nowhere is an error, since the settings that it stood for would be lost.
  if (!std::filesystem::exists(std::filesystem::symlink_status(path, unknown))) return {};
  if (std::filesystem::file_size(path, unknown) > 1'000'000)
    throw error(path.string() + " is not a file of at most 1 MB");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw error("cannot read " + path.string());
  std::ostringstream text;
  text << file.rdbuf();
  try {
    return toml::parse(text.view(), path.string());
  } catch (toml::parse_error const& failure) {
    throw error(place_of(failure.source()) +
                "this is not TOML in UTF-8: " + std::string(failure.description()));
  }
}

} // namespace

std::map<std::string, setting> read_settings(std::filesystem::path const& path) {
  std::map<std::string, setting> settings;
  auto const file = parse_file(path);
  for (auto const& [key, value] : in_file_order(file)) {
    auto const* const table = value->as_table();
    if (table != nullptr && key == "checks")
      add_check_table(*table, settings["--check"]);
    else if (table != nullptr && key == "run")
      for (auto const& [inner_key, inner] : in_file_order(*table)) add_setting(inner_key, *inner, settings);
    else
      add_setting(key, *value, settings);
  }
  std::erase_if(settings,
                [](auto const& each) { return each.second.values.empty() && each.second.problem.empty(); });
  return settings;
}

} // namespace cli
