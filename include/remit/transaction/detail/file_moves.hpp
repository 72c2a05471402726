#pragma once

#include <remit/transaction/detail/journal.hpp>

#include <cstdio>

#include <sys/xattr.h>

namespace remit::detail {

[[noreturn]] inline void throw_conflict(std::string_view path) {
  throw conflict_error(quote_path(path) +
                       " was changed by someone else, so nothing was changed; read it again");
}

/// Opens the folder of `path` one name at a time, so that no link is followed. A missing folder is created if
/// `make` is set, and otherwise gives a closed descriptor.
inline descriptor open_folder_of(descriptor const& top, std::string_view path, bool make = false) {
  auto folder = open_at(top.get(), ".", O_DIRECTORY);
  for (auto const name : split(prefix_of(path), '/')) {
    std::string const inner(name);
    if (make && ::mkdirat(folder.get(), inner.c_str(), 0777) == 0)
      sync_folder(folder);
    else if (make && errno != EEXIST)
      throw_errno("cannot make the folder of ", quote_path(path));
    auto next = open_at(folder.get(), inner, O_DIRECTORY | O_NOFOLLOW);
    if (!next && errno == ENOENT) return next;
    if (!next && (errno == ENOTDIR || errno == ELOOP)) throw_conflict(path);
    if (!next) throw_errno("cannot open the folder of ", quote_path(path));
    folder = std::move(next);
  }
  return folder;
}

/// Opens the folder of `path`. Returns a closed descriptor if the folder is gone, or is no longer a folder.
inline descriptor try_open_folder_of(descriptor const& top, std::string_view path) try {
  return open_folder_of(top, path);
} catch (conflict_error const&) {
  return {};
}

/// Tells whether `path` is a folder in `outer` that will have no files once those that `is_deleted` accepts
/// are gone.
bool would_be_empty(descriptor const& outer, std::string const& path, auto const& is_deleted) {
  auto const folder = open_inner(outer.get(), std::string(name_of(path)));
  if (!folder || path.size() >= max_path_bytes) return false;
  return std::ranges::all_of(list_folder(folder), [&](folder_entry const& entry) {
    auto const inner = cat(path, '/', entry.name);
    return entry.is_folder ? would_be_empty(folder, inner, is_deleted) : is_deleted(inner);
  });
}

inline bool has_no_files(descriptor const& outer, std::string const& name) {
  return would_be_empty(outer, name, [](auto const&) { return false; });
}

/// Removes a tree of empty folders. It removes only folders, so it cannot lose a file.
inline void remove_empty_folders(descriptor const& outer, std::string const& name) {
  auto const folder = open_inner(outer.get(), name);
  for_each_entry(folder, [&](std::string const& inner, bool) { remove_empty_folders(folder, inner); });
  ::unlinkat(outer.get(), name.c_str(), AT_REMOVEDIR);
}

/// Reads what is on disk at `path`. A folder with no file in it counts as absent. Anything else that is not a
/// link, or a file of readable size, reads as a submodule, which matches no change.
inline file_content content_of(descriptor const& top, std::string const& path) {
  auto const folder = try_open_folder_of(top, path);
  std::string const name(name_of(path));
  auto const status = folder ? status_at(folder.get(), name.c_str()) : std::nullopt;
  if (!status || (S_ISDIR(status->st_mode) && has_no_files(folder, name))) return {};
  auto const stamp = stamp_of(*status);
  auto const mode = mode_of(*status);
  std::optional<std::string> bytes;
  if (mode == file_mode::link)
    bytes = read_link(folder.get(), name);
  else if (mode && stamp.size <= max_file_bytes)
    bytes = read_stamped(folder.get(), name, stamp);
  auto const kind = bytes && mode ? *mode : file_mode::submodule;
  return {share_bytes(std::move(bytes).value_or("")), kind, stamp.permissions};
}

/// Works as `content_of` does, but counts any folder as absent. A folder that took a file's place is judged
/// by the files in it.
inline file_content file_content_of(descriptor const& top, std::string const& path) {
  return open_inner(try_open_folder_of(top, path).get(), std::string(name_of(path))) ? file_content{}
                                                                                     : content_of(top, path);
}

/// Sets `permissions`, with the executable bits adjusted to the change's mode.
inline void set_permissions(descriptor const& file, mode_t permissions, file_change const& change) {
  bool const executable = change.after.mode == file_mode::executable;
  if (executable != ((permissions & S_IXUSR) != 0))
    permissions = executable ? permissions | S_IXUSR | ((permissions & 0444U) >> 2U) : permissions & ~0111U;
  if (::fchmod(file.get(), permissions) != 0)
    throw_errno("cannot keep the mode of ", quote_path(change.path));
}

/// Gives `file` the owner, permissions and extended attributes of `old`, as far as this user may.
inline void inherit_attributes(descriptor const& file, descriptor const& old, file_change const& change) {
  auto const status = status_of(old);
  if (!status) throw_conflict(change.path);
  if (::fchown(file.get(), status->st_uid, status->st_gid) != 0)
    std::ignore = ::fchown(file.get(), static_cast<uid_t>(-1), status->st_gid);

  std::string names(64 * kibibyte, '\0');
  std::string value(names);
  names.resize(
      static_cast<std::size_t>(std::max<ssize_t>(::flistxattr(old.get(), names.data(), names.size()), 0)));
  for (auto const name : split(names, '\0')) {
    std::string const key(name);
    if (auto const size = ::fgetxattr(old.get(), key.c_str(), value.data(), value.size()); size >= 0)
      ::fsetxattr(file.get(), key.c_str(), value.data(), static_cast<std::size_t>(size), 0);
  }

  set_permissions(file, status->st_mode & 07777U, change);
}

/// Renames a file, and fails with `EEXIST` rather than replace anything.
inline bool move_between(descriptor const& source, std::string const& from, descriptor const& target,
                         std::string const& to) {
  if (::renameat2(source.get(), from.c_str(), target.get(), to.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno != EINVAL) return false;
  // Some file systems, such as NFS, take no flags.
  if (!status_at(target.get(), to.c_str()))
    return ::renameat(source.get(), from.c_str(), target.get(), to.c_str()) == 0;
  errno = EEXIST;
  return false;
}

inline bool move_within(descriptor const& folder, std::string const& from, std::string const& to) {
  return move_between(folder, from, folder, to);
}

/// Exchanges a file with its staged file, atomically if the file system can.
inline bool exchange_within(descriptor const& folder, std::string const& staged, std::string const& name) {
  if (::renameat2(folder.get(), staged.c_str(), folder.get(), name.c_str(), RENAME_EXCHANGE) == 0)
    return true;
  auto const aside = staged + "~";
  if (errno != EINVAL || !move_within(folder, name, aside)) return false;
  bool const moved = move_within(folder, staged, name);
  return move_within(folder, aside, moved ? staged : name) && moved;
}

} // namespace remit::detail
