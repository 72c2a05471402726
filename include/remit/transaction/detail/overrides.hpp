#pragma once

#include <remit/workspace/detail/files/disk.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <map>
#include <set>

/// Decides where a check must see something other than the checkout's files: edits, secrets and git's own
/// files.
namespace remit::detail {

/// Maps each path at which a check must not see the checkout's file to other content, or to no file.
using override_map = std::map<std::string, file_content>;

inline file_content text_content(std::string text, file_mode mode = file_mode::regular) {
  return {share_bytes(std::move(text)), mode};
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

/// Tells whether a file is committed source code, which a check sees even if it has a key in it, as tests
/// often do. A build without it would give a wrong result, and `.git` has the same bytes.
inline bool is_committed_code(file_record const& file) {
  static std::set<std::string_view> const code{"c",   "cc",  "cpp",   "cs",    "cxx", "go", "h",   "hh",
                                               "hpp", "ipp", "java",  "js",    "jsx", "kt", "php", "py",
                                               "rb",  "rs",  "scala", "swift", "ts",  "tsx"};
  return file.id && code.contains(std::string_view(file.path).substr(file.path.rfind('.') + 1));
}

/// Returns the overrides for a check: they apply the draft's edits, revert what has changed on disk since the
/// draft's snapshot, and hide the secrets.
inline override_map overrides_for(repository& files, file_table const& wanted, file_table const& disk,
                                  unlisted_files const& unlisted) {
  override_map overrides;
  std::vector<char> withheld(wanted.files.size());
  constexpr std::size_t batch = 256;
  parallel_for(
      files.settings().capacity->threads, core_count(), (withheld.size() / batch) + 1, [&](std::size_t part) {
        for (auto at = part * batch; at < std::min((part + 1) * batch, withheld.size()); ++at)
          withheld[at] = !is_committed_code(*wanted.files[at]) && files.withholds(*wanted.files[at]) ? 1 : 0;
      });

  auto there = disk.files.begin();
  for (std::size_t at = 0; at < wanted.files.size(); ++at) {
    auto const& file = wanted.files[at];
    for (; there != disk.files.end() && (*there)->path < file->path; ++there) overrides[(*there)->path] = {};
    bool const on_disk = there != disk.files.end() && (*there)->path == file->path;
    if (withheld[at] != 0)
      overrides[file->path] = {};
    else if (!on_disk || (*there)->stamp != file->stamp)
      overrides[file->path] = {files.read(*file), file->mode};
    there += on_disk ? 1 : 0;
  }
  for (; there != disk.files.end(); ++there) overrides[(*there)->path] = {};

  // Where a file has taken a folder's place, or a folder a file's, nothing is left to hide.
  std::erase_if(overrides, [&](auto const& each) {
    auto const& [path, content] = each;
    for (auto end = path.find('/'); !content && end != npos; end = path.find('/', end + 1))
      if (wanted.file_at(path.substr(0, end))) return true;
    return !wanted.file_at(path) && !wanted.under(path).empty();
  });

  for (auto const& secret : unlisted.secrets) overrides[secret.path] = {};
  for (auto const& path : unlisted.git_configs)
    overrides[path] =
        masked_config(read_rules(AT_FDCWD, files.root() / path), path.find("/modules/") != npos);
  for (auto const& path : unlisted.git_secrets) overrides[path] = {};
  return overrides;
}

} // namespace remit::detail
