#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/tool/detail/foreign_schema.hpp>
#include <remit/tool/schema.hpp>

#include <array>
#include <cmath>

namespace remit {
namespace detail {

inline bool is_integer_within(json const& value, std::int64_t minimum, std::uint64_t maximum) {
  if (!value.is_number()) return false;
  auto const real = value.get<double>();
  // Models write 3.0 for 3; past 2^53, that could be another number than they meant.
  if (value.is_number_float() && (std::trunc(real) != real || std::abs(real) > 0x1p53)) return false;
  if (real < 0) return value.get<std::int64_t>() >= minimum;
  return std::cmp_greater_equal(value.get<std::uint64_t>(), minimum) && value.get<std::uint64_t>() <= maximum;
}

/// Says what the value should have been, or returns an empty string if it fits. Members are not checked.
inline std::string expected_form(json_schema const& schema, json const& value) {
  using kind = json_schema::kind;
  switch (schema.type) {
  case kind::any: return {};
  case kind::boolean: return value.is_boolean() ? "" : "true or false";
  case kind::number: return value.is_number() ? "" : "a number";
  case kind::array: return value.is_array() ? "" : "an array";
  case kind::integer:
    return is_integer_within(value, schema.minimum, schema.maximum)
               ? ""
               : cat("an integer from ", schema.minimum, " to ", schema.maximum);
  case kind::string:
    if (schema.choices.empty()) return value.is_string() ? "" : "a string";
    return value.is_string() && contains(schema.choices, value.get<std::string>())
               ? ""
               : "one of " + join(schema.choices, ", ");
  default: return value.is_object() ? "" : "an object";
  }
}

inline void check_fields(json_schema const& schema, json const& value, std::string const& prefix) {
  auto const names = map_to_vector(schema.members, &json_schema::name);
  for (auto const& given : value.items())
    if (!contains(names, given.key()))
      throw error(cat("there is no field '", prefix, utf8_prefix(given.key(), 80), "'; ",
                      names.empty() ? "give none" : "the fields are " + join(names, ", ")));
  for (auto const& field : schema.members) {
    auto const given = value.find(field.name);
    if (given != value.end())
      field.check(*given, prefix + field.name);
    else if (field.required)
      throw error(cat("the field '", prefix, field.name, "' is missing"));
  }
}

} // namespace detail

REMIT_DECL std::string json_schema::text(reader purpose) const {
  using detail::cat;
  if (!foreign.is_null()) return dump_json(foreign);
  constexpr std::array names{"", "boolean", "integer", "number", "string", "array", "object", "object"};
  std::vector<std::string> parts;
  if (type != kind::any) parts.push_back(cat(R"("type":")", names.at(static_cast<std::size_t>(type)), '"'));
  if (!description.empty()) parts.push_back(R"("description":)" + dump_json(description));
  if (!choices.empty()) parts.push_back(R"("enum":)" + dump_json(choices));
  // The limits of a 32-bit or wider type tell a model nothing, so they are checked but not shown.
  if (minimum > INT32_MIN) parts.push_back(cat(R"("minimum":)", minimum));
  if (maximum < INT32_MAX) parts.push_back(cat(R"("maximum":)", maximum));
  if (type == kind::array) parts.push_back(R"("items":)" + members.at(0).text(purpose));
  if (type == kind::map) parts.push_back(R"("additionalProperties":)" + members.at(0).text(purpose));
  if (type == kind::object) {
    std::vector<std::string> fields;
    std::vector<std::string> needed;
    for (auto const& field : members) {
      fields.push_back(cat(dump_json(field.name), ':', field.text(purpose)));
      if (field.required) needed.push_back(field.name);
    }
    parts.push_back(cat(R"("properties":{)", detail::join(fields, ","), R"(},"required":)", dump_json(needed),
                        R"(,"additionalProperties":false)"));
  }
  if (purpose == reader::coercion) {
    // An empty map says no more than the default does.
    if (type == kind::map && has_default) parts.emplace_back(R"("minProperties":1)");
    for (auto const& rule : coercion_rules.items())
      parts.push_back(cat(dump_json(rule.key()), ':', dump_json(rule.value())));
  }
  return cat('{', detail::join(parts, ","), '}');
}

REMIT_DECL void json_schema::check(json const& value, std::string const& place) const {
  using detail::cat;
  if (value.is_null() && !required) return;
  if (!foreign.is_null()) return detail::check_against(foreign, value, place);
  if (auto const wanted = detail::expected_form(*this, value); !wanted.empty())
    throw error(cat(place.empty() ? "the arguments" : cat("'", place, "'"), " must be ", wanted, ", not ",
                    detail::utf8_prefix(dump_json(value), 80)));
  if (type == kind::object) detail::check_fields(*this, value, place.empty() ? "" : place + '.');
  if (type == kind::array || type == kind::map)
    for (auto const& element : value.items())
      members.at(0).check(element.value(), cat(place, '[', detail::utf8_prefix(element.key(), 80), ']'));
}

REMIT_DECL json_schema& json_schema::operator[](std::string_view field) {
  auto const found = std::ranges::find(members, field, &json_schema::name);
  if (found == members.end()) throw error(detail::cat("the schema has no field '", field, "'"));
  return *found;
}

} // namespace remit
