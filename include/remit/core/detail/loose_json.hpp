#pragma once

#include <remit/core/json.hpp>

#include <algorithm>
#include <cstdint>

/// Reads JSON that another program wrote, which may leave out, or send as null, whatever it likes.
namespace remit::detail {

/// Returns the field at a path of names, or null if there is none.
template <class... Deeper>
json const& field_of(json const& object, char const* name, Deeper... deeper) {
  static json const none;
  auto const found = object.find(name);
  if (found == object.end()) return none;
  if constexpr (sizeof...(Deeper) == 0)
    return *found;
  else
    return detail::field_of(*found, deeper...);
}

template <class... Names>
std::string_view text_in(json const& value, Names... names) {
  if constexpr (sizeof...(Names) == 0)
    return value.is_string() ? std::string_view(value.get_ref<std::string const&>()) : "";
  else
    return detail::text_in(detail::field_of(value, names...));
}

/// Returns the unsigned field at a path of names, or 0. The value is capped, so that no sum of counts can
/// wrap.
std::uint64_t count_in(json const& object, auto... names) {
  auto const& value = detail::field_of(object, names...);
  return value.is_number_unsigned() ? std::min(value.template get<std::uint64_t>(), std::uint64_t{1} << 40U)
                                    : 0;
}

} // namespace remit::detail
