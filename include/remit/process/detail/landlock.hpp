#pragma once

#include <remit/process/detail/metadata_guard.hpp>

#include <array>
#include <cstddef>
#include <filesystem>

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <sys/socket.h>
#include <sys/syscall.h>

namespace remit::detail {

/// Confines a process with no namespaces: Landlock for files, and seccomp for sockets and metadata.
/// Everything is worked out beforehand, because `enter` runs between `fork` and `exec`.
class landlock_sandbox {
public:
  explicit landlock_sandbox(bool network) {
    // Version 3 is the first that stops a file from being truncated, and 6 the first that contains signals.
    auto const version = ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (version < 3 || seccomp_filter::architecture == 0)
      throw error("Landlock needs Linux 6.2 or later, on x86-64 or AArch64", error_kind::system);
    std::array<std::uint64_t, 3> const handled{everything, 0, version >= 6 ? scope_sockets_and_signals : 0};
    rules_ = descriptor(
        static_cast<int>(::syscall(SYS_landlock_create_ruleset, handled.data(), sizeof handled, 0)));
    if (!rules_) throw_errno("cannot start Landlock");

    filter_.add({BPF_JMP | BPF_JGE | BPF_K, 0, 1, 0x40000000}); // This refuses the x32 calls.
    filter_.answer(refuse(ENOSYS));
    filter_.on(SYS_io_uring_setup, refuse(ENOSYS));
    for (auto const call : metadata_guard::calls) filter_.on(call, SECCOMP_RET_USER_NOTIF);
    // A change of owner seems to succeed, since unpacking as root makes one for each file.
    for (auto const call : {SYS_fchown, SYS_fchownat}) filter_.on(call, refuse(0));
    for (auto const call :
         {SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr})
      filter_.on(call, refuse(ENOTSUP));
    for (auto const call : newer_metadata_calls) filter_.on(call, refuse(ENOSYS));
#ifdef SYS_chown
    for (auto const call : {SYS_chown, SYS_lchown}) filter_.on(call, refuse(0));
    for (auto const call : {SYS_utime, SYS_utimes, SYS_futimesat}) filter_.on(call, refuse(ENOSYS));
#endif
    if (network) {
      filter_.add({BPF_JMP | BPF_JEQ | BPF_K, 0, 3, SYS_socket});
      filter_.load(offsetof(seccomp_data, args));
    }
    filter_.on(network ? AF_UNIX : SYS_socket, refuse(EACCES));
    filter_.answer(SECCOMP_RET_ALLOW);
  }

  void allow_reading(std::filesystem::path const& path) const {
    allow(path, LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR);
  }
  void allow_writing(std::filesystem::path const& path) const { allow(path, everything); }

  /// Confines the calling process, and makes `listener` the descriptor for a `metadata_guard`.
  [[nodiscard]] bool enter(int listener) {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    std::array<__user_cap_data_struct, 2> none{};
    return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           ::syscall(SYS_capset, &header, none.data()) == 0 &&
           ::syscall(SYS_landlock_restrict_self, rules_.get(), 0) == 0 &&
           ::dup2(filter_.install(), listener) >= 0;
  }

private:
  // Older kernel headers lack names for these constants.
  static constexpr std::uint64_t truncation = 1U << 14U;
  static constexpr std::uint64_t everything = (truncation << 1U) - 1;
  static constexpr std::uint64_t scope_sockets_and_signals = 3;
  /// These calls are fchmodat2, setxattrat, removexattrat and file_setattr.
  static constexpr std::array newer_metadata_calls{452, 463, 466, 469};

  void allow(std::filesystem::path const& path, std::uint64_t access) const {
    descriptor const target(::open(path.c_str(), O_PATH | O_CLOEXEC));
    if (!target) return;
    if (std::error_code ignored; !std::filesystem::is_directory(path, ignored))
      access &= LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE |
                truncation;
    landlock_path_beneath_attr const rule{access, target.get()};
    ::syscall(SYS_landlock_add_rule, rules_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  }

  static std::uint32_t refuse(std::uint32_t error_number) { return SECCOMP_RET_ERRNO | error_number; }

  descriptor rules_;
  seccomp_filter filter_{SECCOMP_RET_KILL_PROCESS};
};

} // namespace remit::detail
