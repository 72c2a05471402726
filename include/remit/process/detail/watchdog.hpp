#pragma once

#include <remit/process/detail/disk_gauge.hpp>
#include <remit/process/sandbox.hpp>

#include <csignal>
#include <ctime>

#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/vfs.h>

namespace remit::detail {

/// Writes a size in the largest unit that gives it exactly or with at least two digits.
inline std::string size_in_words(std::uint64_t size) {
  std::array const units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; unit + 1 < units.size() && (size % 1024 == 0 || size >= 10 * kibibyte); ++unit) size /= 1024;
  return cat(size, ' ', units.at(unit));
}

/// Holds a command to its `sandbox_limits` by sampling what it uses. The kernel's own means do not serve: a
/// cgroup must be delegated, and a limit on address space breaks ASan, the JVM, Node and Go.
class watchdog {
public:
  using clock = cancellation::clock;

  /// `has_mounts` says that the command runs in bubblewrap, where `/` and `/dev` are kept in memory.
  watchdog(sandbox_limits const& limits, std::filesystem::path const& scratch, bool has_mounts)
      : limits_(limits), has_mounts_(has_mounts) {
    if (limits.disk != 0) disk_.emplace(scratch, limits.disk);
    if (::access("/proc/thread-self/children", R_OK) != 0) limits_.memory = limits_.processes = 0;
  }

  /// Returns shell commands that have the kernel stop what would be too quick for sampling: one huge file, a
  /// core dump, or a burst of forks. They also offer the command first to the out-of-memory killer.
  [[nodiscard]] std::string backstops() const {
    std::string script = "ulimit -c 0; ";
    if (disk_)
      script +=
          cat("ulimit -f ", std::min(soft_limit(RLIMIT_FSIZE) / 512, (disk_->allowance() / 512) + 8), "; ");
    if (struct sysinfo machine{}; limits_.processes != 0 && ::sysinfo(&machine) == 0) {
      // The kernel may count the user's other processes too, so this limit leaves ample room for them.
      auto const most = std::min<std::uint64_t>(
          soft_limit(RLIMIT_NPROC),
          machine.procs + (2 * std::max(limits_.processes, sandbox_limits::default_processes)));
      script += cat("ulimit -u ", most, " || ulimit -p ", most, "; ");
    }
    if (limits_.memory != 0) script += "echo 1000 >/proc/self/oom_score_adj; ";
    return cat("{ ", script, "} 2>/dev/null; ");
  }

  /// Takes the samples that are due. `root` is the ancestor of the command's processes. Returns the time
  /// until the next sample, or nothing if the command must end.
  std::optional<std::chrono::milliseconds> sample(pid_t root) {
    auto const now = clock::now();
    auto const pause = disk_ ? std::min(disk_->interval(), longest_pause) : longest_pause;
    if (now >= disk_due_) {
      sample_disk(root);
      disk_due_ = now + pause;
    }
    if (now >= processes_due_) {
      // Sampling takes a hundredth of one processor, unless the processes are very many.
      auto const before = processor_time();
      sample_processes(root);
      processes_due_ = clock::now() + std::clamp<clock::duration>(100 * (processor_time() - before),
                                                                  process_interval, std::chrono::seconds(1));
    }
    return exceeded_.empty() ? std::optional(pause) : std::nullopt;
  }

  /// Adds the bounds to the result of a command that has no process left. A command that passed one fails,
  /// even if it finished before the next sample.
  sandbox_result judge(command_result ended) {
    if (disk_ && ended.exit_code == 128 + SIGXFSZ) exceeded_ = over_allowance(disk_->allowance());
    if (exceeded_.empty()) sample_disk(std::nullopt);
    sandbox_result result{std::move(ended), exceeded_};
    if (!exceeded_.empty()) {
      result.exit_code = 128 + SIGKILL;
      result.timed_out = false;
    }
    if (limits_.memory != 0)
      result.bounds.push_back(cat("memory ", size_in_words(limits_.memory), ", sampled"));
    if (limits_.processes != 0) result.bounds.push_back(cat("processes ", limits_.processes, ", sampled"));
    if (disk_)
      result.bounds.push_back(
          cat("disk ", size_in_words(disk_->allowance()), ", sampled, and enforced for each file"));
    return result;
  }

private:
  static constexpr std::chrono::milliseconds longest_pause{20};
  static constexpr std::chrono::milliseconds process_interval{100};

