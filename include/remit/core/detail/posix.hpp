#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/error.hpp>

#include <cerrno>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <sys/file.h>
#include <unistd.h>

namespace remit::detail {

/// Throws `error` with the text of `errno`.
[[noreturn]] void throw_errno(auto const&... what) {
  auto const reason = std::generic_category().message(errno);
  throw error(cat(what..., ": ", reason), error_kind::system);
}

/// Owns a file descriptor.
class descriptor {
public:
  descriptor() = default;
  explicit descriptor(int number) : number_(number) {}
  descriptor(descriptor&& other) noexcept : number_(other.release()) {}
  descriptor& operator=(descriptor&& other) noexcept {
    descriptor const old(std::exchange(number_, other.release()));
    return *this;
  }
  ~descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

private:
  int number_ = -1;
};

/// Takes a `LOCK_EX` or `LOCK_SH` lock, or returns false if someone else's is in the way. Any other failure
/// throws.
inline bool try_flock(descriptor const& file, int kind, std::string_view name) {
  if (::flock(file.get(), kind | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw_errno("cannot lock ", name);
  return false;
}

/// Writes all of `bytes`, or throws an `error` that mentions `name`.
inline void write_all(int file, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    auto const written = ::write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw_errno("cannot write ", name);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

/// Reads until `room` is full or the file ends, and returns the number of bytes read.
inline std::size_t read_into(int file, std::span<char> room, std::string_view name) {
  std::size_t filled = 0;
  while (filled < room.size()) {
    auto const count = ::read(file, &room[filled], room.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw_errno("cannot read ", name);
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
  return filled;
}

inline std::string read_up_to(int file, std::size_t size, std::string_view name) {
  std::string bytes(size, '\0');
  bytes.resize(read_into(file, bytes, name));
  return bytes;
}

} // namespace remit::detail
