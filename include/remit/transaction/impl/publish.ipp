#pragma once

#include <remit/transaction/impl/publication.ipp>
#include <remit/transaction/publish.hpp>

#include <sys/file.h>

namespace remit::detail {

REMIT_DECL void check_unchanged(std::filesystem::path const& root, std::span<file_change const> changes) {
  auto const top = open_top(root);
  for (auto const& change : changes)
    if (!has_content(open_folder_of(top, change.path), std::string(name_of(change.path)), change.before))
      throw_conflict(change.path);
}

REMIT_DECL void publish(std::filesystem::path const& root, std::span<file_change const> changes,
                        cancellation const& cancel) {
  // Locking the folder itself keeps two publications apart, and leaves no lock file to go stale.
  auto const top = open_top(root);
  while (::flock(top.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    cancel.sleep_for(std::chrono::milliseconds(2));
  check_unchanged(root, changes);
  publication(top, changes).run();
}

} // namespace remit::detail
