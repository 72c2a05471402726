#pragma once

#include <remit/workspace/detail/files/record_maker.hpp>
#include <remit/workspace/detail/files/watched_tree.hpp>

#include <atomic>
#include <iterator>

namespace remit::detail {

/// Notices changes to the files outside the tree that decide what a snapshot lists: git's indexes, and the
/// rules that `folder_rules::add_settings` reads. They are few, and may be anywhere, so they are polled.
class git_inputs {
public:
  /// Notes the state of a repository's files, before they are used. This function is thread-safe.
  void add(git_store const& store) {
    auto const user_file = [&](char const* setting, char const* name) {
      auto const path = store.path_setting(setting);
      return path.empty() ? config_home() / "git" / name : path;
    };
    std::scoped_lock const lock(mutex_);
    for (auto const& path : {store.git_dir() / "index", store.common_dir() / "info/exclude",
                             store.common_dir() / "info/attributes", user_file("core.excludesFile", "ignore"),
                             user_file("core.attributesFile", "attributes")})
      states_.try_emplace(path, state_of(path));
  }

  /// Returns whether any of the files has changed, and if so forgets them all.
  bool take_change() {
    if (std::ranges::all_of(states_, [](auto const& each) { return state_of(each.first) == each.second; }))
      return false;
    states_.clear();
    return true;
  }

private:
  using state = std::pair<file_stamp, std::string>;

  /// Git replaces its index, but a file of rules may be written twice under one stamp.
  static state state_of(std::string const& path) {
    file_status status{};
    if (::stat(path.c_str(), &status) != 0) return {};
    return {stamp_of(status), path.ends_with("/index") ? "" : read_rules(AT_FDCWD, path, 0)};
  }

  std::mutex mutex_;
  std::map<std::string, state> states_;
};

/// Takes the snapshots of a checkout. While nothing changes, it returns the same one.
class scanner {
public:
  scanner(checkout const& files, content_memory const& memory, watcher& changes, quota& threads,
          cancellation const& cancel)
      : files_(files), memory_(memory), watcher_(changes), threads_(threads),
        tree_(files.top(), changes, threads, cancel) {}

  snapshot_ptr const& scan() {
    if (++scans_ >= 3 && listed_ever_ >= entries_worth_watching) watcher_.start();
    try {
      if (inputs_.take_change()) forget();
      if (mark_other_links(update())) update();
      if (tree_.take_dropped()) differs_ = true;
      if (differs_) make_table();
    } catch (...) {
      forget();
      throw;
    }
    return latest_;
  }

  /// Makes the next scan list every folder.
  void forget() { tree_.forget(); }

private:
  /// Closing inotify's descriptor takes about as long as listing this many entries, so a run that has listed
  /// fewer, or has scanned only twice, does without.
  static constexpr std::size_t entries_worth_watching = 20'000;

  struct listing {
    folder_ptr outer{};
    std::optional<file_stamp> stamp{};
    folder_ptr rules{};
    std::vector<found_file> found{};
    std::vector<std::string> skipped{}; ///< What is hidden whatever the index says.
    std::vector<file_ptr> files{};
    std::vector<std::string> hidden{};

    [[nodiscard]] bool continues(listing const& old) const { return outer == old.outer; }
  };
  using folder = watched_tree<listing>::folder;

  /// Lists the folders that may have changed, and returns them.
  std::vector<folder*> update() {
    entries_ = 0;
    // Git's index is loaded while the folders are listed.
    std::vector<folder*> listed;
    std::size_t const jobs = latest_ ? 1 : 2;
    parallel_for(threads_, jobs, jobs, [&](std::size_t job) {
      if (job == 0) listed = tree_.update([&](folder& here) { list(here); });
      if (job == 1) std::ignore = files_.store_at("")->tracked();
    });
    listed_ever_ += entries_;
    record_maker const records(files_, memory_, latest_.get(), tree_.started());
    tree_.for_each(listed, [&](folder& here) { record_files(here.contents, records); });
    return listed;
  }

  void make_table() {
    file_table table;
    table.files.reserve(entries_ + (latest_ ? latest_->files.size() : 0));
    gather(tree_.root(), table);
    check_tree_size(table.files.size() + table.hidden.size(), "");
    std::ranges::sort(table.hidden);
    if (!latest_ || table != *latest_) latest_ = share<file_table const>(std::move(table));
    differs_ = false;
  }

