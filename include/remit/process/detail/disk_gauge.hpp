#pragma once

#include <remit/process/detail/procfs.hpp>

#include <chrono>
#include <optional>
#include <set>

#include <sys/stat.h>
#include <sys/statvfs.h>

namespace remit::detail {

/// Tells when a command has written too much. The disk's free space is cheap to read, but does not say who
/// took it. So the gauge measures the command's own files, but only once enough has gone to matter.
class disk_gauge {
public:
  /// The command writes only under `folder`.
  disk_gauge(std::filesystem::path const& folder, std::uint64_t limit)
      : folder_(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)), free_(free_space()),
        reserve_(std::min(free_ / 4, largest_reserve)),
        allowance_(std::min(limit, std::max<std::uint64_t>((free_ - reserve_) / mebibyte, 1) * mebibyte)) {}

  /// Returns the limit, or less if the disk has no room for that much.
  [[nodiscard]] std::uint64_t allowance() const { return allowance_; }

  /// Returns a time in which even a fast writer cannot use up the reserve.
  [[nodiscard]] std::chrono::milliseconds interval() const {
    return std::chrono::milliseconds(1 + (reserve_ / (16 * mebibyte)));
  }

  enum class reading { fine, over_allowance, filling_disk };

  /// `root` is the ancestor of the command's processes, while there are any.
  reading read(std::optional<pid_t> root) {
    auto const before = std::exchange(free_, free_space());
    taken_ += before - std::min(before, free_);
    if (free_ >= reserve_) used_when_low_.reset();
    // Space that others free can hide some of what the command took, so twice as much is suspected.
    bool const has_become_low = free_ < reserve_ && !used_when_low_;
    if (!has_become_low && judge(used_ + (2 * taken_)) == reading::fine) return reading::fine;
    used_ = written_under(folder_, 0) + (root ? deleted_but_open(*root) : 0);
    taken_ = 0;
    if (has_become_low) used_when_low_ = used_;
    return judge(used_);
  }

private:
  static constexpr std::uint64_t largest_reserve = std::uint64_t{2048} * mebibyte;

  /// Once others have helped to bring the disk down to its reserve, the command may take a little more.
  [[nodiscard]] reading judge(std::uint64_t used) const {
    if (used > allowance_) return reading::over_allowance;
    auto const share = std::max<std::uint64_t>(std::min(reserve_ / 8, free_), 256 * kibibyte);
    return used_when_low_ && used > *used_when_low_ + share ? reading::filling_disk : reading::fine;
  }

  [[nodiscard]] std::uint64_t free_space() const {
    struct statvfs disk{};
    if (::fstatvfs(folder_.get(), &disk) != 0 || disk.f_blocks == 0) return UINT64_MAX;
    return std::uint64_t{disk.f_bavail} * disk.f_frsize;
  }

  /// Returns the space that a file takes, if it has changed since the command began. Its links share it.
  [[nodiscard]] std::uint64_t written_to(struct stat const& file) const {
    auto const changed =
        std::chrono::seconds(file.st_ctim.tv_sec) + std::chrono::nanoseconds(file.st_ctim.tv_nsec);
    if (changed < start_.time_since_epoch()) return 0;
    auto const links = S_ISDIR(file.st_mode) ? 1 : std::max<std::uint64_t>(file.st_nlink, 1);
    return static_cast<std::uint64_t>(file.st_blocks) * 512 / links;
  }

  [[nodiscard]] std::uint64_t written_under(descriptor const& folder, std::size_t depth) const {
    std::uint64_t total = 0;
    for (auto const& name : names_in(folder)) {
      struct stat file{};
      if (::fstatat(folder.get(), name.c_str(), &file, AT_SYMLINK_NOFOLLOW) != 0) continue;
      total += written_to(file);
      if (S_ISDIR(file.st_mode) && depth < max_walk_depth)
        total += written_under(open_subfolder(folder.get(), name), depth + 1);
    }
    return total;
  }

  [[nodiscard]] std::uint64_t deleted_but_open(pid_t root) const {
    std::uint64_t total = 0;
    std::set<std::pair<dev_t, ino_t>> seen;
    for (auto const& id : descendants_of(root).ids)
      for (auto const& number : list_proc(id, "/fd"))
        if (struct stat file{}; ::stat(cat("/proc/", id, "/fd/", number).c_str(), &file) == 0 &&
                                file.st_nlink == 0 && seen.emplace(file.st_dev, file.st_ino).second &&
                                !read_proc_link(id, "/fd/", number).starts_with("/memfd:"))
          total += written_to(file);
    return total;
  }

  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
  descriptor folder_;
  std::uint64_t free_;
  std::uint64_t reserve_; ///< This much is kept for the run's log and for the user.
  std::uint64_t allowance_;
  std::uint64_t used_ = 0;  ///< The command's files took this much when they were last measured.
  std::uint64_t taken_ = 0; ///< All writers together have taken this much since then.
  std::optional<std::uint64_t> used_when_low_;
};

} // namespace remit::detail
