#pragma once

#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/type.hpp>

#include <cstddef>

namespace remit {

template <class... Types>
struct type_list {
  static constexpr std::size_t size = sizeof...(Types);

  template <class... More>
  constexpr type_list<Types..., More...> operator+(type_list<More...> /*unused*/) const {
    return {};
  }
};

namespace detail {

template <std::size_t Index, class... Types>
auto pick(type_list<Types...> /*unused*/) {
  return boost::hana::at_c<Index>(boost::hana::basic_tuple<boost::hana::basic_type<Types>...>{});
}

/// Names the type at `Index` of a `type_list`, or `void` for the index just past its end.
template <std::size_t Index, class List>
using type_at = typename decltype(detail::pick<Index>(List{} + type_list<void>{}))::type;

} // namespace detail
} // namespace remit
