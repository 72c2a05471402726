#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/workspace/detail/files/disk.hpp>
#include <remit/workspace/detail/git/git_open.hpp>

#include <set>

namespace remit::detail {

/// Says what a tree has under one name. The mode is 0 if it has nothing.
struct tree_entry {
  object_id id{};
  std::uint32_t mode = 0;

  bool operator==(tree_entry const&) const = default;
  explicit operator bool() const { return mode != 0; }

  [[nodiscard]] tree_entry if_folder() const { return mode == GIT_FILEMODE_TREE ? *this : tree_entry{}; }
  [[nodiscard]] tree_entry if_file() const { return mode == GIT_FILEMODE_TREE ? tree_entry{} : *this; }
};

/// Pairs what two commits have at one path.
struct tree_change {
  std::string path{};
  tree_entry before{};
  tree_entry after{};
};

/// Holds what a walk needs to know about a commit.
struct commit_node {
  object_id id{};
  tree_entry tree{};
  std::int64_t time = 0;
  std::vector<object_id> parents{};
  bool is_boundary = false; ///< A shallow clone ends here, so `parents` is empty.
};

/// Holds what a person wrote in a commit, as raw bytes.
struct commit_text {
  std::string author;
  std::chrono::year_month_day date; ///< The date is in the author's time zone.
  std::string message;
};

/// Reads commits, trees and blobs. It opens the repository for itself, and is for one thread.
class history_reader {
public:
  history_reader(std::filesystem::path const& git_folder, cancellation const& cancel)
      : git_(open_repository(git_folder, true)), cancel_(cancel) {
    // libgit2 before 1.7 does not know where a shallow clone ends.
    auto const listed = read_rules(AT_FDCWD, cat(git_repository_commondir(git_.get()), "shallow"));
    for (auto const line : split(listed, '\n'))
      if (git_oid id{}; git_oid_fromstrn(&id, line.data(), line.size()) == 0) boundary_.insert(from_git(id));
  }

  [[nodiscard]] bool is_shallow() const { return !boundary_.empty(); }

  /// Returns the commit that `revision` names, if it names one.
  [[nodiscard]] std::optional<object_id> find_commit(std::string const& revision) const {
    c_handle<git_object, git_object_free> named;
    c_handle<git_object, git_object_free> commit;
    if (git_revparse_single(out(named), git_.get(), revision.c_str()) != 0) return std::nullopt;
    if (git_object_peel(out(commit), named.get(), GIT_OBJECT_COMMIT) != 0) return std::nullopt;
    return from_git(*git_object_id(commit.get()));
  }

  /// Returns the commits that branches and tags name. The stash and notes are neither.
  [[nodiscard]] std::vector<object_id> tips() const {
    c_handle<git_reference_iterator, git_reference_iterator_free> names;
    check_git(git_reference_iterator_new(out(names), git_.get()), "cannot list the branches");
    std::vector<object_id> found;
    for (char const* name = nullptr; git_reference_next_name(&name, names.get()) == 0;)
      if (starts_with_any(name, {"refs/heads/", "refs/remotes/", "refs/tags/"}))
        if (auto const id = find_commit(name)) found.push_back(*id);
    return found;
  }

  [[nodiscard]] commit_node node(object_id const& id) const {
    auto const commit = load_commit(id);
    commit_node made{.id = id,
                     .tree = {from_git(*git_commit_tree_id(commit.get())), GIT_FILEMODE_TREE},
                     .time = git_commit_time(commit.get()),
                     .is_boundary = boundary_.contains(id)};
    for (unsigned at = 0; !made.is_boundary && at < git_commit_parentcount(commit.get()); ++at)
      made.parents.push_back(from_git(*git_commit_parent_id(commit.get(), at)));
    return made;
  }

  [[nodiscard]] commit_text text(object_id const& id) const {
    auto const commit = load_commit(id);
    auto const& author = *git_commit_author(commit.get());
    auto const day = (author.when.time / 60 + author.when.offset) / 60 / 24;
    return {author.name, std::chrono::sys_days(std::chrono::days(day)), git_commit_message(commit.get())};
  }

