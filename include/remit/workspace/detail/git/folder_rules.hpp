#pragma once

#include <remit/core/environment.hpp>
#include <remit/workspace/detail/git/git_store.hpp>
#include <remit/workspace/glob.hpp>

#include <atomic>

namespace remit::detail {

/// Looks up what git tracks in the checkout, or in a submodule or other repository inside it, during one pass
/// over the disk.
class work_tree {
public:
  work_tree(std::string prefix, git_store const& store) : prefix_(std::move(prefix)), store_(store) {}

  [[nodiscard]] git_store const& store() const { return store_; }

  [[nodiscard]] tracked_file const* find(std::string_view path) const {
    auto const* const next = first_from(path);
    return next != nullptr && next->path == path.substr(prefix_.size()) ? next : nullptr;
  }

  [[nodiscard]] bool tracks_inside(std::string_view folder) const {
    auto const start = cat(folder, '/');
    auto const* const next = first_from(start);
    return next != nullptr && next->path.starts_with(start.substr(prefix_.size()));
  }

private:
  /// Returns the first tracked file that is not before `path`. The index is loaded on first use, because
  /// reading one file that is not ignored does not need it.
  [[nodiscard]] tracked_file const* first_from(std::string_view path) const {
    if (!loaded_) {
      std::scoped_lock const lock(mutex_);
      if (!tracked_) tracked_ = store_.tracked();
      loaded_ = true;
    }
    auto const found =
        std::ranges::lower_bound(*tracked_, path.substr(prefix_.size()), std::less<>{}, &tracked_file::path);
    return found == tracked_->end() ? nullptr : &*found;
  }

  std::string prefix_;
  git_store const& store_;
  mutable std::mutex mutex_;
  mutable std::atomic<bool> loaded_ = false;
  mutable std::shared_ptr<tracked_files const> tracked_;
};

/// Holds git's ignore and attribute rules as they stand in one folder. remit applies them itself, because
/// libgit2 misses a `!` that excepts a pattern of an outer file, and rereads the rules for every path.
struct folder_rules {
  std::string prefix{};                        ///< The folder's path with a final `/`; empty at the top.
  std::shared_ptr<folder_rules const> outer{}; ///< Null at the top of a work tree.
  std::shared_ptr<work_tree const> tree{};
  bool fold_case = false;
  bool ignored = false;  ///< Whether the folder is ignored, with all that is in it.
  bool converts = false; ///< Git may store files here as other bytes than the disk has.
  pattern_list ignores{fold_case};
  pattern_list filters{fold_case};

  [[nodiscard]] bool ignore(std::string_view path, bool is_folder) const {
    return ignored || decide(&folder_rules::ignores, path, is_folder);
  }

  [[nodiscard]] bool filter(std::string_view path) const {
    return converts && decide(&folder_rules::filters, path, false);
  }

  /// Adds the user's and the repository's own files of rules, which rank below those in the tree.
  void add_settings(git_store const& store) {
    auto const user_file = [&](char const* setting, char const* name) {
      auto const path = store.path_setting(setting);
      return read_rules(AT_FDCWD, path.empty() ? config_home() / "git" / name : path, 0);
    };
    ignores.add_lines(user_file("core.excludesFile", "ignore"));
    ignores.add_lines(read_rules(AT_FDCWD, store.common_dir() / "info/exclude", 0));
    add_attributes(user_file("core.attributesFile", "attributes"));
    add_attributes(read_rules(AT_FDCWD, store.common_dir() / "info/attributes", 0));
    converts = converts || store.flag("core.autocrlf");
  }

  void add_attributes(std::string_view text) {
    consume_prefix(text, byte_order_mark);
    for (auto const raw : split(text, '\n')) {
      auto const line = replace_all(trim(raw), "\t", " ");
      if (line.starts_with('#')) continue;
      auto const end = line.starts_with('"') ? line.find("\" ") + 1 : line.find(' ');
      auto const pattern = line.starts_with("[attr]") ? "*" : unquote_path(line.substr(0, end));
      if (has_any_of(line, {" filter=", " working-tree-encoding="})) filters.add(pattern);
      if (has_any_of(line, {" -filter", " !filter"})) filters.add("!" + pattern);
      if (has_any_of(line, {" text", " eol=", " crlf", " ident", " filter=", " working-"})) converts = true;
    }
  }

private:
  [[nodiscard]] bool decide(pattern_list folder_rules::* list, std::string_view path, bool is_folder) const {
    for (auto const* rules = this; rules != nullptr; rules = rules->outer.get())
      if (auto const verdict = (rules->*list).verdict(path.substr(rules->prefix.size()), is_folder))
        return *verdict;
    return false;
  }
};

using folder_ptr = std::shared_ptr<folder_rules const>;

} // namespace remit::detail
