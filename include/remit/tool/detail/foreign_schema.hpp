#pragma once

#include <remit/core/detail/loose_json.hpp>
#include <remit/core/json.hpp>
#include <remit/core/text.hpp>
#include <remit/core/words.hpp>
#include <remit/workspace/detail/search/regex.hpp>

#include <cmath>
#include <set>
#include <string>

/// Handles JSON Schemas that arrive as JSON, such as a model's `output_schema`.
namespace remit::detail {

inline bool has_type(json const& value, json const& type) {
  if (type.is_array())
    return std::ranges::any_of(type, [&](json const& each) { return has_type(value, each); });
  if (type == "integer") return value.is_number() && std::trunc(value.get<double>()) == value.get<double>();
  return type == value.type_name();
}

/// Tells whether `given` is a valid value for a keyword that holds no schema. Returns nothing for any other
/// keyword.
inline std::optional<bool> is_valid_keyword_value(std::string const& key, json const& given) {
  auto const is_type = [](json const& name) {
    return name.is_string() &&
           is_one_of(name.get<std::string>(), "object array string number integer boolean null");
  };
  if (key == "type") return given.is_array() ? std::ranges::all_of(given, is_type) : is_type(given);
  if (key == "required") return given.is_array() && std::ranges::all_of(given, &json::is_string);
  if (key == "enum") return given.is_array();
  if (key == "pattern") return given.is_string();
  if (key == "uniqueItems") return given.is_boolean();
  if (is_one_of(
          key,
          "minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems minProperties maxProperties"))
    return given.is_number();
  if (is_one_of(
          key,
          "const title description default examples format deprecated readOnly writeOnly $schema $id $comment"))
    return true;
  return std::nullopt;
}

/// Throws `error` for a schema that is wrong, or has a keyword that would not be enforced.
inline void check_foreign_schema(json const& schema, std::string const& place) {
  if (schema.is_boolean()) return;
  if (!schema.is_object()) throw error(cat("'", place, "' must be a JSON Schema, as an object"));
  for (auto const& item : schema.items()) {
    auto const& key = item.key();
    auto const& given = item.value();
    auto const inner = cat(place, '.', utf8_prefix(key, 80));
    auto suits = is_valid_keyword_value(key, given);
    if (is_one_of(key, "items additionalProperties not")) {
      check_foreign_schema(given, inner);
      continue;
    }
    bool const holds_schemas = is_one_of(key, "properties anyOf oneOf allOf");
    if (holds_schemas) suits = key == "properties" ? given.is_object() : given.is_array();
    if (!suits)
      throw error(cat("'", inner, "' is not a keyword that can be checked; write the schema without it"));
    if (!*suits) throw error(cat("'", inner, "' cannot be ", utf8_prefix(dump_json(given), 80)));
    if (key == "pattern") line_pattern const compiles(given.get<std::string>(), false, false);
    if (holds_schemas)
      for (auto const& each : given.items())
        check_foreign_schema(each.value(), cat(inner, '.', utf8_prefix(each.key(), 80)));
  }
}

/// Tells whether `value` is within the bound that `key` names, if that is for values of its kind.
inline bool is_within(std::string_view key, double bound, json const& value) {
  bool const is_strict = consume_prefix(key, "exclusive");
  bool const is_least = key.starts_with(is_strict ? "Min" : "min");
  key.remove_prefix(std::min<std::size_t>(key.size(), 3));
  double size = 0;
  if (key == "imum" && value.is_number())
    size = value.get<double>();
  else if ((key == "Items" && value.is_array()) || (key == "Properties" && value.is_object()))
    size = static_cast<double>(value.size());
  else if (key == "Length" && value.is_string())
    for (char const c : value.get_ref<std::string const&>()) size += (c & 0xC0) != 0x80 ? 1 : 0;
  else
    return true;
  return size == bound ? !is_strict : (size > bound) == is_least;
}

inline void check_against(json const& schema, json const& value, std::string const& place);

inline bool obeys_keyword(std::string const& key, json const& rule, json const& value) {
  auto const fits = [&](json const& schema) {
    try {
      check_against(schema, value, "");
      return true;
    } catch (error const&) {
      return false;
    }
  };
  if (key == "type") return has_type(value, rule);
  if (key == "enum") return contains(rule, value);
  if (key == "const") return rule == value;
  if (key == "not") return !fits(rule);
  if (key == "anyOf") return std::ranges::any_of(rule, fits);
  if (key == "oneOf") return std::ranges::count_if(rule, fits) == 1;
  if (key == "uniqueItems" && value.is_array()) {
    std::set<std::string> distinct;
    for (auto const& each : value) distinct.insert(dump_json(each));
    return !rule.get<bool>() || distinct.size() == value.size();
  }
  if (key == "pattern" && value.is_string()) {
    line_pattern const pattern(rule.get<std::string>(), false, false);
    cancellation const never;
    return line_matcher(pattern, never).matches(value.get<std::string>());
  }
  return !rule.is_number() || is_within(key, rule.get<double>(), value);
}

/// Throws `error`, naming the place and what belongs there, unless `value` fits `schema`. The schema must
/// have passed `check_foreign_schema`.
inline void check_against(json const& schema, json const& value, std::string const& place) {
  if (schema == false) throw error(cat("'", place, "' is not wanted; leave it out"));
  if (schema == true) return;
  for (auto const& item : schema.items())
    if (!obeys_keyword(item.key(), item.value(), value))
      throw error(cat("'", place, "' must fit ", utf8_prefix(dump_json({{item.key(), item.value()}}), 400),
                      ", and is ", utf8_prefix(dump_json(value), 80)));
  for (auto const& each : field_of(schema, "allOf")) check_against(each, value, place);
  for (auto const& name : field_of(schema, "required"))
    if (value.is_object() && !value.contains(text_in(name)))
      throw error(cat("the field '", place, '.', text_in(name), "' is missing"));
  if (!value.is_structured()) return;
  auto const& fields = field_of(schema, "properties");
  auto const& others = field_of(schema, value.is_object() ? "additionalProperties" : "items");
  for (auto const& item : value.items()) {
    auto const& own = value.is_object() && fields.contains(item.key()) ? fields[item.key()] : others;
    if (!own.is_null()) check_against(own, item.value(), cat(place, '.', utf8_prefix(item.key(), 80)));
  }
}

} // namespace remit::detail
