#pragma once

#include <remit/core/detail/random.hpp>
#include <remit/transaction/state_folder.hpp>
#include <remit/workspace/detail/files/disk.hpp>

/// Manages the folders that checks and commands write in. Those may leave anything there, so nothing here
/// follows a link.
namespace remit::detail {

inline constexpr std::size_t max_scratch_depth = 256;

/// Opens a folder whatever permissions a program has given it. Returns a closed descriptor if `name` is not a
/// folder.
inline descriptor force_open(int folder, std::string const& name) {
  auto const status = status_at(folder, name.c_str());
  if (!status || !S_ISDIR(status->st_mode)) return {};
  if ((status->st_mode & S_IRWXU) != S_IRWXU) ::fchmodat(folder, name.c_str(), 0700, AT_SYMLINK_NOFOLLOW);
  return open_inner(folder, name);
}

inline void remove_tree(int folder, std::string const& name, std::size_t depth = 0) {
  if (::unlinkat(folder, name.c_str(), 0) == 0 || errno == ENOENT || depth > max_scratch_depth) return;
  auto const inner = force_open(folder, name);
  for_each_entry(inner, [&](std::string const& entry, bool) { remove_tree(inner.get(), entry, depth + 1); });
  ::unlinkat(folder, name.c_str(), AT_REMOVEDIR);
}

/// Opens the folder `name`, and first creates it in place of anything else that is there.
inline descriptor ensure_folder(descriptor const& folder, std::string const& name) {
  if (auto inner = force_open(folder.get(), name)) return inner;
  remove_tree(folder.get(), name);
  if (::mkdirat(folder.get(), name.c_str(), 0755) != 0)
    throw_errno("cannot make the scratch folder ", quote_path(name));
  return open_inner(folder.get(), name);
}

/// Works like `ensure_folder` for each folder of `path`, and returns the last.
inline descriptor ensure_folders(descriptor const& top, std::string_view path) {
  auto folder = open_inner(top.get(), ".");
  for (auto const name : split(path, '/')) folder = ensure_folder(folder, std::string(name));
  return folder;
}

/// Opens the folder of `path`, and removes whatever is at `path` itself.
inline descriptor clear_path(descriptor const& top, std::string_view path) {
  auto folder = ensure_folders(top, prefix_of(path));
  remove_tree(folder.get(), std::string(name_of(path)));
  return folder;
}

/// Owns a private folder, and removes it on destruction. The folder is locked meanwhile, so an unlocked one
/// belongs to a dead run.
class scratch_folder {
public:
  explicit scratch_folder(std::filesystem::path const& state) {
    make_private_folder(state / "scratch");
    // Another run may reclaim the folder after it is created and before it is locked.
    do {
      path_ = state / "scratch" / random_name();
      make_private_folder(path_);
      top_ = open_inner(AT_FDCWD, path_);
      if (!top_ && errno != ENOENT) throw_errno("cannot open ", path_.string());
    } while (!top_ || !try_flock(top_, LOCK_EX, path_.native()) || !status_at(AT_FDCWD, path_.c_str()));
  }
  scratch_folder(scratch_folder const&) = delete;
  scratch_folder& operator=(scratch_folder const&) = delete;
  ~scratch_folder() { remove_tree(AT_FDCWD, path_); }

  [[nodiscard]] std::filesystem::path const& path() const { return path_; }
  [[nodiscard]] descriptor const& top() const { return top_; }

private:
  std::filesystem::path path_;
  descriptor top_;
};

/// Removes the scratch folders of runs that died.
inline void reclaim_scratch(std::filesystem::path const& state) {
  if (state.empty()) return;
  auto const all = open_inner(AT_FDCWD, state / "scratch");
  for_each_entry(all, [&](std::string const& name, bool) {
    if (auto const each = open_inner(all.get(), name); each && ::flock(each.get(), LOCK_EX | LOCK_NB) == 0)
      remove_tree(all.get(), name);
  });
}

} // namespace remit::detail
