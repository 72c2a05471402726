#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/capacity.hpp>
#include <remit/core/config.hpp>
#include <remit/core/detail/secret_values.hpp>
#include <remit/core/detail/share.hpp>
#include <remit/workspace/detail/files/file_table.hpp>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace remit {

/// The top of the checkout around `place`, or the folder of a bare repository. Throws `error`, with the
/// cause, if there is none or it cannot be opened.
REMIT_DECL std::filesystem::path repository_root(std::filesystem::path const& place);

namespace detail {

/// `path` from the top of `root`, if it is inside. Both are absolute, and links are not followed.
REMIT_DECL std::optional<std::string> relative_inside(std::filesystem::path const& root,
                                                      std::filesystem::path const& path);

/// Enough to tell later, with no list of files, which of them have changed.
struct repository_mark {
  std::int64_t time = 0; ///< In nanoseconds since the epoch.
  std::string tree{};    ///< Of `HEAD`, or of the revision; empty if there is no commit.
};

struct repository_settings {
  std::filesystem::path place = ".";
  std::optional<std::string> revision{};
  std::string base = "HEAD";
  std::vector<std::string> exposed{};
  std::vector<std::filesystem::path> closed{};
  secret_values secrets{};
  /// Called with the top of the checkout, before anything in it is read. Returns one more folder to close.
  std::function<std::filesystem::path(std::filesystem::path const&)> on_open{};
  std::size_t pinned_bytes = 256 * mebibyte;
  std::shared_ptr<remit::capacity> capacity = detail::share<remit::capacity>();
  cancellation cancel{};
  std::optional<repository_mark> run_began{}; ///< If it was before this opening.
};

/// One run's files: a checkout or a revision, the base to compare it with, and the contents read so far.
/// It knows what is hidden, but not who may see what; that is `file_view`. Thread-safe.
class repository {
public:
  REMIT_DECL explicit repository(repository_settings settings);
  REMIT_DECL ~repository();
  repository(repository const&) = delete;
  repository& operator=(repository const&) = delete;

  [[nodiscard]] repository_settings const& settings() const { return settings_; }
  [[nodiscard]] bool is_checkout() const { return !settings_.revision; }
  [[nodiscard]] REMIT_DECL std::filesystem::path const& root() const;

  /// This work tree's own git folder, and the one that it shares with others.
  [[nodiscard]] REMIT_DECL std::pair<std::filesystem::path, std::filesystem::path> git_folders() const;
  /// Where git looks for hooks, if `core.hooksPath` is set.
  [[nodiscard]] REMIT_DECL std::filesystem::path git_hooks() const;

  /// The files as they are now.
  [[nodiscard]] REMIT_DECL snapshot_ptr snapshot();

  /// The files of the base, less those that a sparse checkout leaves out.
  [[nodiscard]] REMIT_DECL snapshot_ptr base();

  /// Finds single paths of a checkout with no scan. Each function gives one answer for a path, and is not
  /// thread-safe.
  [[nodiscard]] REMIT_DECL std::function<path_entry(std::string const&)> lookup() const;

  /// The bytes of this very version of the file, or an error: never newer ones.
  [[nodiscard]] REMIT_DECL shared_bytes read(file_record const& file) const;

  /// The same with no copy: they are in the record, or else in `buffer`.
  [[nodiscard]] REMIT_DECL std::string_view peek(file_record const& file, std::string& buffer) const;
  /// `content` as git would store it at the path of `stored`, whose own bytes are `stored_bytes`.
  [[nodiscard]] REMIT_DECL file_content as_stored(file_content content, file_record const& stored,
                                                  std::string_view stored_bytes) const;

  /// The secret that these bytes would be at `path`. An empty path leaves out the rules that go by name.
  [[nodiscard]] REMIT_DECL secret_kind find_secret(std::string_view path, std::string_view bytes) const;
  /// Whether the file has a secret in it, and is not exposed. The file's `secret` then says which kind. Give
  /// its bytes if you have them.
  [[nodiscard]] REMIT_DECL bool withholds(file_record const& file,
                                          std::optional<std::string_view> bytes = {}) const;

  /// Commits the changes on top of `HEAD`, or of the revision, as a new branch.
  REMIT_DECL void save_branch(std::string const& name, std::vector<file_change> changes,
                              std::string const& message);

  [[nodiscard]] REMIT_DECL bool is_closed(std::string_view path) const;
  [[nodiscard]] REMIT_DECL bool is_exposed(std::string_view path) const;
  [[nodiscard]] REMIT_DECL bool is_secret(std::string_view path) const;

  /// Whether git tracks a file at `path` that this sparse checkout does not have.
  [[nodiscard]] REMIT_DECL bool is_left_out(std::string_view path) const;

  /// The moment when this was opened.
  [[nodiscard]] REMIT_DECL repository_mark mark() const;
  /// The files of `now` that were written after `then`, and those that have gone of the committed and the
  /// `known` ones.
  [[nodiscard]] REMIT_DECL std::set<std::string>
  changed_since(repository_mark const& then, file_table const& now, std::vector<std::string> known) const;
  /// Whether the file was written after the run began.
  [[nodiscard]] REMIT_DECL bool is_newer_than_run(file_record const& file) const;

  /// If publishing `changes` would alter the ignore rules, returns the paths that are hidden before that.
  [[nodiscard]] REMIT_DECL std::vector<std::string> hidden_before(std::span<file_change const> changes);

  /// Treats these paths as ignored from now on, whatever the ignore files come to say.
  REMIT_DECL void keep_ignoring(std::span<std::string const> paths);

private:
  struct state;

  repository_settings settings_;
  std::unique_ptr<state> state_;
};

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/workspace/impl/repository.ipp>
#endif
