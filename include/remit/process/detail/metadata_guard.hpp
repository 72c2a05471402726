#pragma once

#include <remit/process/detail/seccomp.hpp>

#include <sys/stat.h>

namespace remit::detail {

/// Changes files' modes and times for a sandboxed process, since Landlock does not cover them. Seccomp hands
/// those calls to a process outside the sandbox. The guard there opens the file, checks that it is the
/// sandbox's own, and makes the call itself. It allocates nothing.
class metadata_guard {
public:
  static constexpr std::array calls{
#ifdef SYS_chmod
      SYS_chmod,
#endif
      SYS_fchmod, SYS_fchmodat, SYS_utimensat};

  /// `inside` is a real path that ends in `/`.
  metadata_guard(int listener, std::string_view inside) : listener_(listener), inside_(inside) {}

  void answer_one() const {
    intercepted_call const call(listener_);
    call.finish(perform(call) ? 0 : errno);
  }

private:
  /// Holds the arguments of any of the calls, in the form of the most general one.
  struct request {
    int folder;
    std::uint64_t path;  ///< An address in the caller, or 0 for `folder` itself.
    std::uint64_t value; ///< The mode, or the address of the times.
    bool follows = true;
  };

  static request read_request(seccomp_data const& call) {
    auto const first = static_cast<int>(call.args[0]);
    switch (call.nr) {
    case SYS_fchmod: return {first, 0, call.args[1]};
    case SYS_fchmodat: return {first, call.args[1], call.args[2]};
    case SYS_utimensat: return {first, call.args[1], call.args[2], (call.args[3] & AT_SYMLINK_NOFOLLOW) == 0};
    default: return {AT_FDCWD, call.args[0], call.args[1]};
    }
  }

  static descriptor open_target(long caller, request const& asked, std::string_view path) {
    auto const open = [&](auto... parts) {
      int const flags = O_PATH | O_CLOEXEC | (asked.follows || path.empty() ? 0 : O_NOFOLLOW);
      return descriptor(::open(stack_path(parts..., path).c_str(), flags));
    };
    if (consume_prefix(path, "/proc/self/")) return open("/proc/", caller, "/");
    if (path.starts_with('/')) return open();
    if (asked.folder == AT_FDCWD) return open("/proc/", caller, "/cwd/");
    return open("/proc/", caller, "/fd/", asked.folder, path.empty() ? "" : "/");
  }

  /// Makes the call for the sandboxed process. Returns false, and sets `errno`, if it fails or is refused.
  [[nodiscard]] bool perform(intercepted_call const& call) const {
    auto const asked = read_request(call.data());
    std::array<char, PATH_MAX> path{};
    if (!call.fetch(asked.path, path.data(), path.size() - 1)) return false;
    auto const target = open_target(call.caller(), asked, path.data());
    if (!target) return false;

    stack_path const own("/proc/self/fd/", target.get());
    path = {};
    if (::readlink(own.c_str(), path.data(), path.size() - 1) < 0) return false;
    errno = EPERM;
    if (!std::string_view(path.data()).starts_with(inside_)) return false;
    if (call.data().nr != SYS_utimensat) return ::chmod(own.c_str(), static_cast<mode_t>(asked.value)) == 0;
    std::array<timespec, 2> times{{{0, UTIME_NOW}, {0, UTIME_NOW}}};
    return call.fetch(asked.value, times.data(), sizeof times) &&
           ::utimensat(target.get(), "", times.data(), AT_EMPTY_PATH) == 0;
  }

  int listener_;
  std::string_view inside_;
};

} // namespace remit::detail
