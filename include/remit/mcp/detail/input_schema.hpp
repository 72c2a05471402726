#pragma once

#include <remit/core/detail/loose_json.hpp>
#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/core/words.hpp>

#include <map>

/// Makes a server's schema fit to send to a model, since an endpoint refuses a whole request over one bad
/// schema. Loosening a schema is harmless, because the server checks the arguments against its own.
namespace remit::detail {

inline constexpr std::size_t max_mcp_schema_bytes = 64 * kibibyte;
inline constexpr int max_mcp_schema_depth = 40;

inline bool nests_deeper(json const& value, int levels) {
  return value.is_structured() && (levels == 0 || std::ranges::any_of(value, [&](json const& inner) {
                                     return nests_deeper(inner, levels - 1);
                                   }));
}

inline void check_schema_bounds(json const& schema) {
  if (nests_deeper(schema, max_mcp_schema_depth))
    throw error(cat("its schema nests deeper than ", max_mcp_schema_depth, " levels"));
  if (dump_json(schema).size() > max_mcp_schema_bytes)
    throw error(cat("its schema is larger than ", max_mcp_schema_bytes / kibibyte, " KiB"));
}

/// Returns the part of `root` that a `$ref` names. Throws `error` if it has none.
inline json const& referred_to(json const& reference, json const& root) {
  try {
    if (auto path = text_in(reference); consume_prefix(path, "#"))
      return root.at(json::json_pointer(std::string(path)));
  } catch (json::exception const&) { // NOLINT(bugprone-empty-catch): the error below names the reference.
  }
  throw error(cat("its schema refers to ", shortened(dump_json(reference), 100), ", which is not in it"));
}

/// Replaces the `$ref` at the top of `schema` with what it names in `root`.
inline void inline_reference(json& schema, json const& root) {
  for (int count = 0; schema.contains("$ref"); ++count) {
    auto target = referred_to(schema["$ref"], root);
    if (count == max_mcp_schema_depth || !target.is_object())
      throw error("the $ref at the top of its schema leads to no object");
    schema.erase("$ref");
    target.update(schema, /*merge_objects=*/true);
    schema = std::move(target);
  }
}

/// Tells whether a keyword has a value of the wrong type, as in the drafts before 2020 or from a careless
/// serialiser.
inline bool is_mistyped(std::string const& keyword, json const& value) {
  if (keyword == "required")
    return !value.is_array() ||
           !std::ranges::all_of(value, [](json const& each) { return each.is_string(); });
  if (is_one_of(keyword, "properties patternProperties $defs definitions")) return !value.is_object();
  if (is_one_of(keyword, "enum examples oneOf anyOf allOf prefixItems"))
    return !value.is_array() || value.empty();
  if (is_one_of(keyword, "items additionalProperties not")) return !value.is_object() && !value.is_boolean();
  if (is_one_of(keyword, "title description pattern format")) return !value.is_string();
  if (starts_with_any(keyword, {"min", "max", "exclusiveM", "multipleOf"})) return !value.is_number();
  return value.is_null() && !is_one_of(keyword, "const default");
}

/// Drops the mistyped keywords of a schema and of those in it, and adds each `$ref` to `references`. Throws
/// `error` if it is no schema, or has a type that JSON Schema lacks.
inline void mend_schema(json& schema, std::vector<json>& references) {
  if (schema.is_boolean()) return;
  if (!schema.is_object()) throw error("its schema has a part that is no schema");
  std::erase_if(schema.get_ref<json::object_t&>(),
                [](auto const& field) { return is_mistyped(field.first, field.second); });
  for (auto const& type : field_of(schema, "type")) {
    if (!is_one_of(text_in(type), "object array string number integer boolean null"))
      throw error("its schema has the unknown type " + shortened(dump_json(type), 100));
  }
  // OpenAI refuses an array that says nothing of its items.
  if (contains(field_of(schema, "type"), json("array"))) schema.emplace("items", json::object());
  for (auto& [keyword, value] : schema.get_ref<json::object_t&>()) {
    if (keyword == "$ref") references.push_back(value);
    if (is_one_of(keyword, "items additionalProperties not if then else contains propertyNames"))
      mend_schema(value, references);
    if (is_one_of(keyword, "properties patternProperties $defs definitions oneOf anyOf allOf prefixItems"))
      for (auto& inner : value) mend_schema(inner, references);
  }
}

/// Holds the schema that a model is given for a tool.
struct mcp_input_schema {
  /// Throws `error`, with the reason, if the server's schema cannot be used.
  explicit mcp_input_schema(json const& given) {
    check_schema_bounds(given);
    if (given.is_object()) schema = given;
    if (!given.is_object() && !given.empty() && given != true) throw error("its schema is not an object");
    inline_reference(schema, given);
    // A wire format may merge the alternatives at the top, and needs their properties for that.
    for (auto const* const keyword : {"oneOf", "anyOf", "allOf"})
      for (std::size_t at = 0; field_of(schema, keyword).is_array() && at < schema[keyword].size(); ++at) {
        inline_reference(schema[keyword][at], given);
        check_schema_bounds(schema);
      }
    std::vector<json> references;
    mend_schema(schema, references);
    if (schema.contains("type") && !contains(schema["type"], json("object")))
      throw error("its arguments are not an object");
    schema["type"] = "object";
    schema.emplace("properties", json::object());
    rename_parameters();
    for (auto const& reference : references) referred_to(reference, schema);
    check_schema_bounds(schema);
  }

  /// Returns a model's arguments under the names that the server knows.
  [[nodiscard]] json for_server(json const& arguments) const {
    auto renamed = json::object();
    for (auto const& [name, value] : arguments.get_ref<json::object_t const&>())
      renamed[real_names.contains(name) ? real_names.at(name) : name] = value;
    return renamed;
  }

  json schema = json::object();
  std::map<std::string, std::string> real_names; ///< The server's name for each renamed parameter.

private:
  /// Renames parameters such as `$top` and `ids[]`, which Anthropic refuses.
  void rename_parameters() {
    auto const given = schema["properties"].get<json::object_t>();
    for (auto const& [name, value] : given) {
      if (is_plain_name(replace_all(name, ".", "_"))) continue;
      auto const plain = cat(to_plain_name(name).substr(0, 57), '_', stable_hash(name) % 1'000'000);
      real_names[plain] = name;
      schema["properties"].erase(name);
      if (!schema["properties"].emplace(plain, value).second)
        throw error("two of its parameters would have the name " + plain);
      if (schema.contains("required"))
        std::replace(schema["required"].begin(), schema["required"].end(), json(name), json(plain));
    }
  }
};

} // namespace remit::detail