  static std::uint64_t soft_limit(int resource) {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    ::getrlimit(resource, &limit);
    return limit.rlim_cur;
  }

  static std::chrono::nanoseconds processor_time() {
    timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  [[nodiscard]] std::string over_allowance(std::uint64_t allowance) const {
    return cat("The command was ended for writing more than ", size_in_words(allowance),
               allowance == limits_.disk
                   ? " to disk; --sandbox-disk sets this bound."
                   : ", which is all that the disk can spare, whatever --sandbox-disk allows.");
  }

  void sample_disk(std::optional<pid_t> root) {
    if (!disk_) return;
    auto const reading = disk_->read(root);
    if (reading == disk_gauge::reading::over_allowance) exceeded_ = over_allowance(disk_->allowance());
    if (reading == disk_gauge::reading::filling_disk)
      exceeded_ = "The command was ended for writing to a nearly full disk, whatever --sandbox-disk allows.";
  }

  void sample_processes(pid_t root) {
    if (limits_.memory == 0 && limits_.processes == 0) return;
    // bubblewrap's init process is not the command's.
    auto const most = limits_.processes == 0 ? npos : limits_.processes + (has_mounts_ ? 1 : 0);
    auto const tree = descendants_of(root, most);
    if (tree.threads > most)
      exceeded_ = cat("The command was ended for running more than ", limits_.processes,
                      " processes and threads; --sandbox-processes sets this bound.");
    else if (limits_.memory != 0 && memory_of(tree, false) > limits_.memory &&
             memory_of(tree, true) > limits_.memory)
      exceeded_ = cat("The command was ended for using more than ", size_in_words(limits_.memory),
                      " of memory; --sandbox-memory sets this bound.");
  }

  /// Returns the memory that no file on a disk backs. The quick count has a page once for each process that
  /// shares it, and the exact count has it once.
  [[nodiscard]] std::uint64_t memory_of(process_tree const& tree, bool exact) const {
    std::uint64_t own = 0;
    std::uint64_t shared = 0;
    for (auto const& id : tree.ids) {
      auto text = exact ? read_proc(id, "/smaps_rollup") : std::string();
      bool const is_exact = !text.empty();
      if (!is_exact) text = read_proc(id, "/status");
      own += number_after(text, is_exact ? "\nPss_Anon:" : "\nRssAnon:") +
             number_after(text, is_exact ? "\nSwapPss:" : "\nVmSwap:");
      shared += number_after(text, is_exact ? "\nPss_Shmem:" : "\nRssShmem:");
    }
    return (own * kibibyte) + std::max(shared * kibibyte, files_in_memory(tree));
  }

  [[nodiscard]] std::uint64_t files_in_memory(process_tree const& tree) const {
    // Until bubblewrap's init process has started the program, it may still see the host's mounts.
    if (!has_mounts_ || tree.ids.size() < 2) return 0;
    std::uint64_t total = 0;
    for (auto const* const mount : {"/", "/dev"})
      if (struct statfs use{}; ::statfs(cat("/proc/", tree.ids[0], "/root", mount).c_str(), &use) == 0 &&
                               use.f_type == TMPFS_MAGIC)
        total += (use.f_blocks - use.f_bfree) * static_cast<std::uint64_t>(use.f_bsize);
    return total;
  }

  sandbox_limits limits_;
  bool has_mounts_;
  std::optional<disk_gauge> disk_;
  clock::time_point disk_due_{};
  clock::time_point processes_due_ = clock::now() + process_interval;
  std::string exceeded_;
};

} // namespace remit::detail
