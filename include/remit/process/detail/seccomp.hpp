#pragma once

#include <remit/core/detail/posix.hpp>

#include <array>
#include <charconv>
#include <climits>
#include <cstddef>
#include <vector>

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

namespace remit::detail {

/// Builds a path without allocating, for use after `fork`. A path that is too long is truncated.
class stack_path {
public:
  explicit stack_path(auto... parts) { (add(parts), ...); }

  [[nodiscard]] char const* c_str() const { return text_.data(); }

private:
  void add(std::string_view text) { size_ += text.copy(&text_[size_], text_.size() - 1 - size_); }
  void add(long number) {
    size_ = static_cast<std::size_t>(std::to_chars(&text_[size_], &text_.back(), number).ptr - text_.data());
  }

  std::array<char, PATH_MAX + 64> text_{};
  std::size_t size_ = 0;
};

/// Builds a seccomp filter, one instruction after another.
class seccomp_filter {
public:
#if defined(__x86_64__)
  static constexpr std::uint32_t architecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
  static constexpr std::uint32_t architecture = AUDIT_ARCH_AARCH64;
#else
  static constexpr std::uint32_t architecture = 0;
#endif

  /// Starts a filter that answers `foreign` to the calls of other architectures, and loads the call's number.
  explicit seccomp_filter(std::uint32_t foreign) {
    load(offsetof(seccomp_data, arch));
    add({BPF_JMP | BPF_JEQ | BPF_K, 1, 0, architecture});
    answer(foreign);
    load(offsetof(seccomp_data, nr));
  }

  void add(sock_filter instruction) { program_.push_back(instruction); }
  void load(std::uint32_t offset) { add({BPF_LD | BPF_W | BPF_ABS, 0, 0, offset}); }
  void answer(std::uint32_t action) { add({BPF_RET | BPF_K, 0, 0, action}); }
  void on(int loaded, std::uint32_t action) {
    add({BPF_JMP | BPF_JEQ | BPF_K, 0, 1, static_cast<std::uint32_t>(loaded)});
    answer(action);
  }

  /// Filters the calling thread and whatever it starts. Returns the listener's descriptor, or -1.
  [[nodiscard]] int install(unsigned long flags = 0) {
    sock_fprog const program{static_cast<unsigned short>(program_.size()), program_.data()};
    if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return -1;
    return static_cast<int>(
        ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER | flags, &program));
  }

private:
  std::vector<sock_filter> program_;
};

/// Receives one system call that a filter has handed to its listener. The caller waits for the answer. This
/// class allocates nothing.
class intercepted_call {
public:
  explicit intercepted_call(int listener) : listener_(listener) {
    if (::ioctl(listener_, SECCOMP_IOCTL_NOTIF_RECV, &call_) == 0)
      memory_ = descriptor(::open(stack_path("/proc/", caller(), "/mem").c_str(), O_RDONLY | O_CLOEXEC));
  }

  [[nodiscard]] seccomp_data const& data() const { return call_.data; }
  [[nodiscard]] long caller() const { return call_.pid; }
  [[nodiscard]] bool is_waiting() const {
    return ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_ID_VALID, &call_.id) == 0;
  }

  /// Copies up to `size` bytes from the caller's memory. A null address leaves `into` as it is.
  [[nodiscard]] bool fetch(std::uint64_t address, void* into, std::size_t size) const {
    return address == 0 || ::pread(memory_.get(), into, size, static_cast<off_t>(address)) > 0;
  }

  /// Ends the call with this error number, or with success if it is 0.
  void finish(int error_number) const { send({call_.id, 0, -error_number, 0}); }
  /// Lets the kernel make the call.
  void pass_on() const { send({call_.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE}); }

private:
  void send(seccomp_notif_resp reply) const { ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &reply); }

  int listener_;
  seccomp_notif call_{};
  descriptor memory_;
};

} // namespace remit::detail
