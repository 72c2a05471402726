#include "settings_file.hpp"

#include "option_table.hpp"

#include <remit/core/error.hpp>
#include <remit/core/json.hpp>

#include <toml++/toml.h>

#include <fstream>
#include <locale>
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

/// Adds the value to those of the option, or throws what is wrong with it.
void add_values(declared_option const& option, toml::node const& value, std::vector<std::string>& values) {
  auto const* const list = value.as_array();
  if (option.kind == option_kind::flag) {
    auto const* const truth = value.as_boolean();
    if (truth == nullptr) throw error("takes true or false, without quotes");
    values.emplace_back(truth->get() ? "true" : "false");
  } else if (list == nullptr) {
    values.push_back(text_of(value));
  } else {
    for (auto const& each : *list) values.push_back(text_of(each));
  }
  if (option.kind != option_kind::repeated && values.size() != 1) throw error("takes one value");
  if (values.empty() && !option.rules.if_empty.empty()) throw error(option.rules.if_empty);
}

/// TOML puts every line after `[checks]` into that table, also a setting that was meant for the top.
bool is_misplaced_setting(std::string const& key, toml::node const& value, option_table const& options) {
  if (!value.is_string()) return true;
  auto name = option_named(key);
  for (auto& letter : name) letter = std::tolower(letter, std::locale::classic());
  // An option that repeats is easily typed as a plural.
  if (auto const one = options.by_name.find(name.substr(0, name.size() - 1));
      name.ends_with('s') && one != options.by_name.end() && one->second.kind == option_kind::repeated)
    name = one->first;
  auto const found = options.by_name.find(name);
  if (found == options.by_name.end()) return false;
  auto const& may_name_check = found->second.rules.may_name_check;
  return !may_name_check || !may_name_check(value.value_or(std::string()));
}

/// Returns an entry of `[checks]` as a value of `--check`.
std::string check_from(std::string const& key, toml::node const& value, option_table const& options) {
  auto const place = place_of(value.source());
  if (is_misplaced_setting(key, value, options))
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

void add_check_table(toml::table const& table, setting& checks, option_table const& options) {
  if (checks.place.empty()) checks.place = place_of(table.source());
  for (auto const& [key, value] : in_file_order(table))
    checks.values.push_back(check_from(key, *value, options));
}

void add_setting(std::string const& key, toml::node const& value, setting_map& read,
                 option_table const& options) {
  auto const name = option_named(key);
  auto& added = read[name];
  if (!added.problem.empty()) return;
  added.place = place_of(value.source());
  try {
    if (options.by_name.contains(name))
      add_values(options.by_name.at(name), value, added.values);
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

std::vector<std::string> const& setting::checked_values() const {
  if (!problem.empty()) throw error(place + problem);
  return values;
}

setting_map read_settings(std::filesystem::path const& path, option_table const& options) {
  setting_map read;
  auto const file = parse_file(path);
  for (auto const& [key, value] : in_file_order(file)) {
    auto const* const table = value->as_table();
    auto const owner =
        std::ranges::find(options.by_name, key, [](auto const& each) { return each.second.rules.table; });
    if (table != nullptr && !key.empty() && owner != options.by_name.end())
      add_check_table(*table, read[owner->first], options);
    else if (table != nullptr && key == "run")
      for (auto const& [inner_key, inner] : in_file_order(*table))
        add_setting(inner_key, *inner, read, options);
    else
      add_setting(key, *value, read, options);
  }
  std::erase_if(read,
                [](auto const& each) { return each.second.values.empty() && each.second.problem.empty(); });
  for (auto& [name, each] : read) each.key = name.substr(2);
  return read;
}

} // namespace cli
