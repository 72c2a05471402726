#pragma once

#include <remit/core/detail/loose_json.hpp>
#include <remit/core/error.hpp>
#include <remit/core/spelling.hpp>

#include <array>
#include <set>
#include <tuple>

/// Finds the ways in which other programs' MCP files switch off or restrict a server. A server does not start
/// if remit cannot enforce its restrictions.
namespace remit::detail {

inline bool is_comment_key(std::string_view key) {
  return key.starts_with('_') || key.starts_with('$') || key.starts_with("//");
}

/// Throws `error` if an object in `text`, which is valid JSON with comments, has a key twice. The parser
/// would keep only the last value.
inline void refuse_repeated_keys(std::string_view text) {
  std::vector<std::set<std::string>> open_objects;
  auto const watch = [&](int /*depth*/, json::parse_event_t event, json const& value) {
    if (event == json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == json::parse_event_t::object_end) open_objects.pop_back();
    if (event == json::parse_event_t::key && !is_comment_key(text_in(value)) &&
        !open_objects.back().emplace(text_in(value)).second)
      throw error(cat("the key '", text_in(value), "' is given twice"));
    return true;
  };
  std::ignore = json::parse(text, watch, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

inline bool is_switch_key(std::string_view key) {
  return !is_comment_key(key) &&
         contains(std::array{"disable", "disabled", "enable", "enabled", "active", "isactive"},
                  plain_spelling(key));
}

inline bool is_denying_key(std::string_view key) {
  return has_any_of(lowercase(key), {"disable", "disallow", "exclude", "deny", "denied", "block"});
}

inline bool lists_enabled_tools(std::string_view key) {
  return !is_comment_key(key) &&
         is_one_of(plain_spelling(key), "tools enabledtools includetools allowedtools");
}

inline bool lists_disabled_tools(std::string_view key) {
  return !is_comment_key(key) && is_one_of(plain_spelling(key), "disabledtools excludetools disallowedtools");
}

/// Tells whether a setting is a switch that says off. Throws `error` for a switch that is neither on nor off.
inline bool switches_off(std::string const& key, json const& value) {
  if (!is_switch_key(key)) return false;
  auto const word = lowercase(value.is_string() ? text_in(value) : dump_json(value));
  bool const is_true = contains(std::array{"true", "yes", "on", "1"}, word);
  if (!is_true && !contains(std::array{"false", "no", "off", "0"}, word))
    throw error(key + " must be true or false");
  return is_true == is_denying_key(key);
}

inline bool is_switched_off(json const& entry) {
  auto const items = entry.items();
  return std::any_of(items.begin(), items.end(),
                     [](auto const& item) { return switches_off(item.key(), item.value()); });
}

/// Tells whether a setting that remit does not obey could be meant to restrict its server.
inline bool may_restrict(std::string const& key, json const& value) {
  constexpr std::string_view harmless = "name title description comment note version icon source transport "
                                        "transporttype autoapprove alwaysallow trust";
  auto const plain = plain_spelling(key);
  if (is_comment_key(key) || is_one_of(plain, harmless) || value.is_null()) return false;
  // An empty list of the tools to keep would keep none.
  if (has_any_of(plain, {"tool"}) && !is_denying_key(key)) return value != json::array({"*"});
  return !value.empty() && !(value.is_string() && text_in(value).empty());
}

/// Throws `error` if the entry has a setting that remit does not obey, and that could restrict the server.
inline void refuse_unknown_restrictions(json const& entry) {
  constexpr std::array obeyed{"type", "command", "args", "env", "cwd", "url", "headers", "timeout"};
  for (auto const& item : entry.items())
    if (!contains(obeyed, item.key()) && !is_switch_key(item.key()) && !lists_enabled_tools(item.key()) &&
        !lists_disabled_tools(item.key()) && may_restrict(item.key(), item.value()))
      throw error(cat("it is left out, because remit does not understand '", item.key(),
                      "', which may restrict it; remove that key to start it"));
}

/// Tells whether `list` names the server, or one of its tools.
inline bool names_server(json const& list, std::string const& server) {
  if (list.is_structured())
    return list.contains(server) ||
           std::ranges::any_of(list, [&](json const& each) { return names_server(each, server); });
  auto const name = lowercase(text_in(list));
  return name == "*" || name == lowercase(server) ||
         (name + "__").starts_with(cat("mcp__", lowercase(server), "__"));
}

/// Tells whether a setting beside the servers denies this one, allows only others, or switches them all off.
inline bool leaves_out(std::string const& key, json const& value, bool is_of_servers,
                       std::string const& server) {
  if (is_comment_key(key)) return false;
  if (is_switch_key(key) && value.is_primitive()) return switches_off(key, value);
  if (is_denying_key(key)) return names_server(value, server);
  return (is_of_servers || is_switch_key(key) || has_any_of(lowercase(key), {"server", "mcp"})) &&
         has_any_of(lowercase(key), {"allow", "enable", "include"}) && value.is_array() &&
         !names_server(value, server);
}

/// Throws `error` if a setting at the top of the file, or under `mcp` or `permissions`, leaves the server
/// out.
inline void refuse_if_listed_out(json const& file, std::string const& server) {
  auto const& of_servers = field_of(file, "mcp");
  for (auto const* const section : {&file, &of_servers, &field_of(file, "permissions")})
    for (auto const& item : section->items())
      if (leaves_out(item.key(), item.value(), section == &of_servers, server))
        throw error(cat("it is left out by '", item.key(), '\''));
}

} // namespace remit::detail
