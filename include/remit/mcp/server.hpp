#pragma once

#include <remit/core/config.hpp>
#include <remit/policy/capabilities.hpp>
#include <remit/tool/tool.hpp>

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>

namespace remit::cap {

/// Lets an agent call another program's tools, which may do anything. Like `network`, it can bring untrusted
/// text in and carry private data out.
struct mcp : basic_capability<"mcp", per_call::approval, brings<label::untrusted>,
                              forbids_all<label::private_data, label::untrusted>> {};

} // namespace remit::cap

namespace remit::detail {
class mcp_session;
} // namespace remit::detail

namespace remit::mcp {

/// Names a program to start, or else the URL of a server that is running.
struct server_settings {
  std::string name{};
  std::vector<std::string> command{};
  /// Besides these variables, the program gets only `HOME`, `LANG`, `LOGNAME`, `PATH`, `SHELL`, `TMPDIR` and
  /// `USER`.
  std::map<std::string, std::string> environment{};
  std::filesystem::path folder = ".";
  std::string url{};
  std::map<std::string, std::string> headers{};
  std::chrono::milliseconds start_timeout = std::chrono::seconds(15);
  std::chrono::milliseconds call_timeout = std::chrono::minutes(1);
  /// Lists the tools to offer, by the server's names, in which `*` is a wildcard. By default, all are
  /// offered.
  std::optional<std::vector<std::string>> enabled_tools{};
  std::vector<std::string> disabled_tools{}; ///< These tools are not offered, even if they are enabled.
};

struct config {
  std::vector<server_settings> servers{};
  std::vector<std::string> notes{}; ///< The reason for each server that is left out.
};

/// Reads the servers in a file of the usual `mcpServers` JSON, with `${NAME}` and `${NAME:-default}` taken
/// from the environment. It starts nothing. Throws `error` if the file as a whole is wrong.
REMIT_DECL config read_config(std::filesystem::path const& file);

struct started_servers;

/// Starts the servers side by side. A server that fails is left out with a note, and so is a tool whose name
/// an earlier server's tool has.
REMIT_DECL started_servers start_servers(config const& wanted, cancellation const& cancel = {});

template <class... Caps>
concept ask_for_each_call =
    (needs_approval<Caps> || ...) ||
    because<"an MCP server's tools need a capability that needs approval, such as cap::mcp">();

/// Holds a connection to one server, which closes when the last copy of this object and of its tools is
/// destroyed. It makes one call at a time. A program that has ended is started again at the next call.
class server {
public:
  /// Starts the server or connects to it, and lists its tools. Throws `error`, with the cause, if that fails
  /// or takes too long.
  REMIT_DECL explicit server(server_settings settings, cancellation const& cancel = {});

  /// Returns the revision of the protocol that the server spoke when it was first reached.
  [[nodiscard]] REMIT_DECL std::string const& revision() const;

  /// Says why each tool that cannot be used is left out, and which enabled or disabled names match no tool.
  [[nodiscard]] REMIT_DECL std::vector<std::string> const& notes() const;

  /// Returns the server's tools, named `mcp__SERVER__TOOL`. `Caps` is the authority that you say they need;
  /// the server's own claims about them are ignored.
  template <capability... Caps>
    requires ask_for_each_call<Caps...>
  [[nodiscard]] toolset<Caps...> tools() const {
    return detail::tool_access::make(authority<Caps...>{}, define(capabilities_of<authority<Caps...>>));
  }

private:
  friend started_servers start_servers(config const& wanted, cancellation const& cancel);

  [[nodiscard]] REMIT_DECL detail::tool_list define(capability_list needs) const;

  std::shared_ptr<detail::mcp_session> session_;
};

struct started_servers {
  std::vector<server> servers{};
  std::vector<std::string> notes{}; ///< The notes of the `config`, and of each server.
};

} // namespace remit::mcp

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/mcp/impl/config.ipp>
#include <remit/mcp/impl/server.ipp>
#endif
