#include "support/world.hpp"

#include <remit/tool/detail/arguments.hpp>

namespace {

struct order_args {
  BOOST_HANA_DEFINE_STRUCT(order_args, (std::optional<int>, count), (std::optional<bool>, urgent),
                           (std::optional<std::string>, note), (std::optional<std::vector<double>>, prices),
                           (std::optional<json>, extra));
};

/// Returns what a user's tool receives for these arguments, or the error.
std::string received(std::string const& arguments) {
  world w;
  w.run(agent<lead>(tool("order", "", [](order_args args) { return args; })),
        {{"root", {tool_call{"", "order", arguments}, "over"}}});
  return w.model->tool_results().at(0);
}

/// Returns what a server receives for the field `x`, which has this schema. The field is not required.
std::string sent_to_server(std::string const& schema, std::string const& value) {
  tool_spec const spec{"t", "",
                       R"({"type": "object", "$defs": {"n": {"type": "integer"}, "loop": {"anyOf": [)"
                       R"({"$ref": "#/$defs/loop"}, {"$ref": "#/$defs/loop"}]}}, "properties": {"x": )" +
                           schema + "}}"};
  auto const sent =
      detail::checked_arguments(spec, schema_of<std::map<std::string, json>>(), {{"x", parse_json(value)}});
  return sent.contains("x") ? dump_json(sent["x"]) : "absent";
}

} // namespace

TEST_CASE("a value that was sent as JSON text is decoded") {
  CHECK(received(R"({"count": " 3", "urgent": "True", "prices": "[\"1.5\"]"})") ==
        R"({"count":3,"prices":[1.5],"urgent":true})");
  CHECK(received(dump_json(dump_json(R"({"count": "3"})"))) == R"({"count":3})");
  CHECK(received("null") == "{}");
}

TEST_CASE("an empty value is left out, unless it has a meaning") {
  CHECK(received(R"({"count": "", "urgent": "null", "prices": {}, "note": []})") == "{}");
  CHECK(received(R"({"note": "", "prices": [], "extra": {}})") == R"({"extra":{},"note":"","prices":[]})");
}

TEST_CASE("a string stays a string where one is valid, and a doubtful value is an error") {
  CHECK(received(R"({"note": "[1]", "extra": "3"})") == R"({"extra":"3","note":"[1]"})");
  for (auto const* const arguments : {R"({"count": "3 or 4"})", R"({"count": "1.5"})", R"({"urgent": "1"})",
                                      R"({"prices": "1,5"})", R"({"prices": [""]})", R"({"cuont": ""})"})
    CHECK_THAT(received(arguments), refused());
}

TEST_CASE("a server's tool is coerced by the server's own schema") {
  CHECK(sent_to_server(R"({"$ref": "#/$defs/n"})", R"("3")") == "3");
  CHECK(sent_to_server(R"({"anyOf": [{"type": "array", "items": {"type": "boolean"}}, {"type": "null"}]})",
                       R"("[\"true\"]")") == "[true]");
  CHECK(sent_to_server(R"({"type": ["integer", "string"]})", R"("3")") == R"("3")");
  CHECK(sent_to_server(R"({"type": ["string", "null"]})", "null") == "null");
  CHECK(sent_to_server(R"({"type": "string"})", "null") == "absent");
  CHECK(sent_to_server(R"({"enum": ["a"]})", R"("")") == "absent");
  CHECK(sent_to_server(R"({"type": "array", "minItems": 1})", "[]") == "absent");
  CHECK(sent_to_server(R"({"$ref": "#/$defs/loop"})", R"("3")") == R"("3")");
  CHECK(sent_to_server(R"({"properties": 1, "anyOf": "a", "required": 2})", R"({"a": "3"})") ==
        R"({"a":"3"})");
}

TEST_CASE("a transaction's steps are coerced by their op, before a hook sees them") {
  world w({{"f", "1 1\n"}});
  std::vector<json> seen;
  w.options.hooks.emplace_back([&](hook_call const& made) {
    seen.push_back(made.args);
    return objection();
  });
  json args{{"path", w.repo.path() / "f"}, {"old_text", "1"}, {"new_text", ""}, {"replace_all", "true"}};
  w.ask(call("tool_transaction",
             {{"steps", dump_json({{{"op", "replace_text"}, {"args", dump_json(args)}}})}}));
  CHECK(w.repo.read("f") == " \n");
  args.update({{"path", "f"}, {"replace_all", true}});
  REQUIRE(seen.size() == 2);
  CHECK(seen[0]["steps"][0]["args"] == args);
  CHECK(seen[1] == args);
}

TEST_CASE("a dispatch takes empty optional fields, and a yield is coerced by its output schema") {
  world w;
  auto const schema = R"({"type": "object", "properties": {"n": {"type": "integer"}}})";
  w.run({{"root",
          {dispatch({task("a", "scout", {{"output_schema", json::object()}, {"max_steps", ""}}),
                     task("b", "scout", {{"output_schema", schema}})},
                    {{"proposed_transaction", {{"steps", json::array()}}}}),
           "over"}},
         {"a", {yield("no data")}},
         {"b", {yield("data", {{"data", R"({"n": "4"})"}})}}});
  CHECK(w.report()["agents"][0]["status"] == "completed");
  CHECK(w.report()["agents"][1]["data"] == json{{"n", 4}});
  CHECK_FALSE(w.report().contains("transaction"));
}
