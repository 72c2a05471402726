#pragma once

#include <remit/core/detail/random.hpp>
#include <remit/process/detail/procfs.hpp>
#include <remit/process/detail/seccomp.hpp>

#include <atomic>
#include <cstdio>
#include <exception>
#include <functional>
#include <thread>

#include <linux/magic.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/vfs.h>

namespace remit::detail {

/// Renames a folder for a process in an overlay. In a user namespace, an overlay refuses with `EXDEV` to
/// rename a folder that is in a lower layer. This class first rebuilds such a folder in the upper layer. It
/// works through the sandbox's own mounts, so it reaches only what the process can.
class folder_rename {
public:
  static constexpr std::array calls{
#ifdef SYS_rename
      SYS_rename,
#endif
      SYS_renameat, SYS_renameat2};

  explicit folder_rename(intercepted_call const& call) : call_(call) {}

  /// Returns whether it renamed a folder. Every other call, and every error, is left to the kernel.
  [[nodiscard]] bool perform() const {
    auto const& data = call_.data();
    bool const has_folders = data.nr == SYS_renameat || data.nr == SYS_renameat2;
    auto const argument = [&](std::size_t index) {
      return has_folders ? locate(static_cast<int>(data.args[2 * index]), data.args[(2 * index) + 1])
                         : locate(AT_FDCWD, data.args[index]);
    };
    auto const flags = data.nr == SYS_renameat2 ? static_cast<unsigned>(data.args[4]) : 0U;
    bool const swaps = (flags & RENAME_EXCHANGE) != 0;
    auto const from = argument(0);
    if (!swaps && !is_overlay_folder(from)) return false;
    auto const to = argument(1);
    if (swaps && !is_overlay_folder(from) && !is_overlay_folder(to)) return false;
    if (mount_of(from) != mount_of(to) || !call_.is_waiting()) return false;

    auto const rename = [&] {
      return ::renameat2(from.parent.get(), from.name.c_str(), to.parent.get(), to.name.c_str(), flags) == 0;
    };
    return rename() || (errno == EXDEV && lift(from) && (!swaps || lift(to)) && rename());
  }

private:
  struct place {
    descriptor parent;
    std::string name;
  };

  /// Finds the path at `address` as the caller would. No link leads out of the caller's root.
  [[nodiscard]] place locate(int folder, std::uint64_t address) const {
    std::array<char, PATH_MAX> text{};
    if (!call_.fetch(address, text.data(), text.size() - 1) || text[0] == '\0') return {};
    auto const caller = call_.caller();
    std::string path = text.data();
    if (!path.starts_with('/')) {
      auto const start =
          folder == AT_FDCWD ? read_proc_link(caller, "/cwd") : read_proc_link(caller, "/fd/", folder);
      if (!start.starts_with('/')) return {};
      path = cat(start, '/', path);
    }
    while (path.size() > 1 && path.ends_with('/')) path.pop_back();
    auto const name = path.substr(path.rfind('/') + 1);
    path.resize(path.size() - name.size());

    descriptor const root(::open(cat("/proc/", caller, "/root").c_str(), O_PATH | O_CLOEXEC));
    open_how const how{O_PATH | O_DIRECTORY | O_CLOEXEC, 0, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    for (;;) {
      // A rename anywhere on the machine interrupts the lookup of a path that has `..` in it.
      auto const parent = ::syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how);
      if (parent >= 0 || errno != EAGAIN) return {descriptor(static_cast<int>(parent)), name};
    }
  }

  static bool is_overlay_folder(place const& at) {
    struct stat status{};
    struct statfs system{};
    return ::fstatat(at.parent.get(), at.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode) && ::fstatfs(at.parent.get(), &system) == 0 &&
           system.f_type == OVERLAYFS_SUPER_MAGIC;
  }

  static std::uint64_t mount_of(place const& at) {
    struct statx status{};
    ::statx(at.parent.get(), "", AT_EMPTY_PATH, STATX_MNT_ID, &status);
    return status.stx_mnt_id;
  }

  /// Leaves an entry where it is, but wholly in the upper layer.
  [[nodiscard]] bool lift(place const& at) const {
    auto const spare = ".remit-" + random_name();
    int const parent = at.parent.get();
    return move(parent, at.name, parent, spare, 0) && move(parent, spare, parent, at.name, 0);
  }

