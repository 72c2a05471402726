#pragma once

#include <remit/core/posix.hpp>
#include <remit/core/random.hpp>
#include <remit/trace/run_directory.hpp>
#include <remit/transaction/impl/journal.ipp>
#include <remit/workspace/diff.hpp>
#include <remit/workspace/repository.hpp>

#include <fstream>
#include <map>
#include <sstream>

#include <fcntl.h>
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

  void record(event const& happened) {
    if (!log_) {
      make_private_folder(top_);
      if (::chmod(top_.c_str(), 0700) != 0) throw_errno("cannot make ", top_.string(), " private");
      log_ = open_private(top_ / "events.jsonl", O_EXCL);
      if (happened.data.contains("repository"))
        mark_latest(unquote_path(happened.data["repository"].get<std::string>()));
    }
    auto const line = to_json_line(happened) + '\n';
    write_all(log_.get(), line, "events.jsonl");

    bool const is_child = !happened.agent.parent_run_id.empty();
    if (is_child && happened.type == "message") append(happened.agent, "transcript.jsonl", line);
    if (happened.type != "agent_finished" && happened.type != "run_finished") return;
    auto const text = [&](char const* field) -> auto const& {
      return happened.data.at(field).get_ref<std::string const&>();
    };
    append(happened.agent, "report.md", text("report"));
    if (!text("patch").empty()) append(happened.agent, "changes.patch", text("patch"));
  }

private:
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
  void append(agent_identity const& agent, char const* name, std::string_view bytes) {
    auto const path = folder_of(agent) / name;
    write_all(open_private(path).get(), bytes, path.native());
  }

  std::filesystem::path const& folder_of(agent_identity const& agent) {
    if (agent.parent_run_id.empty()) return top_;
    auto& folder = folders_[agent.run_id];
    if (!folder.empty()) return folder;

    auto const parent = folders_.find(agent.parent_run_id);
    folder = (parent == folders_.end() ? top_ : parent->second) / "subagents" / name_of(agent.id);
    // An id names its latest child. No id has a `~`, so the earlier ones' names are free.
    if (auto const earlier = uses_[folder]++; earlier > 0)
      std::filesystem::rename(folder, cat(folder.native(), '~', earlier));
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

REMIT_DECL recorded_run open_run(std::filesystem::path const& folder) {
  std::string first;
  std::getline(std::ifstream(folder / "events.jsonl"), first);
  auto const started = json::parse(first, nullptr, false);
  if (!started.contains("/data/repository"_json_pointer))
    throw error(folder.string() + " is not a run directory");
  recorded_run run{started.at("run_id"),
                   unquote_path(started.at("data").at("repository").get<std::string>())};
  if (!std::filesystem::exists(folder / "changes.draft")) return run;

  run.draft = detail::load_entry(folder / "changes.draft").changes;
  std::ostringstream patch;
  patch << std::ifstream(folder / "changes.patch", std::ios::binary).rdbuf();
  run.patch_is_edited = patch.view() != to_patch(run.draft);
  return run;
}

REMIT_DECL void keep_draft(std::filesystem::path const& folder, std::vector<file_change> const& draft) {
  if (!draft.empty())
    detail::store_entry({.changes = draft}, std::filesystem::absolute(folder) / "changes.draft");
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
