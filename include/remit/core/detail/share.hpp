#pragma once

#include <memory>
#include <utility>

namespace remit::detail {

/// `std::make_shared` for what is made seldom. That saves an allocation, and costs a header-only build eighty
/// functions for each type.
template <class T, class... Arguments>
std::shared_ptr<T> share(Arguments&&... arguments) {
  return std::shared_ptr<T>(new T(std::forward<Arguments>(arguments)...)); // NOLINT(modernize-make-shared)
}

} // namespace remit::detail
