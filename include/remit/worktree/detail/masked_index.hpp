#pragma once

#include <remit/workspace/detail/files/disk.hpp>
#include <remit/workspace/detail/git/git_open.hpp>

#include <set>

namespace remit::detail {

/// Returns git's index with the files at or under the `withheld` paths marked as absent on purpose, and as
/// they are in `HEAD`. Otherwise git would take each for deleted, and a plain `git diff` would print it.
/// Returns nothing if libgit2 cannot load this kind of index. `spare` names a file that may be overwritten.
inline std::optional<std::string> masked_index(std::filesystem::path const& git_folder,
                                               std::set<std::string, std::less<>> const& withheld,
                                               std::filesystem::path const& spare) {
  auto const repository = open_repository(git_folder, false);
  std::error_code failure;
  copy_file(git_folder / "index", spare, std::filesystem::copy_options::overwrite_existing, failure);
  c_handle<git_index, git_index_free> index;
  if (failure || git_index_open(out(index), spare.c_str()) < 0) return std::nullopt;

  for (auto at = git_index_entrycount(index.get()); at-- > 0;) {
    auto entry = *git_index_get_byindex(index.get(), at);
    std::string const path = entry.path;
    std::string_view folder = path;
    while (!folder.empty() && !withheld.contains(folder)) folder = parent_of(folder);
    if (folder.empty()) continue;
    if (c_handle<git_object, git_object_free> committed;
        git_revparse_single(out(committed), repository.get(), ("HEAD:" + path).c_str()) == 0) {
      entry.path = path.c_str();
      entry.id = *git_object_id(committed.get());
      entry.flags_extended |= GIT_INDEX_ENTRY_SKIP_WORKTREE;
      check_git(git_index_add(index.get(), &entry), "cannot hide ", quote_path(path), " from git");
    } else {
      check_git(git_index_remove(index.get(), path.c_str(), git_index_entry_stage(&entry)), "cannot hide ",
                quote_path(path), " from git");
    }
  }
  check_git(git_index_write(index.get()), "cannot write an index for the sandbox");
  return read_rules(AT_FDCWD, spare);
}

} // namespace remit::detail
