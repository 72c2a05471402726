// These tests cover which of a server's tools a model is offered, and what it gets from their results.

#include "support/server.hpp"
#include "support/world.hpp"

#include <remit/mcp/detail/result.hpp>
#include <remit/mcp/server.hpp>

namespace {

struct tool_user : policy<role::lead, authority<cap::mcp>, isolation::snapshot, approval::ask> {};

/// Serves a list of tools. A call answers with its argument `result`, or else with all its arguments.
struct listing : world {
  explicit listing(std::string const& tools)
      : remote([tools](http_exchange const& request) {
          auto const& arguments = detail::field_of(request.body, "params", "arguments");
          auto answer = R"({"supportedVersions": ["2026-07-28"], "tools": )" + tools + '}';
          if (arguments.is_object())
            answer = arguments.value("result", json{{"structuredContent", arguments}}).dump();
          return answer_with(200,
                             R"({"id": )" + request.body["id"].dump() + R"(, "result": )" + answer + '}');
        }) {}

  /// Runs the turns, and returns the names of the tools that were offered.
  strings offered(std::vector<turn> turns = {}) {
    mcp::server const server(settings);
    notes = detail::join(server.notes(), "\n");
    turns.emplace_back("over");
    run(agent<tool_user>(server.tools<cap::mcp>()), {{"root", std::move(turns)}});
    return tool_names("root");
  }

  test_server remote;
  mcp::server_settings settings{.name = "s", .url = remote.url()};
  std::string notes;
};

std::string with_schema(std::string const& schema) {
  return R"([{"name": "odd", "inputSchema": )" + schema + R"(}, {"name": "fine"}])";
}

json sent_schema(std::string const& schema) {
  listing w(with_schema(schema));
  REQUIRE(w.offered().size() == 2);
  return parse_json(w.model->tools().at(0).parameters);
}

message result_message(json const& result) {
  listing w(R"([{"name": "t"}])");
  w.offered({call("mcp__s__t", {{"result", result}})});
  return w.model->messages().back();
}

json text_block(std::string const& text) { return {{"type", "text"}, {"text", text}}; }
json image_block(std::string const& data) {
  return {{"type", "image"}, {"mimeType", "image/gif"}, {"data", data}};
}

} // namespace

