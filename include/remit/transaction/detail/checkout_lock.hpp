#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/transaction/detail/file_moves.hpp>

namespace remit::detail {

/// Opens the top of a checkout, with `LOCK_EX` to publish there, or `LOCK_SH` to keep publishers out. Locking
/// the folder itself leaves no lock file to go stale, and also keeps apart runs whose state folders differ.
/// `on_wait` is called once if the lock is not free.
inline descriptor lock_checkout(std::filesystem::path const& root, int kind, cancellation const& cancel,
                                std::function<void()> on_wait = {}) {
  auto const lock = [&](descriptor const& file, int how) {
    while (!try_flock(file, how, root.native())) {
      if (auto const tell = std::exchange(on_wait, nullptr)) tell();
      cancel.sleep_for(std::chrono::milliseconds(2));
    }
  };
  auto top = open_top(root);
  // Each waiter holds this turnstile, so that overlapping commands cannot starve a publisher.
  auto const turnstile = open_at(top.get(), ".git");
  if (turnstile) lock(turnstile, LOCK_EX);
  lock(top, kind);
  return top;
}

} // namespace remit::detail
