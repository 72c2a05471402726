#pragma once

#include <remit/core/spelling.hpp>
#include <remit/mcp/detail/input_schema.hpp>
#include <remit/mcp/server.hpp>

#include <fnmatch.h>

namespace remit::detail {

/// Holds one of a server's tools that is offered to models.
struct mcp_tool {
  std::string name; ///< The name that a model calls.
  json listed;      ///< The server's entry for the tool.
  mcp_input_schema input;
};

/// Chooses the tools to offer from those that a server lists, and notes why any other is left out.
class mcp_tool_choice {
public:
  mcp_tool_choice() = default;
  mcp_tool_choice(mcp::server_settings const& settings, std::vector<json> const& listed)
      : server_(settings.name) {
    auto const names =
        map_to_vector(listed, [](json const& tool) { return std::string(text_in(tool, "name")); });
    auto const enabled = settings.enabled_tools ? named_by(*settings.enabled_tools, names, false) : names;
    auto const disabled = named_by(settings.disabled_tools, names, true);
    for (std::size_t at = 0; at < listed.size(); ++at)
      if (contains(enabled, names[at]) && !contains(disabled, names[at])) add(names[at], listed[at]);
  }

  /// Leaves out the tools whose names another server's tools have.
  void leave_out_clashes(mcp_tool_choice const& other) {
    std::erase_if(tools, [&](mcp_tool const& tool) {
      if (!other.offers(tool.name)) return false;
      note_left_out(text_in(tool.listed, "name"), cat("a tool of '", other.server_, "' has its name"));
      return true;
    });
  }

  std::vector<mcp_tool> tools;
  std::vector<std::string> notes;

private:
  [[nodiscard]] bool offers(std::string const& name) const {
    return std::ranges::find(tools, name, &mcp_tool::name) != tools.end();
  }

  void note(auto const&... what) { notes.push_back(cat("the MCP server '", server_, "': ", what...)); }
  void note_left_out(std::string_view tool, std::string_view reason) {
    note("the tool '", shortened(tool, 128), "' is left out, because ", reason);
  }

  /// A name that is not plain, or that another server's tool could have too, gets a hash as its suffix.
  [[nodiscard]] std::string offered_name(std::string const& tool) const {
    auto name = cat("mcp__", server_, "__", tool);
    if (is_plain_name(name) && server_.find("__") == npos) return name;
    return cat(to_plain_name(name).substr(0, 57), '_', stable_hash(cat(server_, '/', name)) % 1'000'000);
  }

  void add(std::string const& name, json const& tool) try {
    if (name.empty()) throw error("it has no name");
    if (offers(offered_name(name))) throw error("an earlier tool has its name");
    tools.push_back({offered_name(name), tool, mcp_input_schema(field_of(tool, "inputSchema"))});
  } catch (error const& failure) {
    note_left_out(name, failure.what());
  }

  /// Returns the `names` that the patterns match. A denial that matches none takes those that it resembles,
  /// so that a typing mistake offers no more than was meant.
  std::vector<std::string> named_by(std::vector<std::string> const& patterns,
                                    std::vector<std::string> const& names, bool denies) {
    std::vector<std::string> found;
    for (auto const& pattern : patterns) {
      auto const matches = [&](std::string const& name) {
        return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
               (pattern.starts_with("mcp__") &&
                ::fnmatch(pattern.c_str(), offered_name(name).c_str(), 0) == 0);
      };
      std::ranges::copy_if(names, std::back_inserter(found), matches);
      if (std::ranges::any_of(names, matches)) continue;
      note("the ", denies ? "disabled" : "enabled", " tool '", pattern, "' is none of its tools");
      for (auto const& name : names) {
        if (!denies || !may_mean(pattern, name)) continue;
        found.push_back(name);
        note_left_out(name, cat('\'', pattern, "' may be meant to disable it"));
      }
    }
    return found;
  }

  [[nodiscard]] bool may_mean(std::string const& pattern, std::string const& name) const {
    auto const typed = plain_spelling(pattern.substr(0, pattern.find('(')));
    return ::fnmatch(lowercase(pattern).c_str(), lowercase(name).c_str(), 0) == 0 ||
           std::ranges::any_of(std::array{name, server_ + name, cat("mcp", server_, name)},
                               [&](auto const& form) { return resembles(typed, plain_spelling(form)); });
  }

  std::string server_;
};

} // namespace remit::detail
