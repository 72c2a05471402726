#pragma once

#include <remit/core/random.hpp>
#include <remit/workspace/impl/disk.ipp>

#include <cstdio>
#include <filesystem>
#include <map>

#include <sys/xattr.h>

namespace remit::detail {

[[noreturn]] inline void throw_conflict(std::string_view path) {
  throw conflict_error(quote_path(path) +
                       " was changed by someone else, so nothing was changed; read it again");
}

/// Opens the folder of `path` one name at a time, so that no link is followed. Missing folders are made and
/// added to `made`, if that is given; otherwise the result is closed.
inline descriptor open_folder_of(descriptor const& top, std::string_view path,
                                 std::vector<std::string>* made = nullptr) {
  auto folder = open_at(top.get(), ".", O_DIRECTORY);
  for (auto const name : split(prefix_of(path), '/')) {
    std::string const inner(name);
    if (made != nullptr && ::mkdirat(folder.get(), inner.c_str(), 0777) == 0)
      made->emplace_back(path.data(), name.data() + name.size());
    else if (made != nullptr && errno != EEXIST)
      throw_errno("cannot make the folder of ", quote_path(path));
    auto next = open_at(folder.get(), inner, O_DIRECTORY | O_NOFOLLOW);
    if (!next && errno == ENOENT) return next;
    if (!next && (errno == ENOTDIR || errno == ELOOP)) throw_conflict(path);
    if (!next) throw_errno("cannot open the folder of ", quote_path(path));
    folder = std::move(next);
  }
  return folder;
}

inline bool has_content(descriptor const& folder, std::string const& name, file_content const& content) {
  auto const status = folder ? status_at(folder.get(), name.c_str()) : std::nullopt;
  if (!status || !content) return !status && !content;
  if (mode_of(*status) != content.mode) return false;
  if (content.mode == file_mode::link) return read_link(folder.get(), name) == *content.bytes;
  auto const stamp = stamp_of(*status);
  return stamp.size == content.bytes->size() && read_stamped(folder.get(), name, stamp) == *content.bytes;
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

/// Renames within a folder, failing with `EEXIST` rather than replace anything.
inline bool move_within(descriptor const& folder, std::string const& from, std::string const& to) {
  if (::renameat2(folder.get(), from.c_str(), folder.get(), to.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno != EINVAL) return false;
  // The file system, NFS for one, takes no flags.
  if (!status_at(folder.get(), to.c_str()))
    return ::renameat(folder.get(), from.c_str(), folder.get(), to.c_str()) == 0;
  errno = EEXIST;
  return false;
}

/// Exchanges a file with its spare, in one step where the file system can.
inline bool exchange_within(descriptor const& folder, std::string const& spare, std::string const& name) {
  if (::renameat2(folder.get(), spare.c_str(), folder.get(), name.c_str(), RENAME_EXCHANGE) == 0) return true;
  auto const aside = spare + "~";
  if (errno != EINVAL || !move_within(folder, name, aside)) return false;
  bool const moved = move_within(folder, spare, name);
  return move_within(folder, aside, moved ? spare : name) && moved;
}

/// Writes each new version beside its file, then swaps them all in. What a swap displaces is compared with
/// what the change started from, so an edit that the user saves at the last instant is put back, not lost.
class publication {
public:
  publication(descriptor const& top, std::span<file_change const> changes) : top_(top), changes_(changes) {}
  publication(publication const&) = delete;
  publication& operator=(publication const&) = delete;

  /// Removes the spares, and folders that were made for nothing.
  ~publication() {
    auto const remove = [&](std::string const& path, int flags) {
      try {
        ::unlinkat(open_folder_of(top_, path).get(), std::string(name_of(path)).c_str(), flags);
      } catch (error const&) { // NOLINT(bugprone-empty-catch): the folder is gone, and the spare with it.
      }
    };
    for (std::size_t at = stranded_; at < changes_.size(); ++at) remove(spare_path(at), 0);
    for (; !made_.empty(); made_.pop_back()) remove(made_.back(), AT_REMOVEDIR);
  }

  void run() {
    for (std::size_t at = 0; at < changes_.size(); ++at)
      if (changes_[at].after) write_spare(at);
    std::size_t swapped = 0;
    try {
      for (auto const& change : changes_) {
        auto const folder = open_folder_of(top_, change.path);
        swap_in(folder, swapped, change.before, change.after);
        auto const displaced = spare(swapped++);
        if (change.before && !has_content(folder, displaced, change.before)) throw_conflict(change.path);
      }
    } catch (...) {
      swap_back(swapped);
      throw;
    }
    made_.clear();
  }

private:
  [[nodiscard]] std::string spare(std::size_t at) const { return cat(".remit-", name_, '-', at); }
  [[nodiscard]] std::string spare_path(std::size_t at) const {
    return cat(prefix_of(changes_[at].path), spare(at));
  }

  void write_spare(std::size_t at) {
    auto const& change = changes_[at];
    auto const shown = quote_path(change.path);
    auto const folder = open_folder_of(top_, change.path, &made_);
    bool const replaces = change.before && change.before.mode != file_mode::link;
    auto const old = replaces ? open_at(folder.get(), std::string(name_of(change.path))) : descriptor();
    if (auto const status = status_of(old); status && status->st_nlink > 1) {
      // Hard links that get the same new bytes stay linked.
      auto const [first, is_first] = linked_.try_emplace({status->st_ino, change.after.bytes.get()}, at);
      if (!is_first &&
          ::linkat(top_.get(), spare_path(first->second).c_str(), folder.get(), spare(at).c_str(), 0) == 0)
        return;
    }

    mode_t const mode_if_new = change.after.mode == file_mode::executable ? 0777 : 0666;
    descriptor const file(::openat(folder.get(), spare(at).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                   replaces || change.after.permissions ? 0600 : mode_if_new));
    if (!file) throw_errno("cannot write ", shown);
    write_all(file.get(), *change.after.bytes, shown);
    if (replaces)
      inherit_attributes(file, old, change);
    else if (change.after.permissions)
      set_permissions(file, *change.after.permissions, change);
    if (::fsync(file.get()) != 0) throw_errno("cannot write ", shown);
  }

  void swap_in(descriptor const& folder, std::size_t at, file_content const& from,
               file_content const& to) const {
    auto const& path = changes_[at].path;
    std::string const name(name_of(path));
    if (from && to && exchange_within(folder, spare(at), name)) return;
    if (!from && move_within(folder, spare(at), name)) return;
    if (!to && move_within(folder, name, spare(at))) return;
    if (errno == ENOENT || errno == EEXIST) throw_conflict(path);
    throw_errno("cannot replace ", quote_path(path));
  }

  void swap_back(std::size_t count) {
    for (stranded_ = count; stranded_ > 0; --stranded_) {
      auto const& change = changes_[stranded_ - 1];
      try {
        swap_in(open_folder_of(top_, change.path), stranded_ - 1, change.after, change.before);
      } catch (error const& failure) {
        throw error(cat("publishing failed, and the files up to ", quote_path(change.path),
                        " could not be put back (", failure.what(),
                        "); their old versions are beside them, named .remit-", name_, "-*"));
      }
    }
  }

  descriptor const& top_;
  std::span<file_change const> changes_;
  std::string name_ = random_name();
  std::vector<std::string> made_;
  std::map<std::pair<ino_t, void const*>, std::size_t> linked_;
  std::size_t stranded_ = 0; ///< The spares before this one hold the only copy of the user's files.
};

} // namespace remit::detail
