#pragma once

#include <remit/transaction/checks.hpp>
#include <remit/workspace/detail/files/disk.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <deque>
#include <mutex>

namespace remit::detail {

/// Identifies the files that a check runs on: the source files, and the checkout's ignored ones.
struct checked_files {
  explicit checked_files(file_view& view) {
    auto& source = view.source();
    source.watch();
    sources = view.table();
    ignored = source.unlisted(source.snapshot())->digest;
    auto const git = source.git_folders().first;
    head = {stamp_at(AT_FDCWD, git / "HEAD"), stamp_at(AT_FDCWD, git / "logs/HEAD")};
  }

  [[nodiscard]] bool are_same(checked_files const& other, repository const& source) const {
    return ignored == other.ignored && head == other.head &&
           std::ranges::equal(
               sources->files, other.sources->files, [&](file_ptr const& left, file_ptr const& right) {
                 return left == right || (left->path == right->path && is_same_file(source, left, right));
               });
  }

  snapshot_ptr sources;
  std::uint64_t ignored = 0;
  std::array<file_stamp, 2> head; ///< One of these changes with a commit or a switch of branch.
};

/// Remembers each agent's latest pass of each check, so that a check is not run or asked for again on the
/// same files. Thread-safe.
class passed_checks {
public:
  struct outcome {
    check_result result;
    checked_files files;
    std::string run_id; ///< The agent that ran the check.
    /// The agent's worktree has had no other files. Otherwise what those built may be why the check passed,
    /// and the pass counts for no other agent.
    bool is_clean_build;
  };

  void add(outcome latest) {
    std::scoped_lock const lock(mutex_);
    std::erase_if(passes_, [&](outcome const& each) {
      return each.result.name == latest.result.name && each.run_id == latest.run_id;
    });
    if (latest.result.passed()) passes_.push_front(std::move(latest));
    if (passes_.size() > max_passes) passes_.pop_back();
  }

  [[nodiscard]] std::optional<check_result> find(std::string_view name, checked_files const& files,
                                                 repository const& source, std::string_view run_id) const {
    std::scoped_lock const lock(mutex_);
    for (auto const& each : passes_)
      if (each.result.name == name && (each.is_clean_build || each.run_id == run_id) &&
          each.files.are_same(files, source))
        return each.result;
    return std::nullopt;
  }

private:
  static constexpr std::size_t max_passes = 32;

  mutable std::mutex mutex_;
  std::deque<outcome> passes_; ///< The newest is first.
};

} // namespace remit::detail
