#pragma once

#include <remit/core/capacity.hpp>
#include <remit/workspace/change.hpp>

namespace remit::detail {

/// Takes `bytes` and charges them to `budget` for as long as they live. If there is no room, returns null
/// and leaves them alone. Nothing is evicted to make room: searches read files in order, so the entry that
/// was used least recently is the one that is needed next.
inline shared_bytes charge(std::shared_ptr<quota> const& budget, std::string& bytes) {
  struct charged {
    std::shared_ptr<quota> budget;
    quota::loan loan;
    std::string bytes;
  };
  auto loan = budget->try_borrow(bytes.size());
  if (!loan) return nullptr;
  auto const kept = std::make_shared<charged>(charged{budget, std::move(loan), std::move(bytes)});
  return {kept, &kept->bytes};
}

/// Where file contents are kept.
struct content_memory {
  std::shared_ptr<quota> cache; ///< For bytes that can be read again.
  std::shared_ptr<quota> pins;  ///< For bytes that only the disk has, and may lose.
};

} // namespace remit::detail
