// Tests against the MCP project's own code: its reference server, and a server made with its library.

#include "support/service.hpp"
#include "support/world.hpp"

#include <remit/mcp/server.hpp>

namespace {

struct caller : policy<role::lead, authority<cap::mcp>, isolation::snapshot, approval::ask> {};

std::string const packages = REMIT_MCP_PACKAGES;
std::string const scripts = REMIT_TESTS "/mcp_servers/";

} // namespace

TEST_CASE("each revision works over stdio and over HTTP") {
  bool const is_modern = GENERATE(false, true);
  bool const over_http = GENERATE(false, true);
  CAPTURE(is_modern, over_http);
  mcp::server_settings settings{
      .name = "s", .command = {"node", scripts + "modern.mjs", packages}, .environment = {{"GIVEN", "yes"}}};
  if (!is_modern)
    settings.command = {"node", "--import", scripts + "on_loopback.mjs",
                        packages + "/server-everything/dist/index.js",
                        over_http ? "streamableHttp" : "stdio"};
  std::optional<service> running;
  if (over_http) {
    settings.url = running
                       .emplace(
                           [&](std::string const& port) {
                             command start{std::exchange(settings.command, {})};
                             start.environment.push_back("PORT=" + port);
                             return start;
                           },
                           "/")
                       .url() +
                   "/mcp";
  }
  mcp::server const server(settings);
  CHECK(server.revision() == (is_modern ? "2026-07-28" : "2025-11-25"));

  world w;
  w.run(agent<caller>(server.tools<cap::mcp>()),
        {{"root",
          {call("mcp__s__echo", {{"message", " caf\u00E9"}}), call("mcp__s__echo"),
           call("mcp__s__get-tiny-image"), call("mcp__s__get-env"), "over"}}});
  auto const results = w.model->tool_results();
  CHECK(results.at(0) == "Echo:  caf\u00E9");
  CHECK_THAT(results.at(1), refused() && has("message"));
  if (!is_modern) CHECK_THAT(results.at(2), has("[image image/png, attached as image 1]"));
  if (!is_modern && !over_http)
    CHECK_THAT(results.at(3), has("GIVEN") && has("\"PATH\"") && !has("XDG_CONFIG_HOME"));
}
