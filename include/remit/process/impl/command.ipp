#pragma once

#include <remit/core/posix.hpp>
#include <remit/process/command.hpp>

#include <array>
#include <csignal>
#include <optional>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

namespace remit {
namespace detail {

inline std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// A process and its group, which end when this does.
class process_group {
public:
  process_group(command const& what, descriptor const& input, descriptor const& output)
      : id_(what.prepare ? fork_and_prepare(what, input, output) : spawn(what, input, output)),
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

  /// Readable once the process has ended.
  [[nodiscard]] int exited() const { return exited_.get(); }

  /// The process is left unreaped, so that its id cannot be given to another before the group is killed.
  [[nodiscard]] std::optional<int> exit_code() const {
    siginfo_t info{};
    if (::waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) != 0)
      throw_errno("cannot wait");
    if (info.si_pid == 0) return std::nullopt;
    return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
  }

private:
  static pid_t spawn(command what, descriptor const& input, descriptor const& output) {
    posix_spawn_file_actions_t files{};
    ::posix_spawn_file_actions_init(&files);
    c_handle<posix_spawn_file_actions_t, ::posix_spawn_file_actions_destroy> const files_owner(&files);
    ::posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
    ::posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&files, output.get(), STDERR_FILENO);
    ::posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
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

  /// Slower than `spawn`, because it copies the host's page tables.
  static pid_t fork_and_prepare(command what, descriptor const& input, descriptor const& output) {
    auto const arguments = c_strings(what.arguments);
    auto const environment = c_strings(what.environment);
    sigset_t none{};
    ::sigemptyset(&none);
    auto const id = ::fork();
    if (id < 0) throw_errno("cannot run ", what.arguments.at(0));
    if (id > 0) return id;
    for (int number = 1; number < NSIG; ++number) std::ignore = std::signal(number, SIG_DFL);
    if (::setsid() >= 0 && ::pthread_sigmask(SIG_SETMASK, &none, nullptr) == 0 &&
        ::dup2(input.get(), STDIN_FILENO) >= 0 && ::dup2(output.get(), STDOUT_FILENO) >= 0 &&
        ::dup2(output.get(), STDERR_FILENO) >= 0 && ::chdir(what.folder.c_str()) == 0 && what.prepare() &&
        ::close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE) == 0)
      ::execve(arguments[0], arguments.data(), environment.data());
    ::_exit(126);
  }

  pid_t id_ = 0;
  descriptor exited_;
  bool ends_itself_;
};

/// Keeps the start and the end of output of any length.
class head_and_tail {
public:
  explicit head_and_tail(std::size_t most) : half_(most / 2) {}

  void add(std::string_view more) {
    text_ += more;
    if (text_.size() > 4 * half_) drop_middle();
  }

  std::string take() && {
    if (text_.size() > 2 * half_) drop_middle();
    if (dropped_ > 0) text_.insert(half_, cat("\n[", dropped_, " bytes left out]\n"));
    return std::move(text_);
  }

private:
  void drop_middle() {
    dropped_ += text_.size() - (2 * half_);
    text_.erase(half_, text_.size() - (2 * half_));
  }

  std::size_t half_;
  std::string text_;
  std::size_t dropped_ = 0;
};

} // namespace detail

REMIT_DECL std::vector<std::string> environment_without_keys() {
  std::vector<std::string> kept;
  for (auto* const* entry = ::environ; entry != nullptr && *entry != nullptr; ++entry) {
    std::string_view rest = *entry;
    if (!detail::take_until(rest, '=').ends_with("API_KEY")) kept.emplace_back(*entry);
  }
  return kept;
}

REMIT_DECL command_result run_command(command const& what, cancellation const& cancel) {
  using namespace detail;
  // Input goes through a file: a pipe could block, or raise SIGPIPE in the host.
  descriptor const input(::memfd_create("input", MFD_CLOEXEC));
  std::array<int, 2> ends{};
  if (!input || ::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot start a command");
  descriptor const reader(ends[0]);
  descriptor const writer(ends[1]);
  write_all(input.get(), what.input, "a command's input");
  ::lseek(input.get(), 0, SEEK_SET);
  // As large as the pipe, so that one read after the exit gets all that is left.
  std::string chunk(static_cast<std::size_t>(::fcntl(reader.get(), F_GETPIPE_SZ)), '\0');

  process_group const group(what, input, writer);
  auto const deadline = cancellation::clock::now() + what.timeout;
  head_and_tail output(what.max_output);
  for (;;) {
    cancel.check();
    auto const exit_code = group.exit_code();
    std::array<pollfd, 2> waiting{{{reader.get(), POLLIN, 0}, {group.exited(), POLLIN, 0}}};
    if (::poll(waiting.data(), waiting.size(), exit_code ? 0 : 20) > 0 && waiting[0].revents != 0) {
      auto const count =
          static_cast<std::size_t>(std::max<ssize_t>(::read(reader.get(), chunk.data(), chunk.size()), 0));
      output.add(std::string_view(chunk).substr(0, count));
    }
    if (exit_code || cancellation::clock::now() >= deadline)
      return {exit_code.value_or(128 + SIGKILL), !exit_code, std::move(output).take()};
  }
}

} // namespace remit
