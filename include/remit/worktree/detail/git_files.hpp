#pragma once

#include <remit/workspace/detail/files/disk.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <map>

/// Decides what a sandbox shows of git's own files, and knows which of them are refs.
namespace remit::detail {

/// Maps each path at which a sandbox must not show the checkout's file to another file, or to null for none.
using override_map = std::map<std::string, file_ptr, std::less<>>;

inline void add_text(override_map& overrides, std::string const& path, std::string text) {
  overrides[path] = record_of(path, {share_bytes(std::move(text))});
}

/// Returns a git config with only the settings that say how to read the files. The others can hold tokens and
/// commands.
inline std::string masked_config(std::string_view config, bool keep_worktree) {
  constexpr std::array<std::string_view, 9> harmless{
      "filemode",       "symlinks",           "ignorecase",        "autocrlf", "eol",
      "sparsecheckout", "sparsecheckoutcone", "precomposeunicode", "active"};
  std::string kept = "[core]\n\trepositoryformatversion = 0\n";
  std::string_view section;
  for (auto const raw : split(config, '\n')) {
    auto const line = trim(raw.substr(0, raw.find_first_of("#;")));
    auto const name = lowercase(trim(line.substr(0, line.find('='))));
    if (line.starts_with('[')) section = line.substr(0, line.find(']') + 1);
    if ((section == "[core]" || section.starts_with("[submodule ")) &&
        (contains(harmless, name) || (keep_worktree && name == "worktree")))
      kept += cat(section, "\n\t", line, '\n');
  }
  return kept;
}

/// Replaces `.git` with a real git folder if it only points outside, as in a linked worktree or a submodule.
/// Returns the object store that the new folder borrows, or an empty path if nothing was replaced.
inline std::filesystem::path inline_git_folder(repository const& files, file_table const& disk,
                                               override_map& overrides) {
  auto const pointer = status_at(AT_FDCWD, (files.root() / ".git").c_str());
  if (!pointer || S_ISDIR(pointer->st_mode)) return {};
  auto const [own, common] = files.git_folders();
  auto const add_files = [&](auto const& self, std::filesystem::path const& from,
                             std::string const& path) -> void {
    if (auto const folder = open_inner(AT_FDCWD, from / path))
      for_each_entry(folder, [&](std::string const& name, bool) { self(self, from, cat(path, '/', name)); });
    else if (auto bytes = read_rules(AT_FDCWD, from / path); !bytes.empty())
      add_text(overrides, ".git/" + path, std::move(bytes));
  };
  for (auto const* const path : {"refs", "packed-refs", "shallow", "info/exclude"})
    add_files(add_files, common, path);
  for (auto const* const path : {"HEAD", "index", "info/sparse-checkout"}) add_files(add_files, own, path);
  for (auto const& entry : list_folder(open_inner(AT_FDCWD, own)))
    if (entry.name.starts_with("sharedindex.")) add_files(add_files, own, entry.name);
  // Submodules point outside too. They become plain folders.
  for (auto const& path : disk.hidden)
    if (path.ends_with("/.git") && !open_inner(AT_FDCWD, files.root() / path)) overrides[path] = {};
  auto objects = std::filesystem::canonical(common / "objects");
  add_text(overrides, ".git/refs/.keep", "");
  add_text(overrides, ".git/config", masked_config(read_rules(AT_FDCWD, common / "config"), false));
  add_text(overrides, ".git/objects/info/alternates", objects.native() + '\n');
  return objects;
}

/// Returns the part of `path` up to and including its first `.git`, or nothing if it has none.
inline std::string_view git_folder_of(std::string_view path) {
  for (auto rest = path; !rest.empty();)
    if (auto const name = take_until(rest, '/'); is_git_name(name)) return {path.begin(), name.end()};
  return {};
}

/// Tells whether `path`, which is in a git folder, says where a ref or the stash points, or contains such
/// files.
inline bool holds_refs(std::string_view path) {
  auto const names = split(path.substr(git_folder_of(path).size()), '/');
  if (names.empty()) return true;
  if (contains(names, "logs")) return path.ends_with("/refs/stash");
  return contains(names, "refs") || names.back() == "packed-refs" ||
         (names.back() == "HEAD" && names.front() != "worktrees");
}

} // namespace remit::detail
