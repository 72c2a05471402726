#pragma once

#include <remit/transaction/detail/scratch.hpp>
#include <remit/workspace/repository.hpp>

#include <map>

/// Decides what a check sees of git's own files.
namespace remit::detail {

/// Maps each path at which a check must not see the checkout's file to other content, or to no file.
using override_map = std::map<std::string, file_content>;

inline file_content text_content(std::string text, file_mode mode = file_mode::regular) {
  return {std::make_shared<std::string const>(std::move(text)), mode};
}

/// Returns a git config with only the settings that say how to read the files. The others can hold tokens and
/// commands.
inline file_content masked_config(std::string_view config, bool keep_worktree) {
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
  return text_content(std::move(kept));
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
      overrides[".git/" + path] = text_content(std::move(bytes));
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
  overrides[".git/refs/.keep"] = text_content("");
  overrides[".git/config"] = masked_config(read_rules(AT_FDCWD, common / "config"), false);
  overrides[".git/objects/info/alternates"] = text_content(objects.native() + '\n');
  return objects;
}

} // namespace remit::detail
