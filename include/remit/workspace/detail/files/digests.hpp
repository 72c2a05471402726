#pragma once

#include <remit/workspace/detail/files/unlisted_rules.hpp>

namespace remit::detail {

inline std::uint64_t digest_of(std::string_view path, file_stamp const& stamp) {
  return stable_hash(cat(path, '/', stamp.inode, '/', stamp.size, '/', stamp.changed.count()));
}

/// Works like `digest_of`, but goes by the content of a small file, which may be rewritten under one stamp.
inline std::uint64_t content_digest(int top, std::string const& path, file_stamp const& stamp) {
  auto const bytes = stamp.size <= 16 * kibibyte ? read_start(top, path, stamp.size) : std::nullopt;
  return bytes ? stable_hash(cat(path, '/', *bytes)) : digest_of(path, stamp);
}

/// Keeps a digest of some files and folders in a git folder that lies outside the checkout.
class git_folder_digest {
public:
  /// `names` lists the entries of `git_folder` that count, separated by spaces.
  git_folder_digest(std::filesystem::path const& git_folder, std::string_view names, watcher& changes,
                    repository_settings const& settings)
      : names_(names), tree_(AT_FDCWD, changes, settings.capacity->threads, settings.cancel) {
    tree_.root().prefix = git_folder / "";
  }

  std::uint64_t update() {
    try {
      if (!tree_.update([&](folder& here) { list(here); }).empty()) digest_ = sum(tree_.root());
    } catch (...) {
      tree_.forget();
      throw;
    }
    return digest_;
  }

private:
  struct listing {
    std::uint64_t digest = 0;

    static bool continues(listing const& /*old*/) { return true; }
  };
  using folder = watched_tree<listing>::folder;

  void list(folder& here) {
    here.contents = {};
    for (auto const& [name, is_folder] : list_folder(tree_.open(here))) {
      auto const path = here.prefix + name;
      if (name.ends_with(".lock") || (&here == &tree_.root() && !is_one_of(name, names_))) continue;
      if (is_folder)
        here.folders.push_back({path + '/'});
      else if (auto const status = status_at(AT_FDCWD, path.c_str()))
        here.contents.digest += content_digest(AT_FDCWD, path, stamp_of(*status));
    }
  }

  static std::uint64_t sum(folder const& here) {
    auto digest = here.contents.digest;
    for (auto const& inner : here.folders) digest += sum(inner);
    return digest;
  }

  std::string_view names_;
  watched_tree<listing> tree_;
  std::uint64_t digest_ = 0;
};

} // namespace remit::detail
