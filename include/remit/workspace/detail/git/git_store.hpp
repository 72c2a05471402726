#pragma once

#include <remit/core/detail/share.hpp>
#include <remit/core/environment.hpp>
#include <remit/workspace/detail/files/disk.hpp>
#include <remit/workspace/detail/git/git_open.hpp>

#include <git2/sys/repository.h>

#include <filesystem>
#include <mutex>

namespace remit::detail {

/// Describes an entry of a tree or of the index.
struct tracked_file {
  std::string path{};
  file_mode mode = file_mode::regular;
  object_id id{};
  std::optional<file_stamp> stamp{}; ///< The file as git last saw it equal to the blob, in 32-bit fields.
  bool in_index = false;
};

/// The files are ordered by path.
using tracked_files = std::vector<tracked_file>;

/// Gives read-only access to one repository's objects, index and settings. It takes no lock in `.git` and
/// writes nothing there. It is thread-safe: libgit2 shares the object database, and the rest is serialised
/// here.
class git_store {
public:
  /// Opens the repository around `place`, or with `search` off, only the one at `place`.
  git_store(std::filesystem::path const& place, bool search) : repository_(open_repository(place, search)) {
    git_dir_ = git_repository_path(repository_.get());
    common_dir_ = git_repository_commondir(repository_.get());
    if (auto const* const top = git_repository_workdir(repository_.get()))
      work_dir_ = std::filesystem::canonical(top);

    config_handle live;
    check_git(git_repository_config(out(live), repository_.get()), "cannot read git's settings");
    if (auto const global = environment_variable("GIT_CONFIG_GLOBAL"); !global.empty())
      git_config_add_file_ondisk(live.get(), global.c_str(), GIT_CONFIG_LEVEL_GLOBAL, repository_.get(), 1);
    git_config_add_file_ondisk(live.get(), (git_dir_ / "config.worktree").c_str(), GIT_CONFIG_LEVEL_APP,
                               repository_.get(), 0);
    check_git(git_config_snapshot(out(config_), live.get()), "cannot read git's settings");
    check_git(git_repository_odb(out(objects_), repository_.get()), "cannot open git's objects");
    // Attribute lookups would load the index, and some kinds of index do not load.
    c_handle<git_index, git_index_free> empty;
    check_git(git_index_new(out(empty)), "cannot make an index");
    git_repository_set_index(repository_.get(), empty.get());
  }

  [[nodiscard]] std::filesystem::path const& git_dir() const { return git_dir_; }
  [[nodiscard]] std::filesystem::path const& common_dir() const { return common_dir_; }
  /// Returns the top of the checkout, or an empty path for a bare repository.
  [[nodiscard]] std::filesystem::path const& work_dir() const { return work_dir_; }

  /// Reads a boolean setting. A value that is not a boolean, such as `core.autocrlf = input`, counts as true.
  [[nodiscard]] bool flag(char const* name, bool otherwise = false) const {
    std::scoped_lock const lock(mutex_);
    int value = 1;
    return git_config_get_bool(&value, config_.get(), name) == GIT_ENOTFOUND ? otherwise : value != 0;
  }

  /// Reads a setting that is a path, which is empty if it is not set. A relative path starts at the top of
  /// the checkout.
  [[nodiscard]] std::filesystem::path path_setting(char const* name) const {
    std::scoped_lock const lock(mutex_);
    git_text value;
    return git_config_get_path(&value.buffer, config_.get(), name) == 0 ? work_dir_ / value.str() : "";
  }

  /// Returns the tree of `revision`, or nothing for the `HEAD` of a repository with no commit yet.
  [[nodiscard]] std::optional<object_id> tree_of(std::string const& revision) const {
    std::scoped_lock const lock(mutex_);
    if (revision == "HEAD" && git_repository_head_unborn(repository_.get()) == 1) return std::nullopt;
    c_handle<git_object, git_object_free> named;
    c_handle<git_object, git_object_free> tree;
    auto const* const where =
        git_repository_is_shallow(repository_.get()) == 1 ? "' in this shallow clone" : "'";
    check_git(git_revparse_single(out(named), repository_.get(), revision.c_str()), "no revision '", revision,
              where);
    check_git(git_object_peel(out(tree), named.get(), GIT_OBJECT_TREE), "'", revision, "' is not a commit");
    return from_git(*git_object_id(tree.get()));
  }

