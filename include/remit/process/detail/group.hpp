#pragma once

#include <remit/core/detail/c_handle.hpp>
#include <remit/core/detail/posix.hpp>
#include <remit/process/command.hpp>

#include <csignal>
#include <optional>

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

namespace remit::detail {

inline std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

struct standard_streams {
  int input;
  int output;
  int errors;
  int extra = -1; ///< This becomes descriptor 3 of a command that has no `prepare` function.
};

/// Owns a process and its group, and ends them when it is destroyed.
class process_group {
public:
  process_group(command const& what, standard_streams streams)
      : id_(what.prepare ? fork_and_prepare(what, streams) : spawn(what, streams)),
        exited_(static_cast<int>(::syscall(SYS_pidfd_open, id_, 0))), ends_itself_(what.prepare != nullptr) {}

  process_group(process_group const&) = delete;
  process_group& operator=(process_group const&) = delete;

  ~process_group() {
    if (ends_itself_)
      for (int const number : {SIGTERM, SIGCONT}) ::kill(id_, number);
    else
      ::kill(-id_, SIGKILL);
    while (::waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  [[nodiscard]] pid_t id() const { return id_; }

  void send(int signal) const { ::kill(-id_, signal); }

  /// Returns a descriptor that becomes readable when the process ends.
  [[nodiscard]] int exited() const { return exited_.get(); }

  /// Returns the exit code, if the process has ended. The process is left unreaped, so that its id cannot be
  /// reused before the group is killed.
  [[nodiscard]] std::optional<int> exit_code() const {
    siginfo_t info{};
    if (::waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) != 0)
      throw_errno("cannot wait");
    if (info.si_pid == 0) return std::nullopt;
    return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
  }

private:
  static pid_t spawn(command what, standard_streams streams) {
    posix_spawn_file_actions_t files{};
    ::posix_spawn_file_actions_init(&files);
    c_handle<posix_spawn_file_actions_t, ::posix_spawn_file_actions_destroy> const files_owner(&files);
    ::posix_spawn_file_actions_adddup2(&files, streams.input, STDIN_FILENO);
    ::posix_spawn_file_actions_adddup2(&files, streams.output, STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&files, streams.errors, STDERR_FILENO);
    if (streams.extra >= 0) ::posix_spawn_file_actions_adddup2(&files, streams.extra, STDERR_FILENO + 1);
    ::posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + (streams.extra >= 0 ? 2 : 1));
    ::posix_spawn_file_actions_addchdir_np(&files, what.folder.c_str());

    // The host may block or ignore signals, and the command must not inherit that.
    posix_spawnattr_t setup{};
    ::posix_spawnattr_init(&setup);
    c_handle<posix_spawnattr_t, ::posix_spawnattr_destroy> const setup_owner(&setup);
    sigset_t signals{};
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&setup, &signals);
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&setup, &signals);
    ::posix_spawnattr_setflags(&setup, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    auto const& program = what.arguments.at(0);
    pid_t id = 0;
    errno = ::posix_spawnp(&id, program.c_str(), &files, &setup, c_strings(what.arguments).data(),
                           c_strings(what.environment).data());
    if (errno != 0) throw_errno("cannot run ", program, " in ", what.folder.string());
    return id;
  }

  /// Starts a command that has a `prepare` function. This is slower than `spawn`, because it copies the
  /// host's page tables.
  static pid_t fork_and_prepare(command what, standard_streams streams) {
    auto const arguments = c_strings(what.arguments);
    auto const environment = c_strings(what.environment);
    sigset_t none{};
    ::sigemptyset(&none);
    // A signal for the new process must wait until it has lost the host's handlers.
    sigset_t all{};
    sigset_t before{};
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    auto const id = ::fork();
    if (id != 0) ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (id < 0) throw_errno("cannot run ", what.arguments.at(0));
    if (id > 0) return id;
    for (int number = 1; number < NSIG; ++number) std::ignore = std::signal(number, SIG_DFL);
    if (::setsid() >= 0 && ::pthread_sigmask(SIG_SETMASK, &none, nullptr) == 0 &&
        ::dup2(streams.input, STDIN_FILENO) >= 0 && ::dup2(streams.output, STDOUT_FILENO) >= 0 &&
        ::dup2(streams.errors, STDERR_FILENO) >= 0 && ::chdir(what.folder.c_str()) == 0 && what.prepare() &&
        ::close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE) == 0)
      ::execve(arguments[0], arguments.data(), environment.data());
    ::_exit(126);
  }

  pid_t id_ = 0;
  descriptor exited_;
  bool ends_itself_;
};

} // namespace remit::detail
