#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/enum_names.hpp>
#include <remit/core/json.hpp>
#include <remit/policy/because.hpp>
#include <remit/policy/fields.hpp>
#include <remit/policy/role.hpp>
#include <remit/tool/schema.hpp>

#include <boost/hana/accessors.hpp>
#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/define_struct.hpp>

#include <array>
#include <concepts>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

/// Converts C++ types to and from JSON. A type gives its own schema, parser and printer.
namespace remit {

/// Describes a field to a model. A struct lists its notes in `static constexpr std::array descriptions`.
struct field_note {
  std::string_view name;
  std::string_view description;
  bool has_default = false; ///< The field may be left out, though it is not optional.
};

namespace detail {

/// Each specialisation has `schema()`, `write(value)`, and `read(json, value)` for JSON that fits the schema.
template <class T>
struct codec;

template <class T>
concept has_codec = requires { codec<T>::schema(); };

/// Reads a value that is already known to fit the schema of `T`.
template <class T>
T read_checked(json const& value) {
  T made{};
  codec<T>::read(value, made);
  return made;
}

template <class T, json_schema::kind Kind>
struct plain_codec {
  static json_schema schema() { return {Kind}; }
  static void read(json const& from, T& into) { from.get_to(into); }
  static json write(T const& value) { return value; }
};

template <>
struct codec<json> : plain_codec<json, json_schema::kind::any> {};
template <>
struct codec<bool> : plain_codec<bool, json_schema::kind::boolean> {};
template <>
struct codec<std::string> : plain_codec<std::string, json_schema::kind::string> {};
template <std::floating_point T>
struct codec<T> : plain_codec<T, json_schema::kind::number> {};

template <std::integral T>
struct codec<T> : plain_codec<T, json_schema::kind::integer> {
  static json_schema schema() {
    return {.type = json_schema::kind::integer,
            .minimum = std::numeric_limits<T>::min(),
            .maximum = std::numeric_limits<T>::max()};
  }
};

template <named_enum T>
struct codec<T> {
  static json_schema schema() {
    json_schema shape{json_schema::kind::string};
    for (auto const& each : enum_names(T{})) shape.choices.emplace_back(each.name);
    return shape;
  }
  static void read(json const& from, T& into) {
    for (auto const& each : enum_names(T{}))
      if (into = each.value; from.get_ref<std::string const&>() == each.name) return;
    throw error(cat(dump_json(from), " is not a known name"));
  }
  static json write(T value) { return remit::to_string(value); }
};

template <has_codec T>
struct codec<std::optional<T>> {
  static json_schema schema() {
    auto shape = codec<T>::schema();
    shape.required = false;
    return shape;
  }
  static void read(json const& from, std::optional<T>& into) {
    if (!from.is_null()) codec<T>::read(from, into.emplace());
  }
  static json write(std::optional<T> const& value) { return value ? codec<T>::write(*value) : json(); }
};

template <has_codec T>
struct codec<std::vector<T>> {
  static json_schema schema() { return {.type = json_schema::kind::array, .members = {codec<T>::schema()}}; }
  static void read(json const& from, std::vector<T>& into) {
    into.clear();
    for (auto const& element : from) into.push_back(detail::read_checked<T>(element));
  }
  static json write(std::vector<T> const& values) {
    auto out = json::array();
    for (auto const& value : values) out.push_back(codec<T>::write(value));
    return out;
  }
};

template <has_codec T>
struct codec<std::map<std::string, T>> {
  static json_schema schema() { return {.type = json_schema::kind::map, .members = {codec<T>::schema()}}; }
  static void read(json const& from, std::map<std::string, T>& into) {
    into.clear();
    for (auto const& element : from.items()) codec<T>::read(element.value(), into[element.key()]);
  }
  static json write(std::map<std::string, T> const& values) {
    auto out = json::object();
    for (auto const& [key, value] : values) out[key] = codec<T>::write(value);
    return out;
  }
};

template <class T>
inline constexpr std::span<field_note const> notes_of{};
template <class T>
  requires requires { T::descriptions; }
inline constexpr std::span<field_note const> notes_of<T> = T::descriptions;

template <class... Fields>
consteval bool have_codecs(type_list<Fields...> /*unused*/) {
  return (has_codec<Fields> && ...);
}

/// Reads and writes one field of a struct, given its name and the type of Hana's getter for it.
template <class Name, class Getter>
struct struct_field;

template <char... Letters, class Getter>
struct struct_field<boost::hana::string<Letters...>, Getter> {
  // Not Hana's `c_str`: GCC 12 puts that text in a section which the linker may discard.
  static constexpr std::array<char, sizeof...(Letters)> letters{Letters...};
  static constexpr std::string_view name{letters.data(), letters.size()};

