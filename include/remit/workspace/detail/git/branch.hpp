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
  auto* const git = repository.get();
  auto const check = [&](int status) { check_git(status, "cannot make the branch ", name); };
  c_handle<git_object, git_object_free> named;
  c_handle<git_commit, git_commit_free> parent;
  c_handle<git_tree, git_tree_free> tree;
  check(git_revparse_single(out(named), git, (revision + "^{commit}").c_str()));
  check(git_commit_lookup(out(parent), git, git_object_id(named.get())));
  check(git_commit_tree(out(tree), parent.get()));

  // Deletions go first, in an update of their own, so that a file can take a folder's place.
  std::array<std::vector<git_tree_update>, 2> updates;
  for (auto const& [path, before, after] : changes) {
    auto const action = after ? GIT_TREE_UPDATE_UPSERT : GIT_TREE_UPDATE_REMOVE;
    git_tree_update update{action, {}, static_cast<git_filemode_t>(after.mode), path.c_str()};
    c_handle<git_tree_entry, git_tree_entry_free> entry;
    if (after) check(git_blob_create_from_buffer(&update.id, git, after.bytes->data(), after.bytes->size()));
    if (after || git_tree_entry_bypath(out(entry), tree.get(), path.c_str()) == 0)
      updates.at(after ? 1 : 0).push_back(update);
  }
  git_oid id{};
  for (auto const& batch : updates) {
    check(git_tree_create_updated(&id, git, tree.get(), batch.size(), batch.data()));
    check(git_tree_lookup(out(tree), git, &id));
  }

  c_handle<git_signature, git_signature_free> author;
  check(git_signature_new(out(author), "remit", "remit@localhost", std::time(nullptr), 0));
  check(git_commit_create_v(&id, git, nullptr, author.get(), author.get(), nullptr, message.c_str(),
                            tree.get(), 1, parent.get()));
  // libgit2 dates the reflog with `mktime`, which reloads the time zone under a lock that ThreadSanitizer
  // cannot see. This mutex shows it that the calls are serialised.
  static std::mutex time_zone;
  std::scoped_lock const lock(time_zone);
  c_handle<git_reference, git_reference_free> branch;
  check(git_reference_create(out(branch), git, ("refs/heads/" + name).c_str(), &id, 0, "remit: draft"));
}

} // namespace remit::detail
