#pragma once

#include <remit/core/config.hpp>
#include <remit/core/json.hpp>

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace remit {

/// Describes the shape of a JSON value: what a model is told, and what its arguments are checked against.
struct json_schema {
  enum class kind { any, boolean, integer, number, string, array, map, object };

  kind type = kind::any;
  std::string name{}; ///< The name of a field.
  std::string description{};
  bool required = true;               ///< If false, the field may be left out or be null.
  std::vector<std::string> choices{}; ///< The strings that are allowed; all, if it is empty.
  std::int64_t minimum = std::numeric_limits<std::int64_t>::min();   ///< The least integer.
  std::uint64_t maximum = std::numeric_limits<std::uint64_t>::max(); ///< The greatest integer.
  std::vector<json_schema> members{}; ///< An object's fields, or the one element of an array or a map.
  json foreign{}; ///< If set, a JSON Schema that stands for all of the above but `name` and `required`.
  bool has_default = false; ///< The field is not required, though its C++ type is not optional.
  json coercion_rules{};    ///< Further keywords of JSON Schema, which are neither shown nor checked.

  enum class reader { model, coercion };

  /// Returns this as JSON Schema, with fields in their declared order.
  [[nodiscard]] REMIT_DECL std::string text(reader purpose = reader::model) const;

  /// Throws `error` if `value` does not fit, naming the place and what belongs there. An unknown field does
  /// not fit: ignoring a misspelt one would quietly do something else than was meant.
  REMIT_DECL void check(json const& value, std::string const& place = {}) const;

  /// Returns the field of that name, which must exist.
  [[nodiscard]] REMIT_DECL json_schema& operator[](std::string_view field);

  /// Returns the schema of an array's or a map's elements.
  [[nodiscard]] json_schema& element() { return members.at(0); }

  /// Removes the field of that name from an object.
  void erase(std::string_view field) {
    std::erase_if(members, [&](json_schema const& each) { return each.name == field; });
  }
};

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/tool/impl/schema.ipp>
#endif