TEST_CASE("a tool whose schema cannot be used is left out with a note, and the others stay") {
  auto const nested = [](std::size_t levels) {
    return repeated(R"({"not":)", levels) + "{}" + repeated("}", levels);
  };
  for (auto const& [schema, reason] :
       {std::pair<std::string, char const*>{R"("text")", "not an object"},
        {R"({"type": "array"})", "not an object"},
        {R"({"properties": {"a": "string"}})", "no schema"},
        {R"({"properties": {"a": {"type": "int"}}})", "unknown type"},
        {R"({"properties": {"a": {"$ref": "#/$defs/gone"}}})", "not in it"},
        {R"({"$ref": "other.json"})", "not in it"},
        {R"({"$ref": "#"})", "leads to no object"},
        {R"({"description": ")" + repeated("x", 70'000) + "\"}", "larger than"},
        {nested(50), "nests deeper"},
        {nested(5000), "nests deeper"}}) {
    listing w(with_schema(schema));
    CHECK(w.offered() == strings{"mcp__s__fine"});
    CHECK_THAT(w.notes, has("'odd' is left out") && has(reason));
  }
}

TEST_CASE("a reference at the top of a schema is resolved, and mistyped keywords are dropped") {
  std::string const defs = R"("$defs": {"A": {"$ref": "#/$defs/B"}, "B": {"properties": {"b": {}}}})";
  auto const top = sent_schema(R"({"$ref": "#/$defs/A", )" + defs + '}');
  CHECK((top["properties"].contains("b") && top["type"] == "object" && !top.contains("$ref")));
  CHECK(
      sent_schema(R"({"oneOf": [{"$ref": "#/$defs/A"}], )" + defs + '}')["oneOf"][0].contains("properties"));
  CHECK(sent_schema(R"({"required": null, "properties": {"type": {"type": "array", "required": true},
                        "minimum": {"properties": [], "exclusiveMinimum": true, "default": null}}})") ==
        parse_json(R"({"type": "object", "properties": {"type": {"type": "array", "items": {}},
                       "minimum": {"default": null}}})"));
}

TEST_CASE("a parameter whose name an endpoint would refuse is renamed for the model alone") {
  std::string const schema = R"({"properties": {"$top": {}, "a.b": {}}, "required": ["$top"]})";
  std::string const name = sent_schema(schema)["required"][0];
  CHECK(detail::is_plain_name(name));
  listing w(with_schema(schema));
  w.offered({call("mcp__s__odd", {{name, 1}, {"a.b", 2}})});
  CHECK(w.model->tool_results().at(0) == R"({"$top":1,"a.b":2})");
}

TEST_CASE("a tool whose name is taken is left out, within a server and across servers") {
  listing w(R"([{"name": "_b"}, {"name": "_b", "description": "Again"}, {"name": "b"}])");
  auto other = w.settings;
  other.name = "s_";
  auto const started = mcp::start_servers({{w.settings, other, {"dead", {"false"}}}, {"first"}});
  toolset<cap::mcp> all;
  for (auto const& server : started.servers) all += server.tools<cap::mcp>();
  w.run(agent<tool_user>(all), {{"root", {"over"}}});
  CHECK(w.tool_names("root") == strings{"mcp__s___b", "mcp__s__b", "mcp__s____b"});
  CHECK_THAT(detail::join(started.notes, "\n"), has("first") && has("an earlier tool has its name") &&
                                                    has("a tool of 's' has its name") && has("'dead'"));
}

TEST_CASE("a user chooses among a server's tools, and a mistaken name offers no more") {
  listing w(R"([{"name": "get_a"}, {"name": "get_b"}, {"name": "delete"}])");
  w.settings.enabled_tools = {"get_*", "gone"};
  w.settings.disabled_tools = {"mcp__s__get_b"};
  CHECK(w.offered({call("mcp__s__delete")}) == strings{"mcp__s__get_a"});
  CHECK_THAT(w.model->tool_results().at(0), has("no tool"));
  CHECK(w.notes == "the MCP server 's': the enabled tool 'gone' is none of its tools");
  w.settings.enabled_tools = strings();
  CHECK(w.offered().empty());

  w.settings.enabled_tools.reset();
  for (auto const* const mistaken : {"delte", "Delete", "DEL*", "s/delete", "delete(all)"}) {
    w.settings.disabled_tools = {mistaken};
    CHECK(w.offered() == strings{"mcp__s__get_a", "mcp__s__get_b"});
    CHECK_THAT(w.notes, has("is none of its tools") && has("'delete' is left out"));
  }
}

TEST_CASE("structured content is kept, unless the text already has it") {
  auto const text_of = [](strings const& texts, std::string const& data) {
    return result_message({{"content", detail::map_to_vector(texts, text_block)},
                           {"structuredContent", parse_json(data)}})
        .text;
  };
  CHECK_THAT(text_of({"Found one."}, R"({"id": 7})"), has("{\"id\":7}\nFound one."));
  CHECK_THAT(text_of({R"({ "b": 2, "a": 1 })"}, R"({"a": 1, "b": 2})"), !has(R"("a":1)"));
  CHECK_THAT(text_of({"words"}, R"({"result": "words"})"), has("words") && !has("result"));
  CHECK_THAT(text_of({"a", "2"}, R"({"result": ["a", 2]})"), has("a\n2") && !has("result"));
}

TEST_CASE("images reach the model, and the text says why any is left out") {
  auto const png = detail::to_base64("\x89PNG\r\n\x1A\npixels");
  auto const mixed = result_message(
      {{"content",
        {image_block(png),
         image_block("not base64!"),
         image_block(detail::to_base64("<svg/>")),
         {{"type", "resource"}, {"resource", {{"uri", "a:b"}, {"mimeType", "image/png"}, {"blob", png}}}}}}});
  REQUIRE(mixed.images.size() == 2);
  CHECK((mixed.images[0].media_type == "image/png" && mixed.images[1].base64 == png));
  CHECK_THAT(mixed.text, has("not Base64") && has("not a PNG") && has("a:b, attached as image 2"));

  std::vector<image> images;
  auto const huge = detail::to_base64("\xFF\xD8\xFF" + std::string(max_image_bytes, 'x'));
  CHECK_THAT(detail::attach_image(huge, &images), has("at most"));
  auto const many = result_message({{"content", std::vector(max_images + 1, image_block(png))}});
  CHECK(many.images.size() == max_images);
  CHECK_THAT(many.text, has("at most 20 images"));
  CHECK_THAT(result_message({{"isError", true}, {"content", {image_block(png)}}}).text, has("not shown"));
}

TEST_CASE("Base64 decodes to the bytes that were encoded") {
  for (std::string bytes; bytes.size() < 300; bytes += static_cast<char>(bytes.size() * 7))
    CHECK(detail::from_base64(detail::to_base64(bytes)) == bytes);
  CHECK(detail::from_base64("YW\r\nI") == "ab");
  for (auto const* const broken : {"Y", "YQ==YQ==", "Y Q"})
    CHECK_THROWS_WITH(detail::from_base64(broken), has("Base64"));
}
