#pragma once

#include <remit/process/detail/group.hpp>
#include <remit/process/detail/procfs.hpp>

#include <poll.h>

namespace remit::detail {

/// Ends every process in bubblewrap's PID namespace when it is destroyed, and waits until they are gone.
/// bubblewrap itself exits as soon as the program does, and leaves the rest to die a little later.
class pid_namespace {
public:
  /// `report` is the file that bubblewrap was given as `--info-fd`.
  pid_namespace(process_group const& bubblewrap, int report) : bubblewrap_(bubblewrap), report_(report) {}

  pid_namespace(pid_namespace const&) = delete;
  pid_namespace& operator=(pid_namespace const&) = delete;

  ~pid_namespace() {
    bubblewrap_.send(SIGKILL);
    // bubblewrap names the namespace's init process before it lets that process start anything.
    std::array<char, 256> text{};
    if (::pread(report_, text.data(), text.size() - 1, 0) <= 0) return;
    auto const init = static_cast<pid_t>(number_after(text.data(), "\"child-pid\":"));
    descriptor const exited(static_cast<int>(::syscall(SYS_pidfd_open, init, 0)));
    // A process in another session has only been given the same id.
    if (!exited || ::getsid(init) != bubblewrap_.id()) return;
    // Init exits last, and only after the unmount. An overlay's unmount syncs the whole disk, which can take
    // seconds and changes no file. So an init with no children is not waited for.
    if (is_childless(init) && !overlays_are_exclusive()) return;
    for (pollfd waiting{exited.get(), POLLIN, 0}; ::poll(&waiting, 1, -1) < 0 && errno == EINTR;) {
    }
  }

private:
  /// Returns the first byte of a file: 0 if it is empty, and -1 if it cannot be read.
  static int first_byte(char const* path) {
    descriptor const file(::open(path, O_RDONLY | O_CLOEXEC));
    unsigned char first = 0;
    return ::read(file.get(), &first, 1) < 0 ? -1 : first;
  }

  static bool is_childless(pid_t id) {
    return first_byte(cat("/proc/", id, "/task/", id, "/children").c_str()) == 0;
  }

  /// Returns whether this kernel refuses a new overlay on layers that the last one has yet to release.
  static bool overlays_are_exclusive() { return first_byte("/sys/module/overlay/parameters/index") == 'Y'; }

  process_group const& bubblewrap_;
  int report_;
};

} // namespace remit::detail
