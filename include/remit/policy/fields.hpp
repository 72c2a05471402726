#pragma once

#include <remit/policy/type_list.hpp>

#include <boost/hana/accessors.hpp>
#include <boost/hana/concept/struct.hpp>
#include <boost/hana/second.hpp>
#include <boost/hana/unpack.hpp>

#include <optional>
#include <type_traits>

namespace remit {

/// Matches a struct whose fields Hana knows, by `BOOST_HANA_DEFINE_STRUCT` or `BOOST_HANA_ADAPT_STRUCT`.
template <class T>
concept reflected = boost::hana::Struct<T>::value;

namespace detail {

template <class Object>
struct to_field_types {
  template <class... Fields>
  auto operator()(Fields... fields) const {
    return type_list<
        std::remove_cvref_t<decltype(boost::hana::second(fields)(std::declval<Object&>()))>...>{};
  }
};

/// Lists the types of a struct's fields, in order.
template <reflected T>
using field_types = decltype(boost::hana::unpack(boost::hana::accessors<T>(), to_field_types<T>{}));

} // namespace detail

/// Tells whether `T` is made only of booleans, numbers, enums, optionals and structs of those, and so cannot
/// carry text. A list does not qualify, because its elements could spell text.
template <class T>
inline constexpr bool has_no_free_text = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
inline constexpr bool has_no_free_text<std::optional<T>> = has_no_free_text<T>;

template <class... Fields>
inline constexpr bool has_no_free_text<type_list<Fields...>> = (has_no_free_text<Fields> && ...);

template <reflected T>
inline constexpr bool has_no_free_text<T> = has_no_free_text<detail::field_types<T>>;

} // namespace remit
