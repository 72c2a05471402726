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

/// Returns the top of the checkout around `place`, or the folder of a bare repository. Throws `error`, with
/// the cause, if there is none or it cannot be opened.
REMIT_DECL std::filesystem::path repository_root(std::filesystem::path const& place);

namespace detail {

/// Returns `path` relative to `root`, if it is inside. Both are absolute, and links are not followed.
REMIT_DECL std::optional<std::string> relative_inside(std::filesystem::path const& root,
                                                      std::filesystem::path const& path);

/// Records enough to tell later which files have changed, without a list of them.
struct repository_mark {
  std::int64_t time = 0; ///< In nanoseconds since the epoch.
  std::string tree{};    ///< The tree of `HEAD` or of the revision; empty if there is no commit.
};

struct repository_settings {
  std::filesystem::path place = ".";
  std::optional<std::string> revision{};
  std::string base = "HEAD";
  std::vector<std::string> exposed{};
  std::vector<std::filesystem::path> closed{};
  secret_values secrets{};
  /// This callback gets the top of the checkout before anything in it is read, and returns one more folder to
  /// close.
  std::function<std::filesystem::path(std::filesystem::path const&)> on_open{};
  std::size_t pinned_bytes = 256 * mebibyte;
  std::size_t watched_folders = 100'000; ///< A checkout with more folders, ignored ones included, is scanned.
  std::shared_ptr<remit::capacity> capacity = detail::share<remit::capacity>();
  cancellation cancel{};
  std::optional<repository_mark> run_began{}; ///< The run's start, if that was before this opening.
};

/// Describes the files that no snapshot lists, as far as a sandbox must know them.
struct unlisted_files {
  struct secret {
    std::string path;
    bool is_committed =
        false; ///< Git's index has these very bytes, so its objects give them away in any case.

    bool operator==(secret const&) const = default;
  };

  std::vector<secret> secrets{};          ///< The secret files and closed folders, apart from git's own.
  std::vector<std::string> git_secrets{}; ///< The files of git's own that may have credentials in them.
  std::vector<std::string> git_configs{};
  /// Lists the ignored links that lead out of the checkout, that were there when the run began, and that no
  /// repository tracks. Each link in the checkout that one of them leads through is such a link too.
  std::vector<std::filesystem::path> links{};
  /// This number changes when an ignored or secret file does. Inside an ignored folder, it can miss a write
  /// through a hard link from elsewhere.
  std::uint64_t digest = 0;
  /// This number changes when a git config does. If `.git` is a file, it covers `HEAD`, the index and the
  /// refs.
  std::uint64_t git_digest = 0;

  bool operator==(unlisted_files const&) const = default;
};

/// Holds one run's files: a checkout or a revision, the base to compare it with, and the contents read so
/// far. It knows what is hidden, and `file_view` knows who may see what. The class is thread-safe.
class repository {
public:
  REMIT_DECL explicit repository(repository_settings settings);
  REMIT_DECL ~repository();

  [[nodiscard]] repository_settings const& settings() const { return settings_; }
  [[nodiscard]] bool is_checkout() const { return !settings_.revision; }
  [[nodiscard]] REMIT_DECL std::filesystem::path const& root() const;

  /// Returns this work tree's own git folder, and the one that it shares with other work trees.
  [[nodiscard]] REMIT_DECL std::pair<std::filesystem::path, std::filesystem::path> git_folders() const;
  /// Returns where git looks for hooks, if `core.hooksPath` is set.
  [[nodiscard]] REMIT_DECL std::filesystem::path git_hooks() const;

  /// Takes a snapshot of the files as they are now. The pointer stays the same until a visible file or the
  /// list of hidden paths changes. Once it pays, folders are watched and only the changed ones are listed
  /// again; `watcher` says what that cannot notice. Throws if the checkout has been moved.
  [[nodiscard]] REMIT_DECL snapshot_ptr snapshot();

  /// Starts to watch the checkout, so that each snapshot after the next lists only what has changed.
  /// `unlisted` does this too.
  REMIT_DECL void watch();

  /// Looks at the files that `disk`, the latest snapshot, leaves out. The pointer stays the same while the
  /// result does.
  [[nodiscard]] REMIT_DECL std::shared_ptr<unlisted_files const> unlisted(snapshot_ptr const& disk);

  /// Returns the files of the base, less those that a sparse checkout leaves out.
  [[nodiscard]] REMIT_DECL snapshot_ptr base();

  /// Returns a function that looks up single paths without a scan. That function always gives the same answer
  /// for a path, and is not thread-safe.
  [[nodiscard]] REMIT_DECL std::function<path_entry(std::string const&)> lookup() const;

  /// Returns the bytes of exactly this version of the file, or throws. It never returns newer bytes.
  [[nodiscard]] REMIT_DECL shared_bytes read(file_record const& file) const;

  /// Works like `read`, without a copy. The result points into the record, or else into `buffer`.
  [[nodiscard]] REMIT_DECL std::string_view peek(file_record const& file, std::string& buffer) const;
  /// Returns `content` as git would store it at the path of `stored`, whose own bytes are `stored_bytes`.
  [[nodiscard]] REMIT_DECL file_content as_stored(file_content content, file_record const& stored,
                                                  std::string_view stored_bytes) const;

  /// Returns the kind of secret that a file with this path and these bytes holds. An empty path skips the
  /// rules that go by name.
  [[nodiscard]] REMIT_DECL secret_kind find_secret(std::string_view path, std::string_view bytes) const;
  /// Returns whether the file holds a secret and is not exposed. The file's `secret` then says which kind.
  /// Passing `bytes` saves a read.
  [[nodiscard]] REMIT_DECL bool withholds(file_record const& file,
                                          std::optional<std::string_view> bytes = {}) const;

  /// Commits the changes on top of `HEAD`, or of the revision, as a new branch.
  REMIT_DECL void save_branch(std::string const& name, std::vector<file_change> changes,
                              std::string const& message);

  [[nodiscard]] REMIT_DECL bool is_closed(std::string_view path) const;
  [[nodiscard]] REMIT_DECL bool is_exposed(std::string_view path) const;
  [[nodiscard]] REMIT_DECL bool is_secret(std::string_view path) const;

  /// Returns whether git tracks a file at or under `path`, in the checkout's own repository.
  [[nodiscard]] REMIT_DECL bool tracks(std::string_view path) const;

  /// Returns whether git tracks a file at `path` that this sparse checkout does not have.
  [[nodiscard]] REMIT_DECL bool is_left_out(std::string_view path) const;

  /// Returns a mark for the moment when the repository was opened.
  [[nodiscard]] REMIT_DECL repository_mark mark() const;
  /// Returns the files of `now` that were written after `then`, and the committed or `known` files that have
  /// been deleted since.
  [[nodiscard]] REMIT_DECL std::set<std::string>
  changed_since(repository_mark const& then, file_table const& now, std::vector<std::string> known) const;
  /// Returns whether the file was written after the run began.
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
