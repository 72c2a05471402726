#pragma once

#include <remit/worktree/detail/scratch_files.hpp>

namespace remit::detail {

/// Turns what a program left in its tree into a list of changes, and says whether they may be kept.
class change_reader {
public:
  change_reader(repository const& files, tree_plan const& plan, scratch_tree& tree)
      : files_(files), plan_(plan), tree_(tree) {}

  /// What a check adds stays in its tree, as build output does. What a command adds is a change.
  void read(worktree_use use, bool wants_changes, program_result& into) {
    path_set still_ignored;
    auto touched = tree_.touched(still_ignored);
    if (use == worktree_use::checks)
      std::erase_if(touched, [&](auto const& path) {
        return !plan_.wanted->file_at(path) && git_folder_of(path).empty();
      });
    for (auto const& path : touched)
      if (git_folder_of(path).empty())
        read_source(path, wants_changes, into);
      else if (use == worktree_use::commands && has_moved(path))
        moved_refs_.push_back(path);
    tree_.take_back(touched);
    if (!wants_changes) return;
    find_moves_to_ignored(into.changes, touched);
    note_still_ignored(still_ignored, into);
    into.refusal = reason_to_refuse(into.changed_paths);
    if (into.refusal) into.changes.clear();
  }

private:
  void read_source(std::string const& path, bool wants_change, program_result& into) {
    auto const after = read_scratch_file(tree_.written(), path);
    auto const old = plan_.withheld.contains(path) ? nullptr : plan_.wanted->file_at(path);
    if (!after && !old) return;
    bool const is_too_large = after.mode == file_mode::submodule;
    if (is_too_large || !is_same_file(files_, old, after ? record_of(path, after) : nullptr)) {
      into.changed_paths.push_back(path);
      if (is_too_large || (old && old->stamp.value_or(file_stamp{}).size > max_file_bytes))
        too_large_.push_back(path);
      bytes_ += bytes_of(after).size();
      if (!wants_change || !too_large_.empty() || is_past_limits(into.changed_paths.size())) return;
      if (was_edited_meanwhile(path)) return edited_.push_back(path);
      into.changes.push_back(
          {path, old ? file_content{files_.read(*old), old->mode} : file_content{}, after});
    }
    tree_.note_result(path, after);
  }

  /// Finds the source files that were moved to an ignored path. Only their deletion would come back, so they
  /// would be lost.
  void find_moves_to_ignored(std::span<file_change const> changes, path_set const& sources) {
    std::multimap<std::pair<std::size_t, std::chrono::nanoseconds>, std::string> deleted;
    for (auto const& change : changes)
      if (auto const shown = change.after ? file_stamp{} : tree_.shown_stamp(change.path); shown.size > 0)
        deleted.insert({{shown.size, shown.modified}, change.path});
    auto const look_in = [&](auto const& self, descriptor const& folder, std::string const& prefix) -> void {
      for_each_entry(folder, [&](std::string const& name, bool is_folder) {
        auto const path = prefix + name;
        if (is_git_name(name) || path.size() > max_path_bytes || sources.contains(path)) return;
        if (is_folder) return self(self, force_open(folder.get(), name), path + '/');
        auto const found = plan_.wanted->file_at(path) ? file_stamp{} : stamp_at(folder.get(), name);
        for (auto [each, end] = deleted.equal_range({found.size, found.modified}); each != end; ++each)
          if (tree_.is_moved(tree_.shown_stamp(each->second), found))
            return moved_to_ignored_.push_back(path);
      });
    };
    if (!deleted.empty()) look_in(look_in, tree_.written(), "");
  }

  /// A change of the ignore rules does not uncover files during a run, which would otherwise be a surprise.
  void note_still_ignored(path_set const& paths, program_result& into) const {
    auto const has_rules = [](std::span<file_change const> changes) {
      return std::ranges::any_of(changes,
                                 [](file_change const& each) { return name_of(each.path) == ".gitignore"; });
    };
    if (!paths.empty() && (has_rules(into.changes) || has_rules(plan_.made_from.edits)))
      into.notes.push_back("the user's checkout still ignores these, so they are not among the changes: " +
                           list_paths(std::vector(paths.begin(), paths.end())));
  }

  [[nodiscard]] bool is_past_limits(std::size_t files) const {
    return files > max_command_files || bytes_ > max_command_bytes;
  }

  /// An overlay shows the user's edits as they are made, so the program may have built on one.
  [[nodiscard]] bool was_edited_meanwhile(std::string const& path) const {
    auto const stamp_of_file = [](file_ptr const& file) { return file ? file->stamp : std::nullopt; };
    return stamp_of_file(plan_.made_from.disk->file_at(path)) != stamp_of_file(on_disk_(path).file);
  }

  /// Tells whether the program changed `HEAD`, a ref or the stash at this path of a repository that it was
  /// given.
  [[nodiscard]] bool has_moved(std::string const& path) const {
    auto const checkout = open_top(files_.root());
    if (!plan_.shows_checkout || !holds_refs(path) ||
        !status_at(checkout.get(), std::string(git_folder_of(path)).c_str()))
      return false;
    auto before = content_of(checkout, path);
    if (auto const given = plan_.overrides.find(path); given != plan_.overrides.end())
      before = given->second ? file_content{files_.read(*given->second)} : file_content{};
    // A folder is listed only if it was replaced, and it reads as a submodule.
    auto const after = content_of(tree_.written(), path);
    return before != after || (after && after.mode == file_mode::submodule);
  }

  [[nodiscard]] std::optional<error> reason_to_refuse(std::span<std::string const> changed) const {
    if (!moved_refs_.empty())
      return error(cat(
          "it moved HEAD, a ref or the stash (", list_paths(moved_refs_),
          "), and what is written to .git is never kept. Leave commits, branches, submodules and the stash to the user"));
    if (!moved_to_ignored_.empty())
      return error(cat("it moved source files to paths that git ignores, where they would be lost: ",
                       list_paths(moved_to_ignored_), ". Change .gitignore first, or delete them instead"));
    if (!too_large_.empty())
      return error(
          cat("these files are larger than ", max_file_bytes / mebibyte, " MiB: ", list_paths(too_large_)));
    if (is_past_limits(changed.size()))
      return error(cat("a command may change ", max_command_files, " files and ",
                       max_command_bytes / mebibyte, " MiB, and this one changed ", changed.size(), " and ",
                       bytes_ / mebibyte, " MiB: ", list_paths(changed),
                       ". Build output belongs in an ignored folder"));
    if (!edited_.empty())
      return error("these files were changed in the user's checkout while it ran: " + list_paths(edited_),
                   error_kind::conflict);
    return std::nullopt;
  }

  repository const& files_;
  tree_plan const& plan_;
  scratch_tree& tree_;
  std::function<path_entry(std::string const&)> on_disk_ = files_.lookup();
  std::vector<std::string> moved_refs_;
  std::vector<std::string> moved_to_ignored_;
  std::vector<std::string> too_large_;
  std::vector<std::string> edited_;
  std::size_t bytes_ = 0;
};

} // namespace remit::detail
