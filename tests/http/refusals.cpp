// Tests requests that a server would refuse as they are first written.

#include "endpoint.hpp"

using enum http::wire_format;

namespace {

std::vector<message> const with_images{{speaker::user, "look", {}, "", {}, {{"image/png", "AAAA"}}},
                                       {speaker::assistant, "", {{"a", "f", "{}"}, {"b", "f", "{}"}}},
                                       {speaker::tool, "one", {}, "a", {}, {{"image/gif", "BBBB"}}},
                                       {speaker::tool, "two", {}, "b"}};

std::string roles_of(http_exchange const& request) {
  std::string initials;
  for (auto const& entry : request.body["messages"]) initials += entry["role"].get<std::string>().front();
  return initials;
}

http_answer calling(std::string const& name, json const& arguments) {
  json const piece{{"id", "c"}, {"function", {{"name", name}, {"arguments", arguments.dump()}}}};
  return stream_of({delta({{"tool_calls", json::array({piece})}}, "tool_calls")});
}

} // namespace

TEST_CASE("images are sent in each format, in a task and in a result") {
  auto const [format, in_task, in_result] = GENERATE(table<http::wire_format, std::string, std::string>(
      {{openai_chat, "/messages/0/content/1/image_url/url", "/messages/4/content/1/image_url/url"},
       {openai_responses, "/input/0/content/1/image_url", "/input/3/output/1/image_url"},
       {anthropic, "/messages/0/content/1/source/data", "/messages/2/content/0/content/1/source/data"}}));
  test_server const server({says_in(format)});
  send_to({format, quick_settings(server)}, with_images);
  auto const body = server.requests().at(0).body;
  CHECK(body.at(json::json_pointer(in_task)) ==
        (format == anthropic ? "AAAA" : "data:image/png;base64,AAAA"));
  CHECK(body.at(json::json_pointer(in_result)) ==
        (format == anthropic ? "BBBB" : "data:image/gif;base64,BBBB"));
}

TEST_CASE("a model that refuses images costs one retry, and gets a note in their place") {
  auto const format = GENERATE(openai_chat, openai_responses, anthropic);
  auto const refusal = GENERATE(answer_with(400, "this model does not support image input"),
                                answer_with(404, "No endpoints found that support image input"),
                                answer_with(500, "image input is not supported"));
  auto const server = refusing(format, "base64", refusal);
  http::endpoint const model(format, quick_settings(server));
  send_to(model, with_images);
  send_to(model, {{speaker::user, "", {}, "", {}, {{"image/png", "CCCC"}}}});
  REQUIRE(server.requests().size() == 3);
  CHECK_THAT(server.requests()[2].body.dump(), has("An image is left out"));
}

TEST_CASE("one bad image does not keep later ones from the model") {
  auto const server =
      refusing(anthropic, "BBBB", answer_with(400, GENERATE("Could not process image", "bad request")));
  auto const model = http::anthropic(quick_settings(server));
  auto messages = with_images;
  send_to(model, messages);
  messages.push_back({speaker::user, "", {}, "", {}, {{"image/png", "CCCC"}}});
  send_to(model, messages);
  CHECK_THAT(server.requests().at(2).body.dump(), has("CCCC") && !has("BBBB"));
}

TEST_CASE("a server that refuses a user's message after a result gets a reply between the two") {
  test_server const server([](http_exchange const& request) {
    return roles_of(request).find("tu") != std::string::npos
               ? answer_with(400, "Unexpected role 'user' after role 'tool'")
               : says_in(openai_chat);
  });
  auto const model = http::openai_chat(quick_settings(server));
  auto messages = with_images;
  messages.push_back({speaker::user, "more"});
  for (int turn = 0; turn < 2; ++turn) send_to(model, messages);
  REQUIRE(server.requests().size() == 3);
  CHECK(roles_of(server.requests()[2]) == "uattauau");
}

TEST_CASE("thinking that the server no longer takes is left out, and later thinking is not") {
  auto const [format, kept, refusal] = GENERATE(table<http::wire_format, std::string, std::string>(
      {{anthropic,
        R"({"anthropic": [{"type": "thinking", "signature": "SIG"}, {"type": "text", "text": "said"}]})",
        "Invalid `signature` in `thinking` block"},
       {openai_responses,
        R"({"responses": [{"type": "reasoning", "encrypted_content": "SIG"}, {"id": "SIG", "content": "said"}]})",
        "invalid_encrypted_content"},
       {openai_chat, R"({"chat": {"reasoning_details": [{"signature": "SIG"}]}})",
        "Invalid `signature` in `thinking` block"}}));
  auto const server = refusing(format, "OLD", answer_with(400, refusal));
  http::endpoint const model(format, quick_settings(server));
  std::vector<message> messages{{speaker::user, "go"}};
  for (auto const* const signature : {"OLD", "NEW"}) {
    messages.push_back(
        {speaker::assistant, "said", {}, "", parse_json(detail::replace_all(kept, "SIG", signature))});
    messages.push_back({speaker::user, "more"});
    send_to(model, messages);
  }
  REQUIRE(server.requests().size() == 3);
  CHECK_THAT(server.requests()[1].body.dump(), has("said"));
  CHECK_THAT(server.requests()[2].body.dump(), has("NEW"));
}