  template <class Object>
  using type_in = std::remove_cvref_t<decltype(Getter{}(std::declval<Object&>()))>;

  template <class Object>
  static void read(json const& from, Object& into) {
    if (auto const given = from.find(name); given != from.end() && !given->is_null())
      codec<type_in<Object>>::read(*given, Getter{}(into));
  }

  template <class Object>
  static void write(Object const& value, json& into) {
    auto written = codec<type_in<Object>>::write(Getter{}(value));
    if (!written.is_null() || std::same_as<type_in<Object>, json>) into[name] = std::move(written);
  }
};

constexpr bool names_every_note(std::span<std::string_view const> names, std::span<field_note const> notes) {
  return std::ranges::all_of(notes,
                             [&](field_note const& note) { return detail::contains(names, note.name); });
}

inline json_schema object_schema(std::initializer_list<std::pair<std::string_view, json_schema>> fields,
                                 std::span<field_note const> notes) {
  json_schema shape{json_schema::kind::object};
  for (auto const& [name, schema] : fields) shape.members.emplace_back(schema).name = name;
  for (auto const& note : notes) {
    auto& described = shape[note.name];
    described.description = note.description;
    described.has_default = described.required && note.has_default;
    described.required = described.required && !note.has_default;
  }
  return shape;
}

/// Reads and writes a Hana struct. Hana's accessors are used only as types, so that none of Hana's own code
/// is compiled for each struct.
template <class T, class Accessors = decltype(boost::hana::accessors<T>())>
struct struct_codec;

template <class T, class... Names, class... Getters>
struct struct_codec<T, boost::hana::tuple<boost::hana::pair<Names, Getters>...>> {
  static consteval bool notes_name_fields() {
    std::array<std::string_view, sizeof...(Names)> const names{struct_field<Names, Getters>::name...};
    return names_every_note(names, notes_of<T>);
  }

  static json_schema schema() {
    return object_schema({{struct_field<Names, Getters>::name,
                           codec<typename struct_field<Names, Getters>::template type_in<T>>::schema()}...},
                         notes_of<T>);
  }
  static void read([[maybe_unused]] json const& from, [[maybe_unused]] T& into) {
    (struct_field<Names, Getters>::read(from, into), ...);
  }
  static json write([[maybe_unused]] T const& value) {
    auto out = json::object();
    (struct_field<Names, Getters>::write(value, out), ...);
    return out;
  }
};

template <reflected T>
  requires(detail::have_codecs(field_types<T>{}) && struct_codec<T>::notes_name_fields())
struct codec<T> : struct_codec<T> {};

} // namespace detail

template <class T>
concept json_codable =
    detail::has_codec<T> ||
    because<"the type has no JSON form: see docs/tools.md, and describe only fields that exist">();

template <class Role>
concept has_report_form =
    std::same_as<typename Role::report, free_report> || detail::has_codec<typename Role::report> ||
    because<"the role's report has no JSON form: make it a Hana struct">();

template <json_codable T>
json_schema schema_of() {
  return detail::codec<T>::schema();
}

/// Reads a `T`. Throws `error`, naming the place, if `value` does not fit the schema of `T`.
template <json_codable T>
T decode(json const& value) {
  schema_of<T>().check(value);
  return detail::read_checked<T>(value);
}

template <json_codable T>
json encode(T const& value) {
  return detail::codec<T>::write(value);
}

} // namespace remit
