#pragma once

#include <remit/http/detail/features.hpp>

#include <iterator>

namespace remit::detail {

inline constexpr std::array schema_combinators{"allOf", "anyOf", "oneOf"};

/// Returns the JSON object in `text`, or null if that is not one.
inline json object_in(std::string_view text) try {
  auto value = parse_json(text);
  return value.is_object() ? value : json();
} catch (error const&) {
  return {};
}

/// Offers tools in a form that a server takes, and turns the calls of that form back into the tools' own.
class tool_offer {
public:
  tool_offer() = default;

  /// Tools past the `most` that a server takes, and those whose schemas it refuses, are offered through one
  /// more tool, which has their schemas as text.
  tool_offer(std::span<tool_spec const> tools, request_features& features, std::size_t most) {
    std::vector<tool_spec> indirect;
    for (auto const& tool : tools)
      if (features.use(quirks::schema, tool.name))
        offered_.push_back({tool.name, tool.description, plain_schema(tool, features)});
      else
        indirect.push_back(tool);
    if (indirect.empty() && offered_.size() <= most) return;
    while (offered_.size() >= most) {
      auto const foreign = std::find_if(offered_.rbegin(), offered_.rend(), request_features::is_foreign);
      auto const moved = std::prev(foreign != offered_.rend() ? foreign.base() : offered_.end());
      indirect.push_back(*std::ranges::find(tools, moved->name, &tool_spec::name));
      offered_.erase(moved);
    }
    offered_.push_back(relay_for(indirect));
    has_relay_ = true;
  }

  /// Returns the tools to send. One whose `parameters` are empty is to be sent without them.
  [[nodiscard]] std::vector<tool_spec> const& tools() const { return offered_; }

  void restore(tool_call& call) const {
    if (has_relay_ && call.name == relay_name) {
      auto const relayed = object_in(call.arguments);
      auto const& arguments = field_of(relayed, "arguments");
      if (text_in(relayed, "name").empty()) return;
      call.name = text_in(relayed, "name");
      call.arguments = arguments.is_object() ? dump_json(arguments) : std::string(text_in(arguments));
    } else if (auto const schema = with_text_.find(call.name); schema != with_text_.end()) {
      auto arguments = object_in(call.arguments);
      if (objects_from_text(schema->second, arguments)) call.arguments = dump_json(arguments);
    }
  }

private:
  static constexpr std::string_view relay_name = "call_other_tool";

  static tool_spec relay_for(std::vector<tool_spec> const& tools) {
    std::string list = "One of these tools, each with the JSON Schema of its arguments:";
    for (auto const& tool : tools)
      list += cat("\n\n", tool.name, ": ", tool.description, '\n', tool.parameters);
    return {std::string(relay_name), "Calls one of the further tools that `name` lists.",
            cat(R"({"type":"object","properties":{"name":{"type":"string","description":)", dump_json(list),
                R"(},"arguments":{"type":"string","description":"A JSON object, as text"}},)",
                R"("required":["name","arguments"]})")};
  }

  /// Returns the tool's schema as an object with properties. A schema that is one already keeps its text.
  std::string plain_schema(tool_spec const& tool, request_features& features) {
    auto const given = object_in(tool.parameters);
    auto schema = flattened(given);
    auto closed = schema;
    bool const has_none = schema["properties"].empty();
    if (!has_none) objects_as_text(closed);
    if ((has_none || closed != schema) && !features.use(quirks::open_objects)) {
      with_text_[tool.name] = std::move(schema);
      return has_none ? "" : dump_json(closed);
    }
    return schema == given ? tool.parameters : dump_json(schema);
  }

  /// Replaces what servers refuse at the top of a schema with the properties that it has. The model still
  /// reads the rule, in the description.
  static json flattened(json const& given) {
    auto schema = given;
    schema["type"] = "object";
    if (!schema["properties"].is_object()) schema["properties"] = json::object();
    json rules;
    for (auto const* const keyword : {"allOf", "anyOf", "oneOf", "not", "enum", "const", "$ref"})
      if (schema.erase(keyword) > 0) rules[keyword] = given[keyword];
    if (rules.is_null()) return schema;
    std::set<std::string> followed;
    add_properties(rules, given, schema["properties"], followed);
    schema["description"] =
        trim(cat(text_in(given, "description"), " The arguments must also match ", dump_json(rules)));
    return schema;
  }

  /// Adds the properties of `part`, and of the schemas that it combines or refers to within `whole`.
  static void add_properties(json const& part, json const& whole, json& into,
                             std::set<std::string>& followed) {
    if (auto const& properties = field_of(part, "properties"); properties.is_object())
      for (auto const& item : properties.items()) {
        auto& kept = into[item.key()];
        kept = kept.is_null() || kept == item.value() ? item.value()
                                                      : json{{"anyOf", json::array({kept, item.value()})}};
      }
    for (auto const* const keyword : schema_combinators)
      for (auto const& arm : field_of(part, keyword)) add_properties(arm, whole, into, followed);
    auto reference = text_in(part, "$ref");
    if (!consume_prefix(reference, "#/") || followed.size() > 64 || !followed.emplace(reference).second)
      return;
    auto const* target = &whole;
    for (auto const name : split(reference, '/')) target = &field_of(*target, std::string(name).c_str());
    add_properties(*target, whole, into, followed);
  }

  static bool is_open_object(json const& schema) {
    return text_in(schema, "type") == "object" && field_of(schema, "properties").empty();
  }

  /// Makes a string of each object that lists no properties.
  static void objects_as_text(json& schema) {
    if (is_open_object(schema))
      schema = {{"type", "string"},
                {"description", cat("A JSON object, as text. ", text_in(schema, "description"))}};
    if (schema.contains("items")) objects_as_text(schema["items"]);
    for (auto const* const keyword : {"properties", "allOf", "anyOf", "oneOf"})
      if (schema.contains(keyword))
        for (auto& inner : schema[keyword]) objects_as_text(inner);
  }

  /// Parses the strings that stand for such objects, and tells whether there were any.
  static bool objects_from_text(json const& schema, json& value) {
    if (auto parsed = is_open_object(schema) && value.is_string() ? object_in(text_in(value)) : json();
        parsed.is_object()) {
      value = std::move(parsed);
      return true;
    }
    bool found = false;
    for (auto const* const keyword : schema_combinators)
      for (auto const& arm : field_of(schema, keyword)) found |= objects_from_text(arm, value);
    if (value.is_structured())
      for (auto const& item : value.items())
        found |= objects_from_text(value.is_array() ? field_of(schema, "items")
                                                    : field_of(schema, "properties", item.key().c_str()),
                                   item.value());
    return found;
  }

  std::vector<tool_spec> offered_;
  std::map<std::string, json>
      with_text_; ///< The schemas, by tool, whose open objects were offered as strings.
  bool has_relay_ = false;
};

} // namespace remit::detail
