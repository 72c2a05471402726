#pragma once

#include <remit/core/detail/loose_json.hpp>
#include <remit/core/environment.hpp>
#include <remit/mcp/detail/restrictions.hpp>
#include <remit/mcp/server.hpp>

#include <fstream>
#include <sstream>

namespace remit::detail {

/// Returns a value as text, with its variables expanded. Numbers and booleans count too, since people write
/// ports and flags without quotes.
inline std::string expanded(json const& value) {
  if (!value.is_primitive() || value.is_null()) throw error("a value that should be text is not");
  auto const given = value.is_string() ? value.get<std::string>() : dump_json(value);
  std::string text;
  std::string_view rest = given;
  for (auto at = rest.find("${"); at != npos && rest.find('}', at) != npos; at = rest.find("${")) {
    text += rest.substr(0, at);
    rest.remove_prefix(at + 2);
    auto inside = take_until(rest, '}');
    consume_prefix(inside, "env:");
    auto const name = std::string(inside.substr(0, inside.find(":-")));
    auto const found = environment_variable(name.c_str());
    if (found.empty() && name.size() == inside.size())
      throw error(cat("the variable ", name, " is not set, or is empty"));
    text += found.empty() ? inside.substr(name.size() + 2) : found;
  }
  return text.append(rest);
}

/// Reads a setting, if it is a list of the tools to enable or to disable.
inline void read_tool_list(std::string const& key, json const& value, mcp::server_settings& into) {
  bool const enables = lists_enabled_tools(key);
  if (enables ? value.is_null() || value == json::array({"*"})
              : !lists_disabled_tools(key) || value.empty() || value == json(""))
    return;
  if (!value.is_array() || !std::ranges::all_of(value, [](json const& name) { return name.is_string(); }))
    throw error(key + " must be a list of names");
  if (enables && into.enabled_tools) throw error(key + " is a second list of the tools to enable; give one");
  auto& names = enables ? into.enabled_tools.emplace() : into.disabled_tools;
  for (auto const& name : value) names.push_back(expanded(name));
}

inline mcp::server_settings server_from(std::string name, json const& entry) {
  mcp::server_settings settings{std::move(name)};
  if (auto const type = text_in(entry, "type"); type == "sse" || type == "ws")
    throw error(cat("the transport '", type, "' is not supported; use stdio or http"));
  if (entry.contains("url") == entry.contains("command")) throw error("give it a command or a url");
  if (entry.contains("url"))
    settings.url = expanded(entry["url"]);
  else
    settings.command = {expanded(entry["command"])};
  auto const& args = field_of(entry, "args");
  if (!args.is_null() && !args.is_array()) throw error("args must be a list");
  for (auto const& word : args) settings.command.push_back(expanded(word));
  for (auto const& [field, into] :
       {std::pair{"env", &settings.environment}, {"headers", &settings.headers}}) {
    auto const& given = field_of(entry, field);
    if (!given.is_null() && !given.is_object()) throw error(cat(field, " must be an object"));
    for (auto const& item : given.items()) (*into)[item.key()] = expanded(item.value());
  }
  if (entry.contains("cwd")) settings.folder = expanded(entry["cwd"]);
  if (auto const time = count_in(entry, "timeout"); time > 0) {
    if (time < 1000) throw error("timeout is in milliseconds, and at least 1000");
    settings.call_timeout = std::chrono::milliseconds(time);
    settings.start_timeout = settings.call_timeout;
  }
  for (auto const& item : entry.items()) read_tool_list(item.key(), item.value(), settings);
  return settings;
}

} // namespace remit::detail

REMIT_DECL remit::mcp::config remit::mcp::read_config(std::filesystem::path const& file) {
  using namespace detail;
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw error("cannot read " + file.string());
  std::ostringstream text;
  text << stream.rdbuf();
  json all;
  try {
    all = detail::parse_commented_json(text.view());
    refuse_repeated_keys(text.view());
    if (!field_of(all, "mcpServers").is_object()) throw error("it has no object mcpServers");
  } catch (error& failure) {
    failure.add_context(file.string() + ": ");
    throw;
  }
  config found;
  for (auto const& item : all["mcpServers"].items()) {
    try {
      if (is_switched_off(item.value())) continue;
      refuse_if_listed_out(all, item.key());
      auto server = server_from(item.key(), item.value());
      refuse_unknown_restrictions(item.value());
      found.servers.push_back(std::move(server));
    } catch (error const& failure) {
      found.notes.push_back(cat(file.string(), ", server '", item.key(), "': ", failure.what()));
    }
  }
  return found;
}
