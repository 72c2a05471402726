#pragma once

#include <remit/core/config.hpp>
#include <remit/core/event.hpp>
#include <remit/workspace/change.hpp>

#include <filesystem>

namespace remit {

/// A new path under the XDG state directory for a run in the repository whose top is `root`. Nothing is
/// created. Throws `error` if there is no state directory, or it lies inside the repository.
REMIT_DECL std::filesystem::path new_run_path(std::filesystem::path const& root);

/// A listener that records one run in `folder`, for its user alone to read: `events.jsonl`, and for each
/// child `subagents/ID/` with `transcript.jsonl`, `report.md` and any `changes.patch`. The folder is made at
/// the first event. Throws `error` if it exists and is not empty.
REMIT_DECL event_listener record_in(std::filesystem::path const& folder);

/// Keeps a result's `draft` in its run directory, with the bytes that it started from, for a later merge.
REMIT_DECL void keep_draft(std::filesystem::path const& folder, std::vector<file_change> const& draft);

/// The run directory that was last started for the repository whose top is `root`. Throws `error` if none
/// was.
REMIT_DECL std::filesystem::path latest_run(std::filesystem::path const& root);

struct recorded_run {
  std::string run_id{};
  std::filesystem::path repository{};
  std::vector<file_change> draft{}; ///< From `keep_draft`.
  bool patch_is_edited = false;     ///< `changes.patch` no longer shows that draft.
};

/// Throws `error` if `folder` is not a run directory.
REMIT_DECL recorded_run open_run(std::filesystem::path const& folder);

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/trace/impl/run_directory.ipp>
#endif