  void list(folder& here) {
    auto& into = here.contents;
    into.found.clear();
    into.skipped.clear();
    bool const was_watched = here.is_watched();
    // The inode shows that the path still leads to the folder that its parent listed, and not through a link.
    auto const opened = tree_.open(here, into.stamp);
    if (!opened && !into.outer) throw_errno("cannot list the checkout");
    if (!opened) return into.skipped.assign(1, std::string(here.path()));

    auto const entries = list_folder(opened);
    auto const is_touched = [&](std::string_view name) { return here.touched.contains(name); };
    if (!was_watched || std::ranges::any_of(std::array{".git", ".gitignore", ".gitattributes"}, is_touched))
      read_rules_of(here, entries);
    into.found.reserve(entries.size());
    for (auto const& entry : entries)
      if (auto const found = status_at(opened.get(), entry.name.c_str()))
        add(here, here.prefix + entry.name, *found);
  }

  void read_rules_of(folder& here, std::vector<folder_entry> const& entries) {
    auto const has = [&](std::string_view name) {
      return std::ranges::find(entries, name, &folder_entry::name) != entries.end();
    };
    if (here.events && (here.prefix.empty() || has(".git"))) {
      // A repository that does not open may be half made, and no event would tell when it is whole.
      if (auto const* const store = files_.store_at(here.prefix))
        inputs_.add(*store);
      else
        here.events = nullptr;
    }
    errno = 0;
    here.contents.rules = files_.enter(here.contents.outer, here.prefix, has);
    check_descriptors();
  }

  void add(folder& here, std::string path, file_status const& status) {
    auto& into = here.contents;
    auto const stamp = stamp_of(status);
    check_tree_size(++entries_, path);
    if (S_ISDIR(status.st_mode) && files_.shows_folder(*into.rules, path)) {
      here.folders.push_back({path + '/', {into.rules, stamp}});
    } else if (auto const mode = mode_of(status)) {
      tree_.poll_if_needed(here, path, stamp);
      bool const was_touched = here.touched.contains(name_of(path));
      into.found.push_back({std::move(path), *mode, stamp, was_touched});
    } else {
      into.skipped.push_back(std::move(path));
    }
  }

  void record_files(listing& here, record_maker const& records) {
    std::vector<file_ptr> files;
    auto hidden = std::exchange(here.skipped, {});
    files.reserve(here.found.size());
    for (auto& found : std::exchange(here.found, {})) {
      auto const* const tracked = here.rules->tree->find(found.path);
      if (files_.shows_file(*here.rules, found.path, tracked != nullptr && tracked->in_index))
        files.push_back(records.record(*here.rules, std::move(found), tracked));
      else
        hidden.push_back(std::move(found.path));
    }
    std::ranges::sort(files, {}, file_table::path_of);
    if (files != here.files || hidden != here.hidden) differs_ = true;
    here.files = std::move(files);
    here.hidden = std::move(hidden);
  }

  /// A new hard link gives no event in the folder of the file that it leads to. Marks such folders, and
  /// returns whether there were any.
  bool mark_other_links(std::vector<folder*> const& listed) {
    if (!differs_) return false;
    std::set<std::pair<std::uint64_t, std::uint64_t>> linked;
    for (auto const* const here : listed)
      for (auto const& file : here->polled)
        if (file.stamp.links > 1) linked.emplace(file.stamp.device, file.stamp.inode);
    auto const is_outdated = [&](file_ptr const& file) {
      auto const& stamp = file->stamp;
      return stamp && stamp->links == 1 && linked.contains({stamp->device, stamp->inode});
    };
    return !linked.empty() && tree_.mark_if([&](folder const& here) {
      return std::ranges::any_of(here.contents.files, is_outdated);
    });
  }

  /// Stitches the folders' files into path order.
  static void gather(folder const& here, file_table& table) {
    auto const& files = here.contents.files;
    auto file = files.begin();
    for (auto const& inner : here.folders) {
      for (; file != files.end() && (*file)->path < inner.prefix; ++file) table.files.push_back(*file);
      gather(inner, table);
    }
    table.files.insert(table.files.end(), file, files.end());
    std::ranges::copy(here.contents.hidden, std::back_inserter(table.hidden));
  }

  checkout const& files_;
  content_memory const& memory_;
  watcher& watcher_;
  quota& threads_;
  watched_tree<listing> tree_;
  git_inputs inputs_;
  snapshot_ptr latest_;
  std::atomic<bool> differs_ = true; ///< The folders may hold something other than `latest_` does.
  std::atomic<std::size_t> entries_ = 0;
  std::size_t scans_ = 0;
  std::size_t listed_ever_ = 0;
};

} // namespace remit::detail
