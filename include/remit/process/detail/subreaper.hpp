#pragma once

#include <remit/core/detail/number.hpp>
#include <remit/process/detail/landlock.hpp>

#include <csignal>

#include <poll.h>
#include <sched.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

namespace remit::detail {

/// Stands between remit and a command that has no PID namespace. It inherits every orphan, and ends them all
/// when the command ends, when it gets SIGTERM, and when remit dies. After `fork`, it only makes system
/// calls.
class subreaper {
public:
  /// `landlock` may be null. Under Landlock, only files in `scratch` can have their modes and times changed.
  subreaper(landlock_sandbox* landlock, std::filesystem::path const& scratch)
      : landlock_(landlock), inside_(std::filesystem::canonical(scratch) / "") {
    if (::access(children, R_OK) != 0) throw_errno("cannot follow a check's processes through ", children);
  }

  /// Serves as `command::prepare`. The calling process becomes the subreaper, and the call returns in a new
  /// process.
  [[nodiscard]] bool start() const {
    sigset_t handled{};
    ::sigemptyset(&handled);
    for (int const number : {SIGCHLD, SIGTERM}) ::sigaddset(&handled, number);
    int const listener = ::dup(STDIN_FILENO);
    if (listener < 0 || ::pthread_sigmask(SIG_BLOCK, &handled, nullptr) != 0 ||
        ::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 || ::prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 ||
        ::getppid() != host_)
      return false;
    // Descriptors are shared until the program starts, which is how the seccomp listener reaches this
    // process.
    auto const program = ::syscall(SYS_clone, CLONE_FILES | CLONE_VFORK | SIGCHLD, 0, 0, 0, 0);
    if (program < 0) return false;
    if (program == 0)
      return ::setsid() >= 0 && ::pthread_sigmask(SIG_UNBLOCK, &handled, nullptr) == 0 &&
             (landlock_ == nullptr || landlock_->enter(listener));
    ::dup2(listener, STDIN_FILENO);
    ::closefrom(STDOUT_FILENO);
    int const code = watch(program, ::signalfd(-1, &handled, 0));
    end_descendants();
    ::syscall(SYS_exit_group, code);
    return false;
  }

private:
  static constexpr char const* children = "/proc/thread-self/children";

  /// Reaps orphans and answers the guard's calls until the program ends. Returns the program's exit code.
  [[nodiscard]] int watch(long program, int signals) const {
    metadata_guard const guard(STDIN_FILENO, inside_);
    std::array<pollfd, 2> waiting{
        {{signals, POLLIN, 0}, {landlock_ != nullptr ? STDIN_FILENO : -1, POLLIN, 0}}};
    while (signals >= 0) {
      int status = 0;
      for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;)
        if (ended == program) return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
      if (::poll(waiting.data(), waiting.size(), -1) <= 0) continue;
      if (waiting[1].revents == POLLIN) guard.answer_one();
      signalfd_siginfo got{};
      if (waiting[0].revents != 0 && ::read(signals, &got, sizeof got) > 0 && got.ssi_signo == SIGTERM) break;
    }
    return 128 + SIGKILL;
  }

  /// Kills every descendant. A child's id stays its own until it is reaped, so no other process can be hit.
  /// Each child's whole group is killed at once, so that quick forks cannot outrun the loop.
  static void end_descendants() {
    do {
      std::array<char, 4096> text{};
      descriptor const list(::open(children, O_RDONLY));
      if (::read(list.get(), text.data(), text.size() - 1) < 0) return;
      // Each id ends in a space; one that does not was cut.
      for (std::string_view rest = text.data(); rest.find(' ') != npos;)
        if (auto const id = parse_number<pid_t>(take_until(rest, ' ')).value_or(0); id > 0) {
          if (auto const group = ::getpgid(id); group > 1 && group != ::getpgrp()) ::kill(-group, SIGKILL);
          ::kill(id, SIGKILL);
        }
    } while (reap_some());
  }

  /// Waits for one child, and reaps any others that have ended. Returns false if there was no child.
  static bool reap_some() {
    if (::waitpid(-1, nullptr, __WALL) <= 0) return false;
    while (::waitpid(-1, nullptr, __WALL | WNOHANG) > 0) {
    }
    return true;
  }

  landlock_sandbox* landlock_;
  std::string inside_;
  pid_t host_ = ::getpid();
};

} // namespace remit::detail
