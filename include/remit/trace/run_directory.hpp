#pragma once

#include <remit/agent/history.hpp>
#include <remit/core/config.hpp>
#include <remit/core/event_log.hpp>

#include <filesystem>

namespace remit {

/// Returns a new path under the XDG state directory for a run in the repository whose top is `root`. Nothing
/// is created. Throws `error` if there is no state directory, or it lies inside the repository.
REMIT_DECL std::filesystem::path new_run_path(std::filesystem::path const& root);

/// Returns a listener that records one run in `folder`, for its user alone to read: `events.jsonl`, and for
/// each child `subagents/ID/` with `transcript.jsonl`, `report.md` and any `changes.patch`. The folder is
/// made at the first event. Throws `error` if it exists and is not empty.
REMIT_DECL event_listener record_in(std::filesystem::path const& folder);

/// Returns the run directory that was last started for the repository whose top is `root`. Throws `error` if
/// none was.
REMIT_DECL std::filesystem::path latest_run(std::filesystem::path const& root);

/// Returns the path of a run's log, for `read_events`. Throws `error` if `folder` is not a run directory.
REMIT_DECL std::filesystem::path log_in(std::filesystem::path const& folder);

/// Reads a run's history. Throws `error` if `folder` is not a run directory.
REMIT_DECL run_history read_run(std::filesystem::path const& folder);

/// Holds a recorded run for `team::resume`, and the listener that goes on recording it.
struct reopened_run {
  run_history history;
  event_listener recorder;
};

/// Opens a run to resume it. Throws `error` if `folder` is not a run directory, or its run is still going.
REMIT_DECL reopened_run reopen_run(std::filesystem::path const& folder);

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/trace/impl/run_directory.ipp>
#endif
