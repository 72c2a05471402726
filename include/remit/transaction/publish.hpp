#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/config.hpp>
#include <remit/workspace/change.hpp>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace remit {

/// Names a checkout, and the `state_folder` that has its journal.
struct checkout_place {
  std::filesystem::path root;
  std::filesystem::path state;
};

/// Reverses all that the run published, as one publication, and returns the files. If that would lose a later
/// edit, it changes nothing and throws `conflict_error`, which names those files. Calling it is the approval.
/// `on_wait` is called if it must first wait for a command, a check or another publication in that checkout.
REMIT_DECL std::vector<std::string> undo(checkout_place const& where, std::string const& run_id,
                                         std::function<void()> const& on_wait = {});

namespace detail {

/// Throws `conflict_error` unless every file under `root` is still what its change started from.
REMIT_DECL void check_unchanged(std::filesystem::path const& root, std::span<file_change const> changes);

/// Makes all of the changes or, by throwing, none. It follows no link, and overwrites nothing that differs
/// from a change's `before`. This, `undo` and `recover` are the only ways in which remit writes to a
/// checkout.
REMIT_DECL void publish(checkout_place const& where, std::string const& run_id, std::size_t call,
                        std::span<file_change const> changes, cancellation const& cancel,
                        std::function<void()> const& on_wait = {});

/// Holds what the journal records of a run. It is ahead of the run's events if the run was killed while
/// publishing.
struct published_state {
  std::map<std::string, file_content> files{};     ///< The files as the run left them.
  std::map<std::string, file_content> originals{}; ///< The same files as the run found them.
  std::size_t last_call = 0;
  std::vector<std::string> last_files{};

  [[nodiscard]] bool has(file_change const& edit) const {
    auto const found = files.find(edit.path);
    return found != files.end() && found->second == edit.after;
  }
};

REMIT_DECL published_state published_by(checkout_place const& where, std::string const& run_id);

struct recovery {
  std::string run_id;
  std::vector<std::string> files;
  bool finished; ///< If false, the publication was rolled back.
};

/// Finishes or rolls back the publication that a crash interrupted, if there is one.
REMIT_DECL std::optional<recovery> recover(checkout_place const& where, cancellation const& cancel);

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/transaction/impl/publish.ipp>
#endif