  [[nodiscard]] tracked_files list_tree(std::optional<object_id> const& top) const {
    std::scoped_lock const lock(mutex_);
    tracked_files files;
    std::vector<tracked_file> trees;
    if (top) trees.push_back({.id = *top});
    for (std::size_t entries = 0; !trees.empty();) {
      auto const folder = std::move(trees.back());
      trees.pop_back();
      auto const oid = to_git(folder.id);
      c_handle<git_tree, git_tree_free> tree;
      check_git(git_tree_lookup(out(tree), repository_.get(), &oid), "cannot read the tree ",
                to_hex(folder.id));
      for (std::size_t at = 0; at < git_tree_entrycount(tree.get()); ++at) {
        auto const* const entry = git_tree_entry_byindex(tree.get(), at);
        tracked_file file{folder.path + git_tree_entry_name(entry),
                          static_cast<file_mode>(git_tree_entry_filemode(entry)),
                          from_git(*git_tree_entry_id(entry))};
        check_tree_size(++entries, file.path);
        bool const is_tree = git_tree_entry_type(entry) == GIT_OBJECT_TREE;
        if (is_tree) file.path += '/';
        (is_tree ? trees : files).push_back(std::move(file));
      }
    }
    std::ranges::sort(files, {}, &tracked_file::path);
    return files;
  }

  /// Returns the files that git tracks now. If the index does not load (split, sparse, or without its hash),
  /// `HEAD` is used instead. It has no stamps, so each file is then compared by content.
  [[nodiscard]] std::shared_ptr<tracked_files const> tracked() const {
    std::scoped_lock const lock(index_mutex_);
    auto const status = status_at(AT_FDCWD, (git_dir_ / "index").c_str());
    auto const stamp = status ? stamp_of(*status) : file_stamp{};
    if (!tracked_ || stamp != index_stamp_) {
      c_handle<git_index, git_index_free> index;
      bool const loads = status && git_index_open(out(index), (git_dir_ / "index").c_str()) == 0;
      tracked_ = share<tracked_files const>(loads ? list_index(*index, stamp) : list_tree(tree_of("HEAD")));
      index_stamp_ = stamp;
    }
    return tracked_;
  }

  /// Adds `folder` as an alternate, so that its objects can be read too.
  void add_alternate(std::filesystem::path const& folder) {
    check_git(git_odb_add_disk_alternate(objects_.get(), folder.c_str()), "cannot open ", folder.string());
  }

  /// Returns the blob's size, or nothing if the blob is missing, as in a partial clone.
  [[nodiscard]] std::optional<std::size_t> blob_size(object_id const& id) const {
    auto const oid = to_git(id);
    std::size_t size = 0;
    git_object_t type{};
    if (git_odb_read_header(&size, &type, objects_.get(), &oid) != 0) return std::nullopt;
    return size;
  }

  [[nodiscard]] std::string blob(object_id const& id) const {
    auto const oid = to_git(id);
    c_handle<git_odb_object, git_odb_object_free> object;
    check_git(git_odb_read(out(object), objects_.get(), &oid), "cannot read the blob ", to_hex(id));
    return {static_cast<char const*>(git_odb_object_data(object.get())), git_odb_object_size(object.get())};
  }

  /// Returns `bytes` after git's built-in conversions for storage: line endings and `ident`.
  [[nodiscard]] std::string as_stored(std::string const& path, std::string const& bytes) const {
    std::scoped_lock const lock(mutex_);
    c_handle<git_filter_list, git_filter_list_free> filters;
    git_text stored;
    check_git(git_filter_list_load(out(filters), repository_.get(), nullptr, path.c_str(), GIT_FILTER_TO_ODB,
                                   GIT_FILTER_ALLOW_UNSAFE),
              "cannot read the attributes of ", quote_path(path));
    if (!filters) return bytes;
    check_git(git_filter_list_apply_to_buffer(&stored.buffer, filters.get(), bytes.data(), bytes.size()),
              "cannot convert ", quote_path(path));
    return stored.str();
  }

private:
  static tracked_files list_index(git_index& index, file_stamp const& written) {
    tracked_files files;
    files.reserve(git_index_entrycount(&index));
    for (std::size_t at = 0; at < git_index_entrycount(&index); ++at) {
      auto const& entry = *git_index_get_byindex(&index, at);
      files.push_back({entry.path, static_cast<file_mode>(entry.mode), from_git(entry.id), {}, true});
      auto const modified = since_epoch(entry.mtime.seconds, entry.mtime.nanoseconds);
      // A file written in the same tick as the index may have been written again since, unnoticed.
      if (modified < written.modified && git_index_entry_stage(&entry) == 0)
        files.back().stamp = {.inode = entry.ino,
                              .size = entry.file_size,
                              .modified = modified,
                              .changed = since_epoch(entry.ctime.seconds, entry.ctime.nanoseconds)};
    }
    return files;
  }

  mutable std::mutex mutex_;
  repository_handle repository_;
  c_handle<git_odb, git_odb_free> objects_;
  config_handle config_;
  std::filesystem::path git_dir_, common_dir_, work_dir_;

  mutable std::mutex index_mutex_;
  mutable std::shared_ptr<tracked_files const> tracked_;
  mutable file_stamp index_stamp_;
};

} // namespace remit::detail