TEST_CASE("a field that a server refuses back is left out, but only if that helps") {
  std::vector<message> const messages{
      {speaker::assistant, "said", {}, "", {{"chat", {{"channel", "final"}, {"other", 1}}}}}};
  auto const refusal = answer_with(400, "property 'channel' is unsupported");
  test_server const server({refusal, refusal, refusal, says_in(openai_chat)});
  auto const model = http::openai_chat(quick_settings(server));
  CHECK_THROWS_WITH(send_to(model, messages), has("unsupported"));
  for (int turn = 0; turn < 2; ++turn) send_to(model, messages);
  auto const sent = server.requests();
  CHECK(sent.at(2).body["messages"][0].contains("channel"));
  CHECK_THAT(sent.at(4).body.dump(), has("other") && !has("channel"));
}

TEST_CASE("the top of a schema is always an object with properties") {
  auto const [format, path] =
      GENERATE(table<http::wire_format, std::string>({{openai_chat, "/function/parameters"},
                                                      {openai_responses, "/parameters"},
                                                      {anthropic, "/input_schema"}}));
  test_server const server({says_in(format)});
  send_to({format, quick_settings(server)}, {},
          {{"a", "",
            R"({"oneOf": [{"properties": {"id": {"type": "string"}}}, {"allOf": [{"$ref": "#/$defs/n"}]}],
                        "$defs": {"n": {"$ref": "#/$defs/n", "properties": {"n": {}}}}})"},
           {"b", "", "{}"}});
  auto const tools = server.requests().at(0).body["tools"];
  auto const schema = tools[0].at(json::json_pointer(path));
  CHECK((schema["type"] == "object" && !schema.contains("oneOf")));
  CHECK(schema["properties"] == parse_json(R"({"id": {"type": "string"}, "n": {}})"));
  CHECK_THAT(schema["description"].get<std::string>(), has("oneOf"));
  CHECK(tools[1].at(json::json_pointer(path)) == parse_json(R"({"type": "object", "properties": {}})"));
}

TEST_CASE(
    "an object with no properties is offered as text to a server that refuses it, and comes back an object") {
  test_server const server({answer_with(400, "parameters.properties: should be non-empty for OBJECT type"),
                            calling("a", {{"list", json::array({R"({"x": 1})"})}})});
  auto const reply = send_to(
      http::openai_chat(quick_settings(server)), {},
      {{"a", "",
        R"({"type": "object", "properties": {"list": {"type": "array", "items": {"type": "object"}}}})"},
       {"b", "", "{}"}});
  CHECK(reply.calls.at(0).arguments == R"({"list":[{"x":1}]})");
  auto const tools = server.requests().at(1).body["tools"];
  CHECK(tools[0]["function"]["parameters"]["properties"]["list"]["items"]["type"] == "string");
  CHECK_FALSE(tools[1]["function"].contains("parameters"));
}

TEST_CASE("a tool whose schema is refused can still be called") {
  auto const* const refusal =
      GENERATE("Invalid schema for function 'mcp__s__odd'", "tools.1.custom.input_schema: no",
               "tools[0].function_declarations[1].parameters", "bad schema");
  test_server const server(
      {answer_with(400, refusal),
       calling("call_other_tool", {{"name", "mcp__s__odd"}, {"arguments", R"({"x": 1})"}})});
  auto const made =
      send_to(http::openai_chat(quick_settings(server)), {}, {{"own", "", "{}"}, {"mcp__s__odd", "", "{}"}})
          .calls.at(0);
  CHECK(made.name + made.arguments == R"(mcp__s__odd{"x": 1})");
  auto const tools = server.requests().at(1).body["tools"];
  CHECK((tools.size() == 2 && tools[0]["function"]["name"] == "own" &&
         tools[1]["function"]["name"] == "call_other_tool"));
}

TEST_CASE("Chat Completions is sent at most 128 tools, and none is lost") {
  std::vector<tool_spec> tools;
  for (int count = 0; count < 140; ++count) tools.push_back({"mcp__s__" + std::to_string(count), "", "{}"});
  tools.push_back({"yield", "", "{}"});
  test_server const server({says_in(openai_chat)});
  send_to(http::openai_chat(quick_settings(server)), {}, tools);
  auto const sent = server.requests().at(0).body["tools"];
  CHECK((sent.size() == 128 && sent[126]["function"]["name"] == "yield"));
  for (auto const& tool : tools) CHECK_THAT(sent.dump(), has(tool.name + '"') || has(tool.name + ':'));
}
