#pragma once

#include <remit/core/capacity.hpp>
#include <remit/workspace/detail/files/watcher.hpp>

namespace remit::detail {

/// Throws if the last call failed for want of descriptors. That says nothing about the file, and must not be
/// remembered as if it did.
inline void check_descriptors() {
  if (errno == EMFILE || errno == ENFILE) throw_errno("cannot list the checkout");
}

/// Remembers the `Contents` of each folder of a tree, and has only the changed folders listed again. A folder
/// that is not watched counts as changed, with all that is below it, so without a watcher this is a scan.
template <class Contents>
class watched_tree {
public:
  /// Describes a file that can change with no event, and is looked at in every update.
  struct polled_file {
    std::string path;
    file_stamp stamp;
    bool is_stable;
  };

  struct folder {
    std::string prefix{}; ///< The path with a final `/`; empty at the top of the checkout.
    Contents contents{};
    std::vector<folder> folders{};
    std::shared_ptr<folder_events> events{};
    name_set touched{}; ///< The names that had events before the latest listing.
    std::vector<polled_file> polled{};
    std::uint64_t device = 0;

    [[nodiscard]] std::string_view path() const { return parent_of(prefix); }
    [[nodiscard]] bool is_watched() const { return events && !events->is_lost; }
  };

  watched_tree(int top, watcher& changes, quota& threads, cancellation cancel)
      : top_(top), watcher_(changes), threads_(threads), cancel_(std::move(cancel)) {}

  [[nodiscard]] folder& root() { return root_; }
  /// Returns when the latest update began.
  [[nodiscard]] std::chrono::nanoseconds started() const { return started_; }

  /// Returns whether an update has dropped a folder and its contents since the last call.
  bool take_dropped() { return has_dropped_.exchange(false); }

  /// Makes the next update list the folders that `wanted` accepts, and returns whether there are any.
  bool mark_if(auto wanted) {
    for (std::vector left{&root_}; !left.empty();) {
      auto& here = *left.back();
      left.pop_back();
      if (wanted(here)) mark(here);
      for (auto& inner : here.folders) left.push_back(&inner);
    }
    return is_due_;
  }

  /// Makes the next update list every folder. It must be called if an update throws.
  void forget() {
    root_.events = nullptr;
    polled_.clear();
    is_due_ = true;
  }

  /// Calls `list` for each folder that may have changed, parents first and in parallel, and returns those
  /// folders. `list` calls `open`, and adds each subfolder to `folders`. A subfolder keeps what is known
  /// about it if it has not been replaced, and `Contents::continues` accepts the old contents.
  std::vector<folder*> update(auto list) {
    if (!find_changes()) return {};
    started_ = std::chrono::system_clock::now().time_since_epoch();
    polled_.clear();
    std::vector<folder*> listed;
    for (std::vector level{&root_}; !level.empty();) {
      auto const first = listed.size();
      for (auto* const here : level)
        if (!here->is_watched() || here->events->has_changed) listed.push_back(here);
      for_each(std::span(listed).subspan(first), [&](folder& here) {
        auto old = begin_listing(here);
        list(here);
        std::ranges::sort(here.folders, {}, &folder::prefix);
        keep_folders(here, old);
      });
      for (auto* const here : std::exchange(level, {})) {
        if (!here->is_watched() || !here->polled.empty()) polled_.push_back(here);
        for (auto& inner : here->folders) level.push_back(&inner);
      }
    }
    return listed;
  }

  void for_each(std::span<folder* const> folders, auto work) {
    auto const width = std::min(core_count(), 1 + (folders.size() / 8));
    parallel_for(threads_, width, folders.size(), [&](std::size_t at) {
      cancel_.check();
      work(*folders[at]);
    });
  }

  /// Opens the folder, and watches it before it is read, so that no change falls between the two. The result
  /// is closed if the folder cannot be opened, or is not the one that `expected` describes.
  descriptor open(folder& here, std::optional<file_stamp> const& expected = {}) {
    auto opened = open_at(top_, here.prefix + ".", O_DIRECTORY);
    if (!opened) check_descriptors();
    auto const status = status_of(opened);
    if (!status || (expected && !expected->same_inode(stamp_of(*status)))) {
      here.events = nullptr;
      return {};
    }
    here.device = status->st_dev;
    if (!here.events) here.events = watcher_.add(opened);
    return opened;
  }

  /// Arranges to poll the file if it can change with no event in its folder: through another hard link,
  /// through a mapping, or because it is mounted there.
  void poll_if_needed(folder& here, std::string const& path, file_stamp const& stamp) const {
    if (here.events &&
        (stamp.links > 1 || stamp.device != here.device || here.events->open->contains(name_of(path))))
      here.polled.push_back({path, stamp, stamp.is_stable_at(started_)});
  }

private:
  void mark(folder& here) {
    if (here.events) here.events->has_changed = true;
    is_due_ = true;
  }

  bool find_changes() {
    auto const count = watcher_.read_events();
    for (auto* const here : polled_) {
      if (!here->is_watched()) mark(*here);
      for (auto const& [path, stamp, is_stable] : here->polled) {
        auto const status = status_at(top_, path.c_str());
        bool const differs = !status || stamp_of(*status) != stamp;
        if (differs && here->events) here->events->touched.emplace(name_of(path));
        if (differs || !is_stable) mark(*here);
      }
    }
    bool const has_events = std::exchange(seen_, count) != count;
    return std::exchange(is_due_, false) || has_events;
  }

  /// Takes the folder's events. Returns its subfolders, unless events about them may have been missed.
  std::vector<folder> begin_listing(folder& here) {
    auto old = std::exchange(here.folders, {});
    here.polled.clear();
    here.touched.clear();
    if (!here.is_watched()) {
      here.events = nullptr;
      if (!old.empty()) has_dropped_ = true;
      return {};
    }
    here.events->has_changed = false;
    std::swap(here.touched, here.events->touched);
    return old;
  }

  void keep_folders(folder& here, std::vector<folder>& old) {
    for (auto& before : old) {
      auto const now = std::ranges::lower_bound(here.folders, before.prefix, {}, &folder::prefix);
      if (now != here.folders.end() && now->prefix == before.prefix &&
          !here.touched.contains(name_of(before.path())) && now->contents.continues(before.contents))
        *now = std::move(before);
      else
        has_dropped_ = true;
    }
  }

  int top_;
  watcher& watcher_;
  quota& threads_;
  cancellation cancel_;
  folder root_;
  std::vector<folder*> polled_; ///< The folders that have polled files, or no watch.
  bool is_due_ = true;
  std::atomic<bool> has_dropped_ = false;
  std::uint64_t seen_ = 0;
  std::chrono::nanoseconds started_{};
};

} // namespace remit::detail
