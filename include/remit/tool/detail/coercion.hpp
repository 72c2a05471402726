#pragma once

#include <remit/core/detail/loose_json.hpp>
#include <remit/core/json.hpp>
#include <remit/tool/detail/foreign_schema.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace remit::detail {

/// Tells whether a value is null, `""`, `[]`, or an object that has only such values.
inline bool is_empty_value(json const& value) {
  if (value.is_object()) return std::all_of(value.begin(), value.end(), is_empty_value);
  return value.is_string() ? trim(text_in(value)).empty() : value.empty();
}

/// Mends the values that a JSON Schema refuses, but that have a single reading. JSON text becomes the value
/// that it spells, and an optional field with an empty value is removed. A value that the schema may accept
/// is never changed. The schema may be any JSON at all, since it can come from another program.
class coercion {
public:
  explicit coercion(json const& root) : root_(root) {}

  void apply(json const& schema, json& value, int depth = 0) {
    if (value.is_string() && !admits(schema, value, depth))
      if (auto meant = decoded(value, depth); admits(schema, meant, depth)) value = std::move(meant);
    if (value.is_structured()) apply_inside(schema, value, depth);
  }

private:
  /// Returns what a string spells, however often it was encoded, or else the string.
  static json decoded(json value, int depth) {
    try {
      while (value.is_string()) {
        auto const text = trim(text_in(value));
        bool const is_word = text.size() <= 5 && is_one_of(lowercase(text), "true false");
        value = parse_json(is_word ? lowercase(text) : std::string(text), max_json_depth - depth);
      }
    } catch (error const&) { // NOLINT(bugprone-empty-catch): the string is plain text.
    }
    return value;
  }

  /// Returns the schemas that apply together with `schema`: its `allOf`, and the target of a local `$ref`.
  [[nodiscard]] std::vector<json const*> parts_of(json const& schema) const {
    auto parts = map_to_vector(field_of(schema, "allOf"), [](json const& each) { return &each; });
    if (auto reference = text_in(schema, "$ref"); consume_prefix(reference, "#")) {
      auto const* target = &root_;
      for (auto const name : split(reference, '/')) target = &field_of(*target, std::string(name).c_str());
      parts.push_back(target);
    }
    return parts;
  }

  /// Counts one visit to a schema. References can form loops, so both the depth and the visits are limited.
  bool may_visit(json const& schema, int depth) {
    return schema.is_object() && depth < max_json_depth && ++visits_ < max_visits;
  }

  /// Tells whether `value` is of a kind that the schema takes. Members count only where they are empty, or
  /// tell alternatives apart.
  bool admits(json const& schema, json const& value, int depth) {
    if (!may_visit(schema, depth)) return true;
    auto const& type = field_of(schema, "type");
    if ((!type.is_null() && !has_type(value, type)) || !is_listed(schema, value))
      return value.is_null() && field_of(schema, "nullable") == true;
    if (is_empty_value(value) && !admits_empty(schema, value, depth)) return false;
    auto const fits = [&](json const& other) { return admits(other, value, depth + 1); };
    for (auto const* const key : {"anyOf", "oneOf"})
      if (auto const& choices = field_of(schema, key);
          choices.is_array() && std::ranges::none_of(choices, fits))
        return false;
    return std::ranges::all_of(parts_of(schema), [&](json const* part) { return fits(*part); });
  }

  static bool is_listed(json const& schema, json const& value) {
    if (schema.contains("const")) return schema["const"] == value;
    auto const& choices = field_of(schema, "enum");
    return !choices.is_array() || contains(choices, value);
  }

  bool admits_empty(json const& schema, json const& value, int depth) {
    if (value.is_string()) return text_in(value).size() >= count_in(schema, "minLength");
    if (value.is_array()) return count_in(schema, "minItems") == 0;
    if (value.is_null()) return true;
    return value.size() >= count_in(schema, "minProperties") &&
           std::ranges::all_of(field_of(schema, "required"), [&](json const& name) {
             std::string const key(text_in(name));
             return value.contains(key) &&
                    admits(field_of(schema, "properties", key.c_str()), value[key], depth + 1);
           });
  }

  /// Tells whether an object's fields have the fixed values, such as an `op`, that mark this alternative.
  [[nodiscard]] bool has_tags_of(json const& schema, json const& value) const {
    auto parts = parts_of(schema);
    parts.push_back(&schema);
    for (auto const* const part : parts)
      for (auto const& field : field_of(*part, "properties").items())
        if (auto const given = value.find(field.key());
            given != value.end() && !is_listed(field.value(), *given))
          return false;
    return true;
  }

  void apply_inside(json const& schema, json& value, int depth) {
    if (!may_visit(schema, depth)) return;
    if (value.is_object())
      apply_to_fields(schema, value, depth);
    else if (!schema.contains("prefixItems"))
      for (auto& element : value) apply(field_of(schema, "items"), element, depth + 1);

    auto parts = parts_of(schema);
    for (auto const* const key : {"anyOf", "oneOf"}) {
      std::vector<json const*> fitting;
      for (auto const& choice : field_of(schema, key))
        if (admits(choice, value, depth + 1) && has_tags_of(choice, value)) fitting.push_back(&choice);
      if (fitting.size() == 1) parts.push_back(fitting.front());
    }
    for (auto const* const part : parts) apply_inside(*part, value, depth + 1);
  }

  void apply_to_fields(json const& schema, json& object, int depth) {
    for (auto field = object.begin(); field != object.end();) {
      auto const& own = field_of(schema, "properties", field.key().c_str());
      if (!own.is_null() && !contains(field_of(schema, "required"), json(field.key())) &&
          means_absent(own, *field, depth + 1)) {
        field = object.erase(field);
        continue;
      }
      if (!own.is_null() || !schema.contains("patternProperties"))
        apply(own.is_null() ? field_of(schema, "additionalProperties") : own, *field, depth + 1);
      ++field;
    }
  }

  /// Tells whether `value` is, or spells, an empty value to which the schema gives no meaning.
  bool means_absent(json const& schema, json const& value, int depth) {
    if (!(value.is_string() || is_empty_value(value)) || admits(schema, value, depth)) return false;
    auto const meant = decoded(value, depth);
    return is_empty_value(meant) && !admits(schema, meant, depth);
  }

  static constexpr std::size_t max_visits = 1'000'000;

  json const& root_;
  std::size_t visits_ = 0;
};

/// Coerces a call's arguments by a JSON Schema. Any empty value stands for a call with no arguments.
inline json coerce_arguments(json const& schema, json arguments) {
  coercion(schema).apply(schema, arguments);
  return !arguments.is_object() && is_empty_value(arguments) ? json::object() : std::move(arguments);
}

} // namespace remit::detail
