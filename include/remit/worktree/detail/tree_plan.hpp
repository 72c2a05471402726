#pragma once

#include <remit/workspace/detail/files/view.hpp>
#include <remit/worktree/detail/git_files.hpp>
#include <remit/worktree/detail/masked_index.hpp>
#include <remit/worktree/worktree.hpp>

#include <set>

namespace remit::detail {

/// Tells whether a path is source code or a test's fixture. A build without such a file gives a wrong result,
/// so a command sees a committed one even if it has a key in it.
inline bool is_code_or_fixture(std::string_view path) {
  return is_one_of(path.substr(path.rfind('.') + 1),
                   "c cc cpp cs cxx go h hh hpp ipp java js jsx kt php py rb rs scala swift ts tsx") ||
         std::ranges::any_of(split(parent_of(path), '/'), [](std::string_view folder) {
           return is_one_of(lowercase(folder), "test tests __tests__ testdata test-data test_data testing "
                                               "fixture fixtures __fixtures__ spec");
         });
}

/// Says what a sandbox shows at the checkout's path: the agent's files, with what differs from the disk
/// listed as overrides. Those apply the draft's edits, revert what has changed on disk since the draft's
/// snapshot, and hide the secrets. A plan never changes.
class tree_plan {
public:
  /// Holds all that a plan is made from, so that the plan can be used again while these are the same.
  struct inputs {
    snapshot_ptr base;
    std::vector<file_change> edits;
    snapshot_ptr disk;
    std::shared_ptr<unlisted_files const> unlisted;
    file_stamp index;

    bool operator==(inputs const&) const = default;
  };

  /// `scratch` is a folder for temporary files.
  tree_plan(file_view& view, worktree_use use, inputs from, std::filesystem::path const& scratch)
      : made_from(std::move(from)), wanted(view.table()),
        shows_checkout(use == worktree_use::checks || view.scope().is_everything()), use_(use) {
    auto const& files = view.source();
    if (!shows_checkout) keep_only(view.scope());
    compare_with(shows_checkout ? std::span(made_from.disk->files) : std::span<file_ptr const>());
    hide_emptied_folders();
    // A record does not have the permissions that its file kept when it was moved.
    for (auto const& edit : made_from.edits)
      if (edit.after && wanted->file_at(edit.path)) overrides[edit.path] = record_of(edit.path, edit.after);
    hide_secret_sources(files);
    for (auto const& [path, is_committed] : made_from.unlisted->secrets)
      if (shows_checkout ? !(is_committed && shows_committed(path)) : view.scope().contains(path))
        withhold(path);
    if (shows_checkout) mask_git_files(files, scratch);
  }

  /// Tells whether any override is at or under `path`.
  [[nodiscard]] bool overrides_within(std::string const& path) const {
    auto const next = overrides.lower_bound(path + '/');
    return overrides.contains(path) || (next != overrides.end() && is_under(next->first, path));
  }

  inputs made_from;
  snapshot_ptr wanted; ///< The agent's source files, with those that are withheld.
  /// A command whose paths are narrowed sees only the overrides, and so no ignored file and none of git's.
  bool shows_checkout;
  override_map overrides;
  std::set<std::string, std::less<>> withheld; ///< The secret files and closed folders that are left out.
  std::vector<std::string>
      empty_folders;             ///< Narrowed paths lead into these, so they exist even with no file.
  std::filesystem::path objects; ///< Git's objects, if they are outside the checkout.

private:
  /// What is committed can be read from `.git` in any case, and a check runs only the operator's command.
  [[nodiscard]] bool shows_committed(std::string_view path) const {
    return use_ == worktree_use::checks || (shows_checkout && is_code_or_fixture(path));
  }

  void withhold(std::string const& path) {
    withheld.insert(path);
    if (shows_checkout)
      overrides[path] = nullptr;
    else
      overrides.erase(path);
  }

  /// Leaves out the files that are outside `scope`, and those that are too large to be copied from a
  /// snapshot.
  void keep_only(path_scope const& scope) {
    for (auto const& globs : scope.globs())
      for (auto const& glob : globs)
        if (auto const folder = parent_of(std::string_view(glob).substr(0, glob.find_first_of("*?[{")));
            !folder.empty() && wanted->find(folder).is == path_entry::kind::folder)
          empty_folders.emplace_back(folder);
    file_table narrowed;
    std::ranges::copy_if(wanted->files, std::back_inserter(narrowed.files), [&](file_ptr const& file) {
      return scope.contains(file->path) && file->stamp.value_or(file_stamp{}).size <= max_file_bytes;
    });
    wanted = share<file_table const>(std::move(narrowed));
  }

  void compare_with(std::span<file_ptr const> disk) {
    auto there = disk.begin();
    for (auto const& file : wanted->files) {
      for (; there != disk.end() && *there != file && (*there)->path < file->path; ++there)
        overrides[(*there)->path] = nullptr;
      bool const on_disk = there != disk.end() && (*there == file || (*there)->path == file->path);
      if (!on_disk || (*there)->stamp != file->stamp) overrides[file->path] = file;
      there += on_disk ? 1 : 0;
    }
    for (; there != disk.end(); ++there) overrides[(*there)->path] = nullptr;
  }

  /// Hides a folder with no file left in it as a whole, as git would remove it. Where a file has taken a
  /// folder's place, or a folder a file's, nothing is left to hide.
  void hide_emptied_folders() {
    for (auto& [path, file] : std::exchange(overrides, {})) {
      auto end = file ? npos : path.find('/');
      while (end != npos && !wanted->file_at(path.substr(0, end)) && !wanted->is_vacant(path.substr(0, end)))
        end = path.find('/', end + 1);
      if (auto top = path.substr(0, end); file || wanted->under(top).empty())
        overrides[std::move(top)] = file;
    }
  }

  void hide_secret_sources(repository const& files) {
    auto const& all = wanted->files;
    auto const is_secret = [&](file_record const& file) {
      return !(file.id && shows_committed(file.path)) && files.withholds(file);
    };
    std::vector<file_record const*> suspects;
    for (auto const& file : all)
      if (file->secret != secret_kind::none) suspects.push_back(file.get());
    constexpr std::size_t batch = 64;
    parallel_for(files.settings().capacity->threads, core_count(), (suspects.size() / batch) + 1,
                 [&](std::size_t part) {
                   for (auto at = part * batch; at < std::min((part + 1) * batch, suspects.size()); ++at)
                     if (!is_secret(*suspects[at])) suspects[at] = nullptr;
                 });
    for (auto const* const file : suspects)
      if (file != nullptr) withhold(file->path);
  }

  void mask_git_files(repository const& files, std::filesystem::path const& scratch) {
    for (auto const& path : made_from.unlisted->git_configs)
      add_text(overrides, path,
               masked_config(read_rules(AT_FDCWD, files.root() / path), path.find("/modules/") != npos));
    for (auto const& path : made_from.unlisted->git_secrets) overrides[path] = nullptr;
    objects = inline_git_folder(files, *made_from.disk, overrides);
    if (std::ranges::none_of(withheld, [&](std::string const& path) { return files.tracks(path); })) return;
    if (auto index = masked_index(files.git_folders().first, withheld, scratch / "index"))
      add_text(overrides, ".git/index", std::move(*index));
  }

  worktree_use use_;
};

} // namespace remit::detail
