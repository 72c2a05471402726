#pragma once

#include <remit/core/config.hpp>
#include <remit/workspace/change.hpp>
#include <remit/workspace/detail/files/file_table.hpp>
#include <remit/workspace/detail/files/read_log.hpp>
#include <remit/workspace/paths.hpp>
#include <remit/workspace/repository.hpp>

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace remit::detail {

/// Holds the real path that a typed path resolved to, and what is there.
struct location {
  std::string path;
  path_entry entry;
};

inline location place_of(file_ptr const& file) { return {file->path, {path_entry::kind::file, file}}; }

/// Makes a record for content that is in memory.
inline file_ptr record_of(std::string path, file_content const& content) {
  auto file = std::make_shared<file_record>(std::move(path), content.mode);
  file->origin = {false, content.permissions};
  file->bytes = content.bytes;
  return file;
}

/// Tells whether two records, either of which may be null, are known to have the same mode and bytes.
inline bool is_same_file(repository const& source, file_ptr const& left, file_ptr const& right) try {
  if (left == right || !left || !right || left->mode != right->mode) return left == right;
  if (left->stamp && left->stamp == right->stamp) return true;
  std::array<std::string, 2> buffers;
  return source.peek(*left, buffers[0]) == source.peek(*right, buffers[1]);
} catch (error const&) {
  return false; // One of them is too large to read, or its version is gone.
}

/// Shows one agent its files: a snapshot or the live checkout, seen through the path rule, with the agent's
/// edits on top. Every tool goes through a view. A fork is a private copy of a view, and copies no file.
///
/// Only the const members are thread-safe.
class file_view {
public:
  /// Makes a live view, which follows the disk.
  file_view(std::shared_ptr<repository> source, path_scope scope)
      : source_(std::move(source)), scope_(std::move(scope)), live_(source_->lookup()) {}

  /// Makes a fixed view. A view from another machine passes that machine's `base`, which replaces the
  /// source's.
  file_view(std::shared_ptr<repository> source, path_scope scope, snapshot_ptr files, snapshot_ptr base)
      : source_(std::move(source)), scope_(std::move(scope)), snapshot_(std::move(files)),
        base_(std::move(base)) {}

  /// Returns a fixed copy of this view, with its edits as part of the snapshot.
  [[nodiscard]] file_view frozen() { return {source_, scope_, table(), base_}; }

  [[nodiscard]] REMIT_DECL file_view narrowed(std::span<std::string const> globs) const;

  /// Returns `globs`, escaped so that a name such as `[locale]` means only itself if a file or a folder here
  /// has that name.
  [[nodiscard]] REMIT_DECL std::vector<std::string>
  with_paths_escaped(std::span<std::string const> globs) const;

  /// Returns a view of the base, with the same scope.
  [[nodiscard]] file_view at_base() const {
    return {source_, scope_, base_ ? base_ : source_->base(), base_};
  }
  /// Returns a private copy to edit. The fork of a live view reads the disk afresh.
  [[nodiscard]] REMIT_DECL file_view fork() const;

  [[nodiscard]] repository& source() const { return *source_; }
  [[nodiscard]] path_scope const& scope() const { return scope_; }
  [[nodiscard]] read_log& log() { return log_; }

  /// Returns a typed path from the top of the repository, if it is absolute and lies inside. Returns any
  /// other path as it is.
  [[nodiscard]] REMIT_DECL std::string relative(std::string_view typed) const;

  /// Works like `relative`, for a glob.
  [[nodiscard]] REMIT_DECL std::string relative_glob(std::string_view glob) const;

  /// Says what to do about a link at the very end of a path.
  enum class last_link { follow, keep };

  /// Applies the path rule, and finds the file that `typed` names, or the free place for it. Throws
  /// `denied_error` if it is outside the repository or the scope, or is hidden.
  [[nodiscard]] REMIT_DECL location locate(std::string_view typed, last_link link = last_link::follow);

  /// Works like `locate`, for a file that must exist.
  [[nodiscard]] REMIT_DECL file_ptr open(std::string_view typed, last_link link = last_link::follow);

  /// Returns the real path of a file or folder to look under. The caller must check its files against the
  /// scope.
  [[nodiscard]] std::string start_of(std::string_view typed, last_link link = last_link::follow) {
    return resolve(clean_path(relative(typed)), link).path;
  }

  /// Returns the files in scope at or under `start`, by path.
  [[nodiscard]] REMIT_DECL std::vector<file_ptr> files_under(std::string_view start);

  /// Works like `files_under` for a typed path and a glob, but leaves out links that lead to no readable
  /// file. Throws `error` if there is nothing under the path.
  [[nodiscard]] REMIT_DECL std::vector<file_ptr> select(std::string_view typed, std::string const& glob);

  /// Returns the whole snapshot, whatever the scope.
  [[nodiscard]] REMIT_DECL snapshot_ptr table();

  /// Returns a view of these files alone, for a search of text that is not in the repository.
  [[nodiscard]] file_view showing(std::vector<file_ptr> files) const {
    return {source_, {}, share<file_table const>(file_table{std::move(files), {}}), base_};
  }

  [[nodiscard]] bool is_live() const { return live_ != nullptr; }
  /// Returns the snapshot under the edits, once `table` has been called.
  [[nodiscard]] snapshot_ptr const& base_snapshot() const { return snapshot_; }

  /// Returns the file's bytes. Throws `denied_error` if the file turns out to hold a secret.
  [[nodiscard]] REMIT_DECL shared_bytes read(file_record const& file) const;

  /// Reads the file's bytes and mode. A null `file` has no content.
  [[nodiscard]] file_content content_of(file_ptr const& file) const {
    return file ? file_content{read(*file), file->mode} : file_content{};
  }

  /// Returns how well the agent knows the file. A file that is older than the run counts as `aware`, even
  /// unread.
  [[nodiscard]] REMIT_DECL read_state read_state_of(file_record const& file) const;

  /// Says what an edit does to a file's other hard links.
  enum class hard_links { edit, leave };

  /// Creates, replaces or, with no content, deletes the file at a place that `locate` gave. The result
  /// inherits the read state of the file that it replaces, or else of `moved`.
  REMIT_DECL void put(location const& place, file_content content, file_record const* moved = nullptr,
                      hard_links others = hard_links::edit);

  /// Works like `put`, for content that the agent has not seen, such as a merge with others' work.
  REMIT_DECL void put_merged(location const& place, file_content content,
                             hard_links others = hard_links::edit);

  /// Returns the changes made by `put` since this was last called, in order.
  [[nodiscard]] std::vector<file_change> take_recent() { return std::exchange(recent_, {}); }

  /// Returns the net effect of every edit, by path.
  [[nodiscard]] REMIT_DECL std::vector<file_change> changes() const;

  /// Drops the edits after they have been published, when the checkout itself has them.
  void forget_edits() { edits_.clear(); }

private:
  struct edit {
    file_change change;
    file_ptr base; ///< Null for a new file.
    file_ptr now;  ///< Null for a deleted one.
  };

  /// Throws `denied_error` with the reason why `real`, where `typed` led, is hidden.
  [[noreturn]] REMIT_DECL void deny_hidden(std::string_view typed, std::string const& real) const;
  REMIT_DECL path_entry find(std::string const& path);
  REMIT_DECL location resolve(std::string const& path, last_link link);
  REMIT_DECL std::optional<std::uint32_t> permissions_of(std::string const& path,
                                                         file_record const* file) const;
  REMIT_DECL void check_creatable(std::string const& path) const;
  REMIT_DECL std::vector<file_ptr> other_hard_links(file_record const& file);
  REMIT_DECL void record(std::string const& path, file_ptr const& base, file_content before,
                         file_content after);

  std::shared_ptr<repository> source_;
  path_scope scope_;
  snapshot_ptr snapshot_; ///< A live view takes this only when something needs every file.
  snapshot_ptr base_;
  std::function<path_entry(std::string const&)> live_;
  std::map<std::string, edit, std::less<>> edits_;
  std::vector<file_change> recent_;
  read_log log_;
};

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/workspace/impl/view.ipp>
#endif
