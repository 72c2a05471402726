#pragma once

#include <remit/core/config.hpp>

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

namespace remit {

struct stored_run {
  std::filesystem::path folder{};
  std::chrono::system_clock::time_point last_active{};
  std::string status{};
  std::string instruction{};
  std::string kept_because{}; ///< The reason why it is never pruned, if there is one.
};

/// Lists the runs that `new_run_path` placed for the repository whose top is `root`, the oldest first.
REMIT_DECL std::vector<stored_run> list_runs(std::filesystem::path const& root);

/// Deletes the runs that were last active before `time`, with what `undo` would need of them, and returns
/// them. It keeps a run that is going, has a draft that was never published or a publication to recover, or
/// is unreadable.
REMIT_DECL std::vector<stored_run> prune_runs(std::filesystem::path const& root,
                                              std::chrono::system_clock::time_point time);

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/trace/impl/runs.ipp>
#endif
