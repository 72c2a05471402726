#pragma once

#include <remit/agent/events.hpp>
#include <remit/core/detail/posix.hpp>
#include <remit/core/detail/random.hpp>
#include <remit/trace/run_directory.hpp>
#include <remit/transaction/state_folder.hpp>
#include <remit/workspace/detail/files/disk.hpp>
#include <remit/workspace/repository.hpp>

#include <fstream>
#include <map>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace remit {
namespace detail {

inline descriptor open_private(std::filesystem::path const& path, int flags = 0) {
  descriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | flags, 0600));
  if (!file) throw_errno("cannot write ", path.string());
  return file;
}

/// Writes a run's events to its log, and each agent's transcript, report and patch to its folder.
class run_recorder {
public:
  explicit run_recorder(std::filesystem::path top) : top_(std::move(top)) {}

  /// Takes over a log, and hands each of its events to `listener`.
  void reopen(event_listener const& listener) {
    open_log(0);
    auto const path = top_ / "events.jsonl";
    auto const size = read_events(path, [&](event const& happened) {
      listener(happened);
      if (contains(types_with_files, happened.type)) folder_of(happened.agent, false);
    });
    // The last line may be torn, or lack only its newline.
    std::filesystem::resize_file(path, size);
    std::ifstream file(path, std::ios::binary);
    if (size > 0 && file.seekg(-1, std::ios::end).get() != '\n') write_all(log_.get(), "\n", "events.jsonl");
  }

  void record(event const& happened) {
    if (!log_) {
      make_private_folder(top_);
      if (::chmod(top_.c_str(), 0700) != 0) throw_errno("cannot make ", top_.string(), " private");
      open_log(O_EXCL);
    }
    auto const line = to_json_line(happened) + '\n';
    write_all(log_.get(), line, "events.jsonl");
    // This runs for every event, so only the type is decoded here. The few handlers that need data decode it.
    std::visit([&](auto const& type) { on(type, happened, line); }, decode_event({.type = happened.type}));
  }

private:
  static constexpr std::array types_with_files{events::message_added::type, events::compacted::type,
                                               events::agent_finished::type, events::run_finished::type};

  static void on(events::notice const& /*type*/, event const& /*happened*/, std::string_view /*line*/) {}
  static void on(one_of<events::dispatch_started, events::agent_started, events::merge_started,
                        events::transaction_proposed, events::approval_requested, events::approval_answered,
                        events::paths_hidden, events::transaction_committed, events::transaction_abandoned,
                        events::draft_changed, events::denied> auto const& /*type*/,
                 event const& /*happened*/, std::string_view /*line*/) {}

  template <one_of<events::run_started, events::run_resumed> Opening>
  void on(Opening const& /*type*/, event const& happened, std::string_view /*line*/) {
    if (auto const root = std::get<Opening>(decode_event(happened)).repository)
      mark_latest(unquote_path(*root));
  }

  template <one_of<events::message_added, events::compacted> Entry>
  void on(Entry const& /*type*/, event const& happened, std::string_view line) {
    if (auto const& folder = folder_of(happened.agent, true); folder != top_)
      write_to(folder / "transcript.jsonl", line);
  }

  template <one_of<events::agent_finished, events::run_finished> Ending>
  void on(Ending const& /*type*/, event const& happened, std::string_view /*line*/) {
    auto const ending = std::get<Ending>(decode_event(happened));
    auto const& folder = folder_of(happened.agent, true);
    write_to(folder / "report.md", report_text(ending.summary, ending.data), O_TRUNC);
    keep_patch(folder, ending.patch);
    if constexpr (std::same_as<Ending, events::run_finished>) log_ = {};
  }

  /// Opens and locks the log. The lock lasts as long as the run does, however that ends.
  void open_log(int flags) {
    log_ = open_private(top_ / "events.jsonl", flags);
    if (!try_flock(log_, LOCK_EX, top_.native()))
      throw error("the run in " + top_.string() + " is still going");
  }

  /// Writes `changes.patch`. An earlier patch that differs is kept beside it, since it may have other work.
  static void keep_patch(std::filesystem::path const& folder, std::string const& patch) {
    auto const path = folder / "changes.patch";
    if (auto const old = open_at(AT_FDCWD, path)) {
      if (read_up_to(old.get(), patch.size() + 1, path.native()) == patch) return;
      std::size_t number = 1;
      while (std::filesystem::exists(folder / cat("changes~", number, ".patch"))) ++number;
      std::filesystem::rename(path, folder / cat("changes~", number, ".patch"));
    }
    if (!patch.empty()) write_to(path, patch);
  }

