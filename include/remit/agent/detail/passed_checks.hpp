#pragma once

#include <remit/transaction/checks.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <deque>
#include <mutex>

namespace remit::detail {

/// Identifies the files that a check runs on: the source files, and the checkout's ignored ones.
struct checked_files {
  explicit checked_files(file_view& view)
      : sources(view.table()),
        ignored(view.source()
                    .unlisted(view.is_live() ? view.base_snapshot() : view.source().snapshot())
                    ->digest) {}

  [[nodiscard]] bool are_same(checked_files const& other, repository const& source) const {
    return ignored == other.ignored &&
           std::ranges::equal(
               sources->files, other.sources->files, [&](file_ptr const& left, file_ptr const& right) {
                 return left == right || (left->path == right->path && is_same_file(source, left, right));
               });
  }

  snapshot_ptr sources;
  std::uint64_t ignored;
};

/// Remembers a run's latest passes, so that a check is not run or asked for again on the same files.
/// Thread-safe.
class passed_checks {
public:
  struct pass {
    check_result result;
    checked_files files;
    /// Names the only agent for which the pass counts. It is set if the agent's worktree has had other files,
    /// since what those built may be why the check passed.
    std::string only_for;
  };

  void add(pass passed) {
    std::scoped_lock const lock(mutex_);
    passes_.push_front(std::move(passed));
    if (passes_.size() > max_passes) passes_.pop_back();
  }

  [[nodiscard]] std::optional<check_result> find(std::string_view name, checked_files const& files,
                                                 repository const& source, std::string_view run_id) const {
    std::scoped_lock const lock(mutex_);
    for (auto const& each : passes_)
      if (each.result.name == name && (each.only_for.empty() || each.only_for == run_id) &&
          each.files.are_same(files, source))
        return each.result;
    return std::nullopt;
  }

private:
  static constexpr std::size_t max_passes = 32;

  mutable std::mutex mutex_;
  std::deque<pass> passes_; ///< The newest is first.
};

} // namespace remit::detail
