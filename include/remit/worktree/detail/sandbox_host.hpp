#pragma once

#include <remit/process/toolchains.hpp>
#include <remit/worktree/worktree.hpp>

#include <map>
#include <mutex>

namespace remit::detail {

/// Holds what all the worktrees of one run share: their settings, and what they have found out about this
/// machine. Thread-safe.
class sandbox_host {
public:
  using failure_map = std::map<sandbox_kind, std::string>;

  sandbox_host(std::shared_ptr<repository> source, std::filesystem::path state_folder,
               sandbox_settings chosen)
      : files(std::move(source)), state(std::move(state_folder)), settings(std::move(chosen)) {}

  /// Returns the sandboxes that are known not to work here, each with the reason.
  [[nodiscard]] failure_map failures() const {
    std::scoped_lock const lock(mutex_);
    return failures_;
  }

  void note_failures(failure_map more) {
    std::scoped_lock const lock(mutex_);
    failures_.merge(more);
  }

  [[nodiscard]] std::shared_ptr<toolchain_plan const> toolchains(unlisted_files const& unlisted) {
    std::scoped_lock const lock(mutex_);
    if (toolchains_) return toolchains_;
    std::vector closed{state.parent_path()};
    for (auto const& path : files->settings().closed) closed.push_back(files->root() / path);
    return toolchains_ = find_toolchains(settings, files->root(), unlisted.links, closed);
  }

  /// Tells whether the whole checkout, with its ignored files and git's, can be copied in a moment.
  [[nodiscard]] bool is_cheap_to_copy() const {
    std::size_t entries = 0;
    std::uintmax_t bytes = 0;
    std::error_code failure;
    for (std::filesystem::recursive_directory_iterator each(files->root(), failure), end;
         !failure && each != end; each.increment(failure)) {
      if (!each->is_symlink(failure) && each->is_regular_file(failure)) bytes += each->file_size(failure);
      if (++entries > 5000 || bytes > 64 * mebibyte) return false;
    }
    return !failure;
  }

  std::shared_ptr<repository> const files;
  std::filesystem::path const state;
  sandbox_settings const settings;

private:
  mutable std::mutex mutex_;
  failure_map failures_;
  std::shared_ptr<toolchain_plan const> toolchains_;
};

} // namespace remit::detail
