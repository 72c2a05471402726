#pragma once

#include <remit/transaction/detail/journal.hpp>

#include <cstdio>
#include <filesystem>

#include <sys/xattr.h>

namespace remit::detail {

[[noreturn]] inline void throw_conflict(std::string_view path) {
  throw conflict_error(quote_path(path) +
                       " was changed by someone else, so nothing was changed; read it again");
}

/// Opens the folder of `path` one name at a time, so that no link is followed. If a folder is missing it is
/// made, or else the result is closed.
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

/// Closed if the folder is gone, or is no longer a folder.
inline descriptor folder_if_there(descriptor const& top, std::string_view path) {
  try {
    return open_folder_of(top, path);
  } catch (conflict_error const&) {
    return {};
  }
}

/// Whether `path` is a folder, in `outer`, that will be empty of files once those that `goes` picks have
/// gone.
template <class Goes>
bool empties(descriptor const& outer, std::string const& path, Goes const& goes) {
  auto const folder = open_inner(outer.get(), std::string(name_of(path)));
  return folder && path.size() < max_path_bytes &&
         std::ranges::all_of(
             list_folder(folder),
             [&](folder_entry const& entry) {
               auto const inner = cat(path, '/', entry.name);
               return entry.is_folder ? empties(folder, inner, goes) : goes(inner);
             });
}

inline bool is_hollow(descriptor const& outer, std::string const& name) {
  return empties(outer, name, [](auto const&) { return false; });
}

/// Removes folders alone, so it cannot lose a file.
inline void remove_hollow(descriptor const& outer, std::string const& name) {
  auto const folder = open_inner(outer.get(), name);
  for_each_entry(folder, [&](std::string const& inner, bool) { remove_hollow(folder, inner); });
  ::unlinkat(outer.get(), name.c_str(), AT_REMOVEDIR);
}

/// What is on disk. A folder with no file in it is nothing. Anything else that is not a file or a link of
/// readable size reads as a submodule, which no change is.
inline file_content content_at(descriptor const& folder, std::string const& name) {
  auto const status = folder ? status_at(folder.get(), name.c_str()) : std::nullopt;
  if (!status || (S_ISDIR(status->st_mode) && is_hollow(folder, name))) return {};
  auto const stamp = stamp_of(*status);
  auto const mode = mode_of(*status);
  std::optional<std::string> bytes;
  if (mode == file_mode::link)
    bytes = read_link(folder.get(), name);
  else if (mode && stamp.size <= max_file_bytes)
    bytes = read_stamped(folder.get(), name, stamp);
  auto const kind = bytes && mode ? *mode : file_mode::submodule;
  return {std::make_shared<std::string const>(std::move(bytes).value_or("")), kind, stamp.permissions};
}

inline file_content content_of(descriptor const& top, std::string const& path) {
  return content_at(folder_if_there(top, path), std::string(name_of(path)));
}

/// The same, with any folder as nothing: one that took a file's place is judged by the files in it.
inline file_content file_content_of(descriptor const& top, std::string const& path) {
  return open_inner(folder_if_there(top, path).get(), std::string(name_of(path))) ? file_content{}
                                                                                  : content_of(top, path);
}

inline descriptor open_top(std::filesystem::path const& root) {
  auto top = open_at(AT_FDCWD, root, O_DIRECTORY);
  if (!top) throw_errno("cannot open ", root.string());
  return top;
}

/// Sets `permissions`, made executable or not if the change says otherwise than they do.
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

/// Renames, failing with `EEXIST` rather than replace anything.
inline bool move_between(descriptor const& source, std::string const& from, descriptor const& target,
                         std::string const& to) {
  if (::renameat2(source.get(), from.c_str(), target.get(), to.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno != EINVAL) return false;
  // The file system, NFS for one, takes no flags.
  if (!status_at(target.get(), to.c_str()))
    return ::renameat(source.get(), from.c_str(), target.get(), to.c_str()) == 0;
  errno = EEXIST;
  return false;
}

inline bool move_within(descriptor const& folder, std::string const& from, std::string const& to) {
  return move_between(folder, from, folder, to);
}

/// Exchanges a file with its spare, in one step where the file system can.
inline bool exchange_within(descriptor const& folder, std::string const& spare, std::string const& name) {
  if (::renameat2(folder.get(), spare.c_str(), folder.get(), name.c_str(), RENAME_EXCHANGE) == 0) return true;
  auto const aside = spare + "~";
  if (errno != EINVAL || !move_within(folder, name, aside)) return false;
  bool const moved = move_within(folder, spare, name);
  return move_within(folder, aside, moved ? spare : name) && moved;
}

} // namespace remit::detail
