#pragma once

#include <remit/core/config.hpp>
#include <remit/policy/capabilities.hpp>
#include <remit/tool/tool.hpp>

#include <chrono>
#include <filesystem>
#include <map>

namespace remit::cap {

/// Call another program's tools, which may do anything. Like `network`, it is a way in and a way out.
struct mcp : basic_capability<"mcp", per_call::approval, brings<label::untrusted>,
                              forbids_all<label::private_data, label::untrusted>> {};

} // namespace remit::cap

namespace remit::mcp {

/// A program to start, or else the URL of one that is running.
struct server_settings {
  std::string name{};
  std::vector<std::string> command{};
  /// Beside these it gets only `HOME`, `LANG`, `LOGNAME`, `PATH`, `SHELL`, `TMPDIR` and `USER`.
  std::map<std::string, std::string> environment{};
  std::filesystem::path folder = ".";
  std::string url{};
  std::map<std::string, std::string> headers{};
  std::chrono::milliseconds start_timeout = std::chrono::seconds(15);
  std::chrono::milliseconds call_timeout = std::chrono::minutes(1);
};

struct config {
  std::vector<server_settings> servers{};
  std::vector<std::string> notes{}; ///< Why each of the others is left out.
};

/// The servers in a file of the usual `mcpServers` JSON, with `${NAME}` and `${NAME:-default}` taken from the
/// environment. It starts nothing. Throws `error` if the file as a whole is wrong.
REMIT_DECL config read_config(std::filesystem::path const& file);

template <class... Caps>
concept ask_for_each_call =
    (needs_approval<Caps> || ...) ||
    because<"an MCP server's tools need a capability that needs approval, such as cap::mcp">();

/// A connection to one server, which ends when the last copy of this and of its tools has gone. It takes one
/// call at a time.
class server {
public:
  /// Starts or reaches it, and lists its tools. Throws `error`, with the cause, if that fails or takes too
  /// long.
  REMIT_DECL explicit server(server_settings settings, cancellation const& cancel = {});

  /// The revision of the protocol that it spoke when it was reached.
  [[nodiscard]] REMIT_DECL std::string const& revision() const;

  /// Its tools, named `mcp__SERVER__TOOL`. `Caps` is the authority that you say they need; nothing that the
  /// server says of them counts.
  template <capability... Caps>
    requires ask_for_each_call<Caps...>
  [[nodiscard]] toolset<Caps...> tools() const {
    return detail::tool_access::make(authority<Caps...>{}, define(capabilities_of<authority<Caps...>>));
  }

private:
  [[nodiscard]] REMIT_DECL detail::tool_list define(capability_list needs) const;

  class session;
  std::shared_ptr<session> session_;
};

} // namespace remit::mcp

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/mcp/impl/server.ipp>
#endif
