#pragma once

#include <remit/core/detail/loose_json.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/model/message.hpp>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace remit::detail {

/// Tells whether `text` is a whole JSON value of the form `{"name": TOOL, "arguments": ...}`, alone or in one
/// of the wrappers that APIs put around a call.
inline bool is_json_call(std::string_view text, std::span<tool_spec const> tools) try {
  auto const parsed = parse_json(text);
  auto const& list = parsed.contains("tool_calls") ? parsed["tool_calls"] : parsed;
  auto const& outer = list.is_array() && !list.empty() ? list[0] : list;
  auto const& call = outer.contains("function") && outer["function"].is_object() ? outer["function"] : outer;
  return std::ranges::any_of(std::array{"name", "tool", "tool_name", "function"},
                             [&](char const* key) {
                               return std::ranges::count(tools, text_in(call, key), &tool_spec::name) > 0;
                             }) &&
         std::ranges::any_of(std::array{"arguments", "parameters", "input", "args"},
                             [&](char const* key) { return call.contains(key); });
} catch (error const&) {
  return false;
}

/// Returns a reply less the reasoning that some servers leave at its start.
inline std::string_view without_reasoning(std::string_view reply) {
  reply = trim(reply);
  if (!reply.starts_with("<think>")) return reply;
  auto const end = reply.find("</think>");
  return end == npos ? "" : trim(reply.substr(end + 8));
}

/// Tells whether a reply has a call of one of `tools` in its text, as happens when a server fails to parse
/// the model's own syntax. A call that is quoted as code, with more text after it, is only an explanation.
inline bool has_call_as_text(std::string_view reply, std::span<tool_spec const> tools) {
  constexpr std::array<std::string_view, 14> markers{
      "<tool_call",     "<function=", "<function_call", "<function name=", "<invoke",
      ":invoke",        "<tool_use",  "[TOOL_CALLS]",   "<|tool_call",     "<|python_tag|>",
      "tool\u2581call", "DSML\uFF5C", "to=functions.",  "[TOOL_REQUEST]"};
  auto const names_a_tool = [&](std::string_view text) {
    return std::ranges::any_of(
        tools, [&](tool_spec const& tool) { return text.substr(0, 300).find(tool.name) != npos; });
  };
  auto rest = trim(reply);
  bool const ends_in_fence = consume_suffix(rest, "```");
  auto const last_fence = rest.rfind("```");
  // These forms are close to prose, so they count only when the reply ends as the call does.
  auto const is_last_call = [&](std::string_view text) {
    text = trim(text);
    consume_prefix(text, "[");
    return std::ranges::any_of(tools, [&](tool_spec const& tool) {
      return (text.starts_with(tool.name + '(') && (text.ends_with(')') || text.ends_with(")]"))) ||
             (text.starts_with(cat('<', tool.name, '>')) && text.ends_with('>')) ||
             text.starts_with(cat("Action: ", tool.name, "\nAction Input:"));
    });
  };
  std::size_t tries = 0;
  for (bool in_fence = false; !rest.empty();) {
    auto const from_here = rest;
    auto const line = take_until(rest, '\n');
    // The last fenced block is not an explanation if the reply ends with it.
    auto const offset = static_cast<std::size_t>(line.data() - trim(reply).data());
    if (trim(line).starts_with("```"))
      in_fence = !in_fence && (!ends_in_fence || offset + line.find("```") != last_fence);
    if (in_fence) continue;
    for (auto const marker : markers)
      if (auto const at = line.find(marker); at != npos &&
                                             std::ranges::count(line.substr(0, at), '`') % 2 == 0 &&
                                             names_a_tool(from_here.substr(at)))
        return true;
    if (is_last_call(from_here)) return true;
    if (auto const at = line.find_first_of("{[");
        at != npos && (at == 0 || trim(line.substr(0, at)).ends_with(':')) && ++tries <= 8 &&
        (is_json_call(from_here.substr(at), tools) ||
         (line.starts_with('{') && rest.starts_with('{') && is_json_call(line, tools))))
      return true;
  }
  return false;
}

} // namespace remit::detail
