#pragma once

#include <remit/core/environment.hpp>
#include <remit/core/posix.hpp>
#include <remit/core/random.hpp>
#include <remit/trace/run_directory.hpp>
#include <remit/workspace/repository.hpp>

#include <map>

#include <fcntl.h>
#include <sys/stat.h>

namespace remit {
namespace detail {

/// Makes the folder, and any above it that are missing, for this user alone.
inline void make_private_folder(std::filesystem::path const& folder) {
  if (::mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST) return;
  std::filesystem::path made;
  for (auto const& name : folder)
    if (made /= name; ::mkdir(made.c_str(), 0700) != 0 && errno != EEXIST)
      throw_errno("cannot make ", folder.string());
}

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

/// FNV-1a, which unlike `std::hash` gives the same name in every build.
inline std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (char const c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return hash;
}

} // namespace detail

REMIT_DECL std::filesystem::path new_run_path(std::filesystem::path const& root) {
  std::filesystem::path state = environment_variable("XDG_STATE_HOME");
  if (!state.is_absolute()) state = std::filesystem::path(environment_variable("HOME")) / ".local/state";
  if (!state.is_absolute())
    throw error("neither XDG_STATE_HOME nor HOME is set, so runs have no place; name a run directory");
  auto const runs =
      state / "remit" /
      detail::cat(utf8_prefix(root.filename().native(), 40), '-', detail::stable_hash(root.native()));
  if (detail::relative_inside(root, std::filesystem::weakly_canonical(runs)))
    throw error(state.string() +
                " is inside the repository; set XDG_STATE_HOME elsewhere, or name a run directory");
  return runs / detail::cat(detail::format_time(std::chrono::system_clock::now(), "%Y%m%dT%H%M%SZ-"),
                            detail::random_name());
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
