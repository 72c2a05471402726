#pragma once

#include <remit/core/detail/posix.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/detail/files/file_table.hpp>

#include <ctime>
#include <filesystem>
#include <thread>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

namespace remit::detail {

using file_status = struct stat;

inline std::chrono::nanoseconds since_epoch(std::int64_t seconds, std::int64_t nanoseconds) {
  return std::chrono::seconds(seconds) + std::chrono::nanoseconds(nanoseconds);
}

/// Waits until the clock that stamps files, which lags by up to a tick, has passed `moment`. After that every
/// write is stamped later than `moment`, and no earlier write is.
inline void wait_for_file_clock(std::chrono::nanoseconds moment) {
  for (std::timespec now{}; ::clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0;) {
    auto const behind = moment - since_epoch(now.tv_sec, now.tv_nsec);
    if (behind.count() < 0 || behind > std::chrono::seconds(1)) return;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

inline file_stamp stamp_of(file_status const& status) {
  return {status.st_dev,
          status.st_ino,
          status.st_nlink,
          status.st_mode & 0777U,
          static_cast<std::size_t>(status.st_size),
          since_epoch(status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
          since_epoch(status.st_ctim.tv_sec, status.st_ctim.tv_nsec)};
}

/// Returns the file's mode, or nothing for a folder, a device, a pipe or a socket.
inline std::optional<file_mode> mode_of(file_status const& status) {
  if (S_ISLNK(status.st_mode)) return file_mode::link;
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return (status.st_mode & S_IXUSR) != 0 ? file_mode::executable : file_mode::regular;
}

/// Describes a link itself, not its target.
inline std::optional<file_status> status_at(int folder, char const* path) {
  file_status status{};
  if (::fstatat(folder, path, &status, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  return status;
}

/// Returns the stamp of what is at `path`, which is all zeros if there is nothing.
inline file_stamp stamp_at(int folder, std::string const& path) {
  auto const status = status_at(folder, path.c_str());
  return status ? stamp_of(*status) : file_stamp{};
}

inline std::optional<file_status> status_of(descriptor const& file) {
  file_status status{};
  if (!file || ::fstat(file.get(), &status) != 0) return std::nullopt;
  return status;
}

/// Opens a file for reading. The call never blocks, even if the path has become a pipe.
inline descriptor open_at(int folder, std::string const& path, int flags = O_NOFOLLOW) {
  return descriptor(::openat(folder, path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags));
}

/// Opens the subfolder `name`. The result is closed if `name` is a link or is not a folder.
inline descriptor open_inner(int folder, std::string const& name) {
  return open_at(folder, name, O_DIRECTORY | O_NOFOLLOW);
}

/// Opens the top of a checkout, or throws `error`.
inline descriptor open_top(std::filesystem::path const& root) {
  auto top = open_at(AT_FDCWD, root, O_DIRECTORY);
  if (!top) throw_errno("cannot open ", root.string());
  return top;
}

struct folder_entry {
  std::string name;
  bool is_folder;
};

/// Lists a folder; a closed descriptor gives no entries. Unlike `readdir`, this leaves the descriptor to its
/// owner.
inline std::vector<folder_entry> list_folder(descriptor const& folder) {
  std::vector<folder_entry> entries;
  std::array<dirent64, 32> records{};
  auto const* const start = reinterpret_cast<char const*>(records.data());
  ::lseek(folder.get(), 0, SEEK_SET);
  for (ssize_t size = 0;
       (size = ::getdents64(folder.get(), records.data(), sizeof records - sizeof(dirent64))) > 0;)
    for (auto const* at = start; at < start + size;) {
      auto const& entry = *reinterpret_cast<dirent64 const*>(at);
      at += entry.d_reclen;
      std::string name = &entry.d_name[0];
      auto const status = entry.d_type == DT_UNKNOWN ? status_at(folder.get(), name.c_str()) : std::nullopt;
      if (name != "." && name != "..")
        entries.push_back({std::move(name), status ? S_ISDIR(status->st_mode) : entry.d_type == DT_DIR});
    }
  return entries;
}

/// Calls `visit(name, is_folder)` for each entry that the folder has at the start.
void for_each_entry(descriptor const& folder, auto visit) {
  for (auto const& [name, is_folder] : list_folder(folder)) visit(name, is_folder);
}

inline std::string read_link(int folder, std::string const& path) {
  std::string target(max_path_bytes, '\0');
  auto const size = ::readlinkat(folder, path.c_str(), target.data(), target.size());
  return target.substr(0, size < 0 ? 0 : static_cast<std::size_t>(size));
}

/// Reads the file into `room`, which has the stamp's size, and returns whether the file still matches the
/// stamp. The stamp is compared on the open file after reading, so neither a write nor a link swapped into
/// the path can slip other bytes in.
inline bool read_stamped(int folder, std::string const& path, file_stamp const& stamp, std::span<char> room) {
  auto const file = open_at(folder, path);
  if (!file && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)) return false;
  if (!file) throw_errno("cannot open ", quote_path(path));
  auto const unchanged = [&] {
    auto const status = status_of(file);
    return status && stamp_of(*status) == stamp;
  };
  try {
    return read_into(file.get(), room, path) == room.size() && unchanged();
  } catch (error const&) {
    if (unchanged()) throw;
  }
  return false;
}

inline std::optional<std::string> read_stamped(int folder, std::string const& path, file_stamp const& stamp) {
  std::string bytes(stamp.size, '\0');
  return read_stamped(folder, path, stamp, bytes) ? std::optional(std::move(bytes)) : std::nullopt;
}

/// Reads a file of patterns, such as `.gitignore`. A missing file is empty. A file that this user may not
/// read could name anything, so it counts as `*`.
inline std::string read_rules(int folder, std::string const& path, int flags = O_NOFOLLOW) {
  auto const file = open_at(folder, path, flags);
  if (!file && errno != ELOOP && ::faccessat(folder, path.c_str(), F_OK, 0) == 0) return "*";
  auto const status = status_of(file);
  if (!status || !S_ISREG(status->st_mode)) return {};
  auto const size = stamp_of(*status).size;
  check_file_size(path, size);
  return read_up_to(file.get(), size, path);
}

} // namespace remit::detail