  /// Moves an entry with its mode and times, or leaves it as it was.
  [[nodiscard]] bool move(int from, std::string const& name, int to, std::string const& new_name,
                          std::size_t depth) const {
    struct stat status{};
    if (::fstatat(from, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return false;
    bool const is_locked = S_ISDIR(status.st_mode) && (status.st_mode & S_IRWXU) != S_IRWXU;
    if (is_locked) ::fchmodat(from, name.c_str(), S_IRWXU, AT_SYMLINK_NOFOLLOW);
    bool const moved = ::renameat2(from, name.c_str(), to, new_name.c_str(), RENAME_NOREPLACE) == 0 ||
                       (errno == EXDEV && depth < max_walk_depth && rebuild(from, name, to, new_name, depth));
    if (S_ISDIR(status.st_mode)) {
      std::array const times{status.st_atim, status.st_mtim};
      auto const [parent, entry] = moved ? std::pair(to, new_name.c_str()) : std::pair(from, name.c_str());
      ::fchmodat(parent, entry, status.st_mode & ALLPERMS, AT_SYMLINK_NOFOLLOW);
      ::utimensat(parent, entry, times.data(), AT_SYMLINK_NOFOLLOW);
    }
    return moved;
  }

  /// Moves a folder's entries to a new folder, and removes the old one. The entries go back if one of them
  /// cannot be moved, or if the caller is ended meanwhile.
  [[nodiscard]] bool rebuild(int from, std::string const& name, int to, std::string const& new_name,
                             std::size_t depth) const {
    if (::mkdirat(to, new_name.c_str(), S_IRWXU) != 0) return false;
    auto const old = open_subfolder(from, name);
    auto const fresh = open_subfolder(to, new_name);
    auto const move_over = [&](std::string const& entry) {
      return call_.is_waiting() && move(old.get(), entry, fresh.get(), entry, depth + 1);
    };
    if (std::ranges::all_of(names_in(old), move_over) && ::unlinkat(from, name.c_str(), AT_REMOVEDIR) == 0)
      return true;
    for (auto const& entry : names_in(fresh)) std::ignore = move(fresh.get(), entry, old.get(), entry, depth);
    ::unlinkat(to, new_name.c_str(), AT_REMOVEDIR);
    return false;
  }

  intercepted_call const& call_;
};

/// Hands the renames of the calling thread, and of whatever it starts, to a listener. Returns the listener,
/// or -1 before Linux 5.19 and under another listener.
inline int intercept_renames() {
  // Older kernel headers lack names for these. With the first, a signal cannot restart a call that the
  // listener has begun to make. The second asks for a switch to the listener on the same processor.
  constexpr unsigned long wait_killable = 1U << 5U;
  constexpr unsigned long set_flags = SECCOMP_IOW(4, std::uint64_t);
  seccomp_filter filter(SECCOMP_RET_ALLOW);
  for (auto const call : folder_rename::calls) filter.on(call, SECCOMP_RET_USER_NOTIF);
  filter.answer(SECCOMP_RET_ALLOW);
  int const listener = filter.install(wait_killable | SECCOMP_FILTER_FLAG_SPEC_ALLOW);
  ::ioctl(listener, set_flags, 1UL);
  return listener;
}

/// Calls `work` on a thread of its own, since a filter cannot be taken off again. Until `work` returns, the
/// calling thread renames folders for the processes that `work` starts.
inline void with_folder_renames(std::function<void()> const& work) {
  // The thread counts one step when it has the listener, and another when it is done.
  descriptor const steps(::eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE));
  if (!steps) throw_errno("cannot start a command");
  std::atomic<int> installed = -1;
  std::exception_ptr failure;
  std::jthread worker([&] {
    try {
      installed = intercept_renames();
      ::eventfd_write(steps.get(), 1);
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    ::eventfd_write(steps.get(), 2);
  });
  for (eventfd_t step = 0; ::eventfd_read(steps.get(), &step) != 0;) {
  }
  descriptor const listener(installed);
  std::array<pollfd, 2> waiting{{{listener.get(), POLLIN, 0}, {steps.get(), POLLIN, 0}}};
  while (waiting[1].revents == 0) {
    if (::poll(waiting.data(), waiting.size(), -1) <= 0 || waiting[0].revents != POLLIN) continue;
    if (intercepted_call const call(listener.get()); folder_rename(call).perform())
      call.finish(0);
    else
      call.pass_on();
  }
  worker.join();
  if (failure) std::rethrow_exception(failure);
}

} // namespace remit::detail
