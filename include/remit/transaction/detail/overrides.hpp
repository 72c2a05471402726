#pragma once

#include <remit/transaction/detail/git_mask.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <set>

namespace remit::detail {

/// Finds the secrets among the files that no snapshot lists: ignored ones, and git's.
class secret_finder {
public:
  secret_finder(repository const& files, override_map& into)
      : files_(files), into_(into), top_(open_at(AT_FDCWD, files.root(), O_DIRECTORY)) {}

  void look_at(std::string const& path) {
    auto const status = status_at(top_.get(), path.c_str());
    if (status) look_at(path, S_ISDIR(status->st_mode), true);
  }

private:
  /// Hides the secrets at or under `path`. Reading every file of a `node_modules` would take seconds, so
  /// inside a folder it reads only the files that have no extension, or are named like a credential file.
  void look_at(std::string const& path, bool is_folder, bool always_read) {
    files_.settings().cancel.check();
    auto const name = name_of(path);
    if (contains(split(path, '/'), ".git")) {
      if (!is_folder && name.starts_with("config"))
        into_[path] = masked_config(read_rules(top_.get(), path), path.find("/modules/") != npos);
      if (name.find("credential") != npos || name == "FETCH_HEAD") into_[path] = {};
      if (name == "objects" || name == "refs" || name == "logs") return;
    } else if (is_folder ? files_.is_closed(path) : is_secret(path, always_read || name.find('.') == npos)) {
      into_[path] = {};
      return;
    }
    if (is_folder)
      for_each_entry(open_inner(top_.get(), path), [&](std::string const& inner, bool deeper) {
        look_at(cat(path, '/', inner), deeper, false);
      });
  }

  [[nodiscard]] bool is_secret(std::string const& path, bool is_worth_reading) const {
    if (files_.is_secret(path)) return true;
    bool const is_suspect = classify_file(path) != file_class::ordinary;
    if ((!is_suspect && !is_worth_reading) || files_.is_exposed(path)) return false;
    auto const file = open_at(top_.get(), path);
    auto const status = status_of(file);
    if (!status || !S_ISREG(status->st_mode)) return false;
    auto const size = std::min(stamp_of(*status).size, is_suspect ? max_file_bytes : 16 * kibibyte);
    return files_.find_secret(path, read_up_to(file.get(), size, path)) != secret_kind::none;
  }

  repository const& files_;
  override_map& into_;
  descriptor top_;
};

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
inline override_map overrides_for(repository& files, file_table const& wanted, file_table const& disk) {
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

  secret_finder secrets(files, overrides);
  for (auto const& path : disk.hidden) secrets.look_at(path);
  return overrides;
}

} // namespace remit::detail
