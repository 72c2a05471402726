#pragma once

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

class run_recorder {
public:
  explicit run_recorder(std::filesystem::path top) : top_(std::move(top)) {}

  /// Takes over a log, and hands each of its events to `listener`.
  void reopen(event_listener const& listener) {
    open_log(0);
    auto const path = top_ / "events.jsonl";
    auto const size = read_events(path, [&](event const& happened) {
      listener(happened);
      if (has_files(happened)) folder_of(happened.agent, false);
    });
    // The last line may be torn, or lack only its newline.
    std::filesystem::resize_file(path, size);
    std::ifstream file(path, std::ios::binary);
    if (size > 0 && file.seekg(-1, std::ios::end).get() != '\n') write_all(log_.get(), "\n", "events.jsonl");
  }

  void record(event const& happened) {
    auto const& data = happened.data;
    if (!log_) {
      make_private_folder(top_);
      if (::chmod(top_.c_str(), 0700) != 0) throw_errno("cannot make ", top_.string(), " private");
      open_log(O_EXCL);
    }
    if (data.contains("repository")) mark_latest(unquote_path(data["repository"].get<std::string>()));
    auto const line = to_json_line(happened) + '\n';
    write_all(log_.get(), line, "events.jsonl");

    if (!has_files(happened)) return;
    auto const& folder = folder_of(happened.agent, true);
    if (happened.type.ends_with("_finished")) {
      write_to(folder / "report.md", report_text(data.at("summary"), data.at("data")), O_TRUNC);
      keep_patch(folder, data.at("patch").get_ref<std::string const&>());
    } else if (folder != top_) {
      write_to(folder / "transcript.jsonl", line);
    }
    if (happened.type == "run_finished") log_ = {};
  }

private:
  static bool has_files(event const& happened) {
    return contains(std::array{"message", "compacted", "agent_finished", "run_finished"}, happened.type);
  }

  /// The lock lasts as long as the run does, however that ends.
  void open_log(int flags) {
    log_ = open_private(top_ / "events.jsonl", flags);
    if (!try_flock(log_, LOCK_EX, top_.native()))
      throw error("the run in " + top_.string() + " is still going");
  }

  /// An earlier patch that differs is kept beside it: it may have work that this one lacks.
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

  void mark_latest(std::filesystem::path const& root) const {
    auto const state = state_folder(root);
    auto const link = state / cat("latest-", random_name());
    std::error_code optional;
    if (state.empty() || relative_inside(root, state)) return;
    try {
      make_private_folder(state);
    } catch (error const&) {
      return; // The run can still be named by its folder.
    }
    std::filesystem::create_directory_symlink(top_, link, optional);
    std::filesystem::rename(link, state / "latest", optional);
  }

  /// Files are not held open, since there may be more children than descriptors.
  static void write_to(std::filesystem::path const& path, std::string_view bytes, int flags = 0) {
    write_all(open_private(path, flags).get(), bytes, path.native());
  }

  /// `is_new` is false for an event of an earlier process, whose files are there already.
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
  std::map<std::string, std::filesystem::path> folders_; ///< By run id.
  std::map<std::filesystem::path, std::size_t> uses_;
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
