#pragma once

#include <memory>
#include <utility>

namespace remit::detail {

/// Replaces `std::make_shared` for objects that are seldom made. `std::make_shared` saves an allocation, but
/// costs a header-only build eighty functions for each type.
template <class T, class... Arguments>
std::shared_ptr<T> share(Arguments&&... arguments) {
  return std::shared_ptr<T>(new T(std::forward<Arguments>(arguments)...)); // NOLINT(modernize-make-shared)
}

} // namespace remit::detail
