#pragma once

#include <remit/core/detail/posix.hpp>
#include <remit/process/detail/toolchain_plan.hpp>

#include <sys/stat.h>

/// These functions prepare a sandbox's private home, and the layers that it has over the user's folders. No
/// process of the sandbox runs meanwhile.
namespace remit::detail {

/// Makes the folder `name` in `below`, and those on the way. An earlier command may have left anything
/// there, so whatever is in the way is replaced, and no link is followed.
inline std::filesystem::path make_folders(std::filesystem::path const& below,
                                          std::filesystem::path const& name) {
  auto top = below;
  auto const make = [&] {
    struct stat status{};
    if (::lstat(top.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
      if ((status.st_mode & S_IRWXU) != S_IRWXU) ::chmod(top.c_str(), S_IRWXU);
      return;
    }
    ::unlink(top.c_str());
    if (::mkdir(top.c_str(), 0755) != 0) throw_errno("cannot make ", top.native());
  };
  make();
  for (auto const& part : name) {
    top /= part;
    make();
  }
  return top;
}

/// Removes whatever is at `name` below `top`, makes the folders on the way, and returns the whole path.
inline std::filesystem::path make_room(std::filesystem::path const& top, std::filesystem::path const& name) {
  auto path = make_folders(top, name.parent_path()) / name.filename();
  if (std::error_code failed; remove_all(path, failed), failed)
    throw error(cat("cannot remove ", path.native(), ": ", failed.message()), error_kind::system);
  return path;
}

inline void make_link(std::filesystem::path const& top, std::filesystem::path const& name,
                      std::filesystem::path const& target) {
  std::error_code ignored;
  if (read_symlink(make_folders(top, name.parent_path()) / name.filename(), ignored) == target) return;
  if (::symlink(target.c_str(), make_room(top, name).c_str()) != 0)
    throw_errno("cannot make ", (top / name).native());
}

/// Returns where one of a shown folder's layers is, relative to the scratch folder.
inline std::filesystem::path layer_name(shown_folder const& folder, std::string_view layer) {
  return cat("layers/", stable_hash(folder.real.native()), '-', layer);
}

/// Returns a layer that hides the folder's credentials from an overlay.
inline std::filesystem::path make_masks(std::filesystem::path const& scratch, shown_folder const& folder) {
  auto const layer = make_folders(scratch, layer_name(folder, "masks"));
  auto masked = folder.masked;
  masked.push_back(folder.real / "credentials.toml"); // The user may log in to Cargo during the run.
  for (auto const& each : masked) {
    auto const name = each.lexically_relative(folder.real);
    auto const whiteout = make_folders(layer, name.parent_path()) / name.filename();
    if (::mknod(whiteout.c_str(), S_IFCHR, 0) != 0 && errno != EEXIST)
      throw_errno("cannot make ", whiteout.native());
  }
  return layer;
}

/// Fills `mirror` with the top `depth` levels of `source`. What lies deeper, and any file that programs do
/// not write, is a link to the original. The sandbox finds each original at its real path below `originals`.
inline void fill_mirror(std::filesystem::path const& mirror, std::filesystem::path const& source, int depth,
                        shown_folder const& folder, std::filesystem::path const& originals) {
  auto const state_files = split(toolchain_table::state_files, ' ');
  std::error_code ignored;
  for (auto const& entry : std::filesystem::directory_iterator(source, ignored)) {
    auto const& path = entry.path();
    auto const copy = mirror / path.filename();
    auto const ends_name = [&](std::string_view end) { return path.native().ends_with(end); };
    bool const is_whole = is_within_any(path, folder.parts);
    bool const is_link = entry.is_symlink(ignored);
    if (!is_whole && !contains_any(path, folder.parts)) continue;
    if (!is_link && entry.is_directory(ignored) && (depth > 1 || !is_whole || is_empty(path, ignored))) {
      create_directory(copy, ignored);
      fill_mirror(copy, path, depth - 1, folder, originals);
    } else if (is_link) {
      // A relative link that leaves the folder would lead nowhere from the mirror.
      auto const target = read_symlink(path, ignored);
      auto const absolute = (source / target).lexically_normal();
      create_symlink(is_within(absolute, folder.real) ? target : absolute, copy, ignored);
    } else if (entry.is_regular_file(ignored) && std::ranges::any_of(state_files, ends_name)) {
      copy_file(path, copy, ignored);
    } else {
      create_symlink(originals / path.relative_path(), copy, ignored);
    }
  }
}

/// Returns a private folder that stands for a shown one where there is no overlay. It is filled only once,
/// before any command can have written in it.
inline std::filesystem::path make_mirror(std::filesystem::path const& scratch, shown_folder const& folder,
                                         std::filesystem::path const& originals) {
  auto const name = layer_name(folder, cat("mirror-", stable_hash(originals.native())));
  bool const is_new = ::access((scratch / name).c_str(), F_OK) != 0;
  auto mirror = make_folders(scratch, name);
  auto const depth = folder.cache ? folder.cache->depth : 1;
  if (is_new && depth > 0) fill_mirror(mirror, folder.real, depth, folder, originals);
  return mirror;
}

} // namespace remit::detail
