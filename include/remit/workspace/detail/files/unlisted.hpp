#pragma once

#include <remit/workspace/detail/files/disk.hpp>
#include <remit/workspace/repository.hpp>

namespace remit::detail {

/// Looks through the files that no snapshot lists: ignored ones, and git's.
class unlisted_scanner {
public:
  unlisted_scanner(repository const& files, unlisted_files& into)
      : files_(files), into_(into), top_(open_at(AT_FDCWD, files.root(), O_DIRECTORY)) {}

  void look_at(std::string const& path) {
    auto const status = status_at(top_.get(), path.c_str());
    if (status) look_at(path, S_ISDIR(status->st_mode), true);
  }

private:
  /// Finds the secrets at or under `path`. Reading every file of a `node_modules` would take seconds, so
  /// inside a folder it reads only the files that have no extension, or are named like a credential file.
  void look_at(std::string const& path, bool is_folder, bool always_read) {
    files_.settings().cancel.check();
    auto const name = name_of(path);
    if (contains(split(path, '/'), ".git")) {
      if (!is_folder && name.starts_with("config")) into_.git_configs.push_back(path);
      if (name.find("credential") != npos || name == "FETCH_HEAD") into_.git_secrets.push_back(path);
      if (name == "objects" || name == "refs" || name == "logs") return;
    } else if (is_folder ? files_.is_closed(path) : is_secret(path, always_read || name.find('.') == npos)) {
      into_.secrets.push_back({path});
      return;
    } else if (auto const status = is_folder ? std::nullopt : status_at(top_.get(), path.c_str())) {
      into_.digest += stable_hash(cat(path, stamp_of(*status).changed.count()));
      if (S_ISLNK(status->st_mode)) into_.links.push_back(files_.root() / path);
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
  unlisted_files& into_;
  descriptor top_;
};

} // namespace remit::detail
