#pragma once

#include <remit/workspace/detail/git/git_open.hpp>

#include <ctime>
#include <mutex>

namespace remit::detail {

/// Commits `changes` on top of `revision`, as a new branch. This is the one thing that remit writes in
/// `.git`.
inline void make_branch(std::filesystem::path const& place, std::string const& revision,
                        std::string const& name, std::span<file_change const> changes,
                        std::string const& message) {
  auto const repository = open_repository(place, true);
  auto const failed = cat("cannot make the branch ", name);
  c_handle<git_object, git_object_free> named;
  c_handle<git_commit, git_commit_free> parent;
  c_handle<git_tree, git_tree_free> tree;
  check_git(git_revparse_single(out(named), repository.get(), (revision + "^{commit}").c_str()), failed);
  check_git(git_commit_lookup(out(parent), repository.get(), git_object_id(named.get())), failed);
  check_git(git_commit_tree(out(tree), parent.get()), failed);

  // Deletions go first, in an update of their own, so that a file can take a folder's place.
  std::array<std::vector<git_tree_update>, 2> updates;
  for (auto const& [path, before, after] : changes) {
    git_tree_update update{after ? GIT_TREE_UPDATE_UPSERT : GIT_TREE_UPDATE_REMOVE,
                           {},
                           static_cast<git_filemode_t>(after.mode),
                           path.c_str()};
    c_handle<git_tree_entry, git_tree_entry_free> entry;
    if (after)
      check_git(
          git_blob_create_from_buffer(&update.id, repository.get(), after.bytes->data(), after.bytes->size()),
          failed);
    if (after || git_tree_entry_bypath(out(entry), tree.get(), path.c_str()) == 0)
      updates.at(after ? 1 : 0).push_back(update);
  }
  git_oid id{};
  for (auto const& batch : updates) {
    check_git(git_tree_create_updated(&id, repository.get(), tree.get(), batch.size(), batch.data()), failed);
    check_git(git_tree_lookup(out(tree), repository.get(), &id), failed);
  }

  c_handle<git_signature, git_signature_free> author;
  check_git(git_signature_new(out(author), "remit", "remit@localhost", std::time(nullptr), 0), failed);
  check_git(git_commit_create_v(&id, repository.get(), nullptr, author.get(), author.get(), nullptr,
                                message.c_str(), tree.get(), 1, parent.get()),
            failed);
  // libgit2 dates the reflog with `mktime`, which reloads the time zone under a lock that ThreadSanitizer
  // cannot see. This one, it can.
  static std::mutex time_zone;
  std::scoped_lock const lock(time_zone);
  c_handle<git_reference, git_reference_free> branch;
  check_git(git_reference_create(out(branch), repository.get(), ("refs/heads/" + name).c_str(), &id, 0,
                                 "remit: draft"),
            failed);
}

} // namespace remit::detail
