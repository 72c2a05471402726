#include "support/world.hpp"

#include <remit/mcp/server.hpp>

namespace {

mcp::config config_from(std::string const& text) {
  scratch_repository const place;
  place.write({{"mcp.json", text}});
  return mcp::read_config(place.path() / "mcp.json");
}

/// Returns a file with the server `a`, which also has `settings`.
mcp::config server_with(std::string const& settings) {
  return config_from(R"({"mcpServers": {"a": {"command": "run", )" + settings + "}}}");
}

} // namespace

TEST_CASE("an MCP file may have comments, which do not hide how deep it nests") {
  auto const found = config_from("// the \"team's [servers\n"
                                 R"({"mcpServers": /* { */ {"a": {"url": "http://127.0.0.1/*"}}} // end)");
  CHECK(found.servers.at(0).url == "http://127.0.0.1/*");
  for (std::string const comment : {"// \"\n", "// \"\r", "/* \" */", "/*/ \" */"})
    CHECK_THROWS_WITH(config_from(comment + repeated("[", 1000)), has("nests deeper"));
  CHECK_THROWS_WITH(parse_json("{} // end"), has("not valid JSON"));
}

TEST_CASE("an MCP server that is switched off does not start, however that is spelt") {
  for (auto const* const settings :
       {R"("enabled": false)", R"("disabled": "true")", R"("Disabled": true)", R"("disable": 1)",
        R"("enabled": 0)", R"("isActive": "No")", R"("disabled": false, "enabled": false)"}) {
    CAPTURE(settings);
    auto const found = server_with(settings);
    CHECK((found.servers.empty() && found.notes.empty()));
  }
}

TEST_CASE("an MCP server with a setting that may restrict it is left out, with a note that names the key") {
  auto const [key, value] = GENERATE(table<std::string, std::string>({{"disabled", R"("maybe")"},
                                                                      {"enabled", "null"},
                                                                      {"disbaled", "true"},
                                                                      {"enabeld", "false"},
                                                                      {"readOnly", "true"},
                                                                      {"disabledTools", R"("drop")"},
                                                                      {"includeTools", "[1]"},
                                                                      {"tools", R"({"drop": false})"},
                                                                      {"tools", R"([], "includeTools": [])"},
                                                                      {"toolFilter", R"(["get"])"},
                                                                      {"Args", R"(["--read-only"])"}}));
  auto const found = server_with('"' + key + "\": " + value);
  CHECK(found.servers.empty());
  CHECK_THAT(found.notes.at(0), has("server 'a'") && has(key));
}

TEST_CASE("the lists of tools to enable and to disable are read under the keys of other clients") {
  for (std::string const key : {"enabled_tools", "includeTools", "allowedTools", "tools"}) {
    CHECK(server_with('"' + key + R"(": ["get"])").servers.at(0).enabled_tools == strings{"get"});
    CHECK(server_with('"' + key + R"(": [])").servers.at(0).enabled_tools == strings());
  }
  CHECK(server_with(R"("disabled_tools": ["a"], "excludeTools": ["b"])").servers.at(0).disabled_tools ==
        strings{"a", "b"});
}

TEST_CASE("an MCP file that gives a key twice is refused, unless the key is a comment") {
  CHECK_THROWS_WITH(server_with(R"("disabled": true, "env": {}, "disabled": false)"),
                    has("'disabled' is given twice"));
  CHECK_THROWS_WITH(config_from(R"({"mcpServers": {"a": {"disabled": true}, "a": {"command": "run"}}})"),
                    has("'a' is given twice"));
  CHECK(server_with(R"("//": "one", "//": "two", "env": {"command": "x"})").servers.size() == 1);
}

TEST_CASE("an MCP server starts with settings that restrict nothing") {
  auto const found =
      server_with(R"("disabled": false, "enabled": "true", "description": "A", "autoApprove": ["get"],
      "disabledTools": [], "tools": ["*"], "_disabled": true, "$schema": "s", "//": "note", "other": "", "more": {})");
  CHECK((found.servers.size() == 1 && found.notes.empty()));
}

TEST_CASE("a list beside the MCP servers leaves out those that it denies, or does not allow") {
  std::string const list =
      GENERATE(R"("disabledMcpServers": ["a"])", R"("disabled": ["a"])", R"("disabled_servers": {"a": true})",
               R"("deniedMcpServers": [{"serverName": "a"}])", R"("enabledMcpjsonServers": ["ab"])",
               R"("mcp": {"excluded": ["a"]})", R"("mcp": {"allowed": ["ab"]})",
               R"("permissions": {"allow": ["Read"], "deny": ["mcp__a__drop"]})");
  CAPTURE(list);
  auto const found = config_from(
      R"({"mcpServers": {"a": {"command": "x"}, "ab": {"command": "x"}}, "theme": "a", )" + list + '}');
  REQUIRE(found.servers.size() == 1);
  CHECK(found.servers[0].name == "ab");
  CHECK_THAT(found.notes.at(0), has("server 'a': it is left out by"));
}