  /// Points the repository's `latest` link at this run, if there is a place for the link.
  void mark_latest(std::filesystem::path const& root) const {
    auto const state = state_folder(root);
    auto const link = state / cat("latest-", random_name());
    std::error_code ignored;
    if (state.empty() || relative_inside(root, state)) return;
    try {
      make_private_folder(state);
    } catch (error const&) {
      return; // The run can still be named by its folder.
    }
    std::filesystem::create_directory_symlink(top_, link, ignored);
    std::filesystem::rename(link, state / "latest", ignored);
  }

  /// Files are not held open, since there may be more children than descriptors.
  static void write_to(std::filesystem::path const& path, std::string_view bytes, int flags = 0) {
    write_all(open_private(path, flags).get(), bytes, path.native());
  }

  /// Returns the agent's folder, and makes it if need be. `is_new` is false for an event of an earlier
  /// process, whose files are there already.
  std::filesystem::path const& folder_of(agent_identity const& agent, bool is_new) {
    if (agent.parent_run_id.empty()) return top_;
    auto& folder = folders_[agent.run_id];
    if (!folder.empty()) return folder;

    auto const parent = folders_.find(agent.parent_run_id);
    folder = (parent == folders_.end() ? top_ : parent->second) / "subagents" / name_of(agent.id);
    if (!is_safe_id(name_of(agent.id))) throw error("an agent's id is not a plain name");
    // An id names its latest child. No id has a `~`, so the earlier ones' names are free.
    if (auto const earlier = uses_[folder]++; earlier > 0) {
      auto const aside = cat(folder.native(), '~', earlier);
      if (is_new) std::filesystem::rename(folder, aside);
      for (auto& [run_id, other] : folders_)
        if (run_id != agent.run_id && is_under(other.native(), folder.native()))
          other = aside + other.native().substr(folder.native().size());
    }
    make_private_folder(folder);
    return folder;
  }

  std::filesystem::path top_;
  descriptor log_;
  std::map<std::string, std::filesystem::path> folders_; ///< The children's folders, by run id.
  std::map<std::filesystem::path, std::size_t> uses_;    ///< How many children have had each folder.
};

} // namespace detail

REMIT_DECL std::filesystem::path new_run_path(std::filesystem::path const& root) {
  auto const state = state_folder(root);
  if (state.empty())
    throw error("neither XDG_STATE_HOME nor HOME is set, so runs have no place; name a run directory");
  if (detail::relative_inside(root, std::filesystem::weakly_canonical(state)))
    throw error(state.string() +
                " is inside the repository; set XDG_STATE_HOME elsewhere, or name a run directory");
  return state / "runs" /
         detail::cat(detail::format_time(std::chrono::system_clock::now(), "%Y%m%dT%H%M%SZ-"),
                     detail::random_name());
}

REMIT_DECL std::filesystem::path latest_run(std::filesystem::path const& root) {
  std::error_code missing;
  auto folder = std::filesystem::read_symlink(state_folder(root) / "latest", missing);
  if (missing) throw error(detail::cat("no run is recorded for ", root.string(), "; name a run directory"));
  return folder;
}

REMIT_DECL std::filesystem::path log_in(std::filesystem::path const& folder) {
  std::error_code unknown;
  auto log = std::filesystem::absolute(folder) / "events.jsonl";
  if (!std::filesystem::is_regular_file(log, unknown) || std::filesystem::is_empty(log, unknown))
    throw error(folder.string() + " is not a run directory");
  return log;
}

REMIT_DECL run_history read_run(std::filesystem::path const& folder) {
  run_history history;
  read_events(log_in(folder), [&](event const& happened) { history.add(happened); });
  return history;
}

REMIT_DECL reopened_run reopen_run(std::filesystem::path const& folder) {
  auto const recorder = std::make_shared<detail::run_recorder>(log_in(folder).parent_path());
  reopened_run run{{}, [recorder](event const& happened) { recorder->record(happened); }};
  recorder->reopen([&](event const& happened) { run.history.add(happened); });
  return run;
}

REMIT_DECL event_listener record_in(std::filesystem::path const& folder) {
  std::error_code unknown;
  if (std::filesystem::exists(folder, unknown) &&
      !(std::filesystem::is_directory(folder, unknown) && std::filesystem::is_empty(folder, unknown)))
    throw error(folder.string() + " exists and is not an empty folder; a run needs one of its own");
  return [recorder = std::make_shared<detail::run_recorder>(std::filesystem::absolute(folder))](
             event const& happened) { recorder->record(happened); };
}

} // namespace remit