  /// Returns the shortest form of the id that names only this commit.
  [[nodiscard]] std::string short_id(object_id const& id) const {
    auto const oid = to_git(id);
    c_handle<git_object, git_object_free> commit;
    git_text digits;
    check_git(git_object_lookup(out(commit), git_.get(), &oid, GIT_OBJECT_COMMIT), "cannot read a commit");
    check_git(git_object_short_id(&digits.buffer, commit.get()), "cannot shorten ", to_hex(id));
    return digits.str();
  }

  [[nodiscard]] tree_entry entry_in(tree_entry const& folder, std::string const& name) const {
    return entry_named(load_tree(folder), name.c_str());
  }

  /// Returns the file's bytes, or nothing if the blob is missing, as in a partial clone, or is too large.
  [[nodiscard]] std::optional<std::string> bytes(tree_entry const& file) const {
    cancel_.check();
    if (file.mode == GIT_FILEMODE_COMMIT) return cat("Subproject commit ", to_hex(file.id), '\n');
    auto const oid = to_git(file.id);
    c_handle<git_odb, git_odb_free> objects;
    c_handle<git_odb_object, git_odb_object_free> blob;
    std::size_t size = 0;
    git_object_t type{};
    check_git(git_repository_odb(out(objects), git_.get()), "cannot open git's objects");
    if (git_odb_read_header(&size, &type, objects.get(), &oid) != 0 || size > max_file_bytes)
      return std::nullopt;
    check_git(git_odb_read(out(blob), objects.get(), &oid), "cannot read the blob ", to_hex(file.id));
    return std::string(static_cast<char const*>(git_odb_object_data(blob.get())), size);
  }

  /// Calls `test` on each file that differs at or under `top`, until it returns true. It reads only the
  /// folders that differ and that `enters` accepts.
  bool any_change(tree_change top, auto enters, auto test) const {
    std::vector<tree_change> pending{std::move(top)};
    for (std::size_t count = 0; !pending.empty();) {
      auto const next = std::move(pending.back());
      pending.pop_back();
      check_tree_size(++count, next.path);
      tree_change const file{next.path, next.before.if_file(), next.after.if_file()};
      if (file.before != file.after && test(file)) return true;
      if (next.before.if_folder() != next.after.if_folder() && enters(next.path)) add_entries(next, pending);
    }
    return false;
  }

private:
  using tree_handle = c_handle<git_tree, git_tree_free>;

  [[nodiscard]] c_handle<git_commit, git_commit_free> load_commit(object_id const& id) const {
    cancel_.check();
    auto const oid = to_git(id);
    c_handle<git_commit, git_commit_free> commit;
    check_git(git_commit_lookup(out(commit), git_.get(), &oid), "cannot read a commit");
    return commit;
  }

  /// Returns a null handle if `folder` is not one.
  [[nodiscard]] tree_handle load_tree(tree_entry const& folder) const {
    cancel_.check();
    auto const oid = to_git(folder.id);
    tree_handle tree;
    if (folder.if_folder())
      check_git(git_tree_lookup(out(tree), git_.get(), &oid),
                "cannot read an earlier folder, which a partial clone may lack");
    return tree;
  }

  static tree_entry entry_named(tree_handle const& tree, char const* name) {
    auto const* const entry = tree ? git_tree_entry_byname(tree.get(), name) : nullptr;
    if (entry == nullptr) return {};
    return {from_git(*git_tree_entry_id(entry)), static_cast<std::uint32_t>(git_tree_entry_filemode(entry))};
  }

  /// Adds the entries in which the two versions of `folder` differ.
  void add_entries(tree_change const& folder, std::vector<tree_change>& changes) const {
    auto const before = load_tree(folder.before);
    auto const after = load_tree(folder.after);
    auto const prefix = folder.path.empty() ? "" : folder.path + '/';
    for (auto const* const side : {&before, &after})
      for (std::size_t at = 0; *side && at < git_tree_entrycount(side->get()); ++at) {
        auto const* const name = git_tree_entry_name(git_tree_entry_byindex(side->get(), at));
        auto const old = entry_named(before, name);
        if (side == &after && old) continue;
        if (auto const now = entry_named(after, name); old != now)
          changes.push_back({prefix + name, old, now});
      }
  }

  repository_handle git_;
  cancellation const& cancel_;
  std::set<object_id> boundary_;
};

} // namespace remit::detail
