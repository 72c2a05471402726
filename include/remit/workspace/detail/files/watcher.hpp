#pragma once

#include <remit/core/detail/share.hpp>
#include <remit/workspace/detail/files/disk.hpp>

#include <cstring>
#include <map>
#include <set>

#include <poll.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

namespace remit::detail {

using name_set = std::set<std::string, std::less<>>;

/// Holds what has happened in one folder since it was last listed.
struct folder_events {
  bool is_lost = false; ///< Events may have been missed, so nothing in or below the folder can be trusted.
  bool has_changed = false;
  name_set touched{}; ///< The entries that were written, made, moved, removed or given other attributes.
  /// Points to the files that were written and not closed since, which may be mapped. It is valid until the
  /// events are lost.
  name_set const* open = nullptr;
};

/// Returns whether every write to the folder's file system goes through this kernel, and so gives an event.
inline bool reports_all_writes(descriptor const& folder) {
  constexpr std::array<std::uint32_t, 8> local{
      0xEF53 /* ext4 */,         0x58465342 /* XFS */, 0x9123683E /* Btrfs */, 0xF2F52010 /* F2FS */,
      0xCA451A4E /* bcachefs */, 0x2FC12FC1 /* ZFS */, 0x01021994 /* tmpfs */, 0x794C7630 /* overlay */};
  struct statfs system{};
  return ::fstatfs(folder.get(), &system) == 0 && contains(local, static_cast<std::uint32_t>(system.f_type));
}

/// Learns from inotify which folders have changed. It has no thread: the kernel queues an event before the
/// call that caused it returns, and `read_events` empties the queue. Only `add` is thread-safe.
///
/// The kernel gives a folder no event for three kinds of write, which `watched_tree` makes up for in part:
/// - A write through a memory mapping or Linux AIO is reported only when the file is unmapped and closed. It
///   shows sooner if the file has also been resized or written in the usual way since it was opened.
/// - A write through another hard link is missed if that link was made outside the listed folders, or has
///   gone again, after the file's folder was listed. It shows with the next change in that folder.
/// - A write to the source of a file that is bind-mounted from the same file system, or to a layer of an
///   overlay, is missed likewise.
class watcher {
public:
  explicit watcher(std::size_t max_watches) : max_watches_(max_watches) {}

  /// Makes `add` work from now on, if the system allows it. Only the first call has an effect.
  void start() {
    if (std::exchange(has_started_, true)) return;
    mounts_ = open_at(AT_FDCWD, "/proc/self/mountinfo");
    if (mounts_) queue_ = descriptor(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  }

  /// Watches the folder for as long as the result lives. Returns null if it cannot be watched.
  std::shared_ptr<folder_events> add(descriptor const& folder) {
    constexpr std::uint32_t wanted = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE;
    if (!queue_ || is_full_ || !reports_all_writes(folder)) return nullptr;
    int const id = ::inotify_add_watch(queue_.get(), cat("/proc/self/fd/", folder.get()).c_str(), wanted);
    if (id < 0) {
      if (errno == ENOSPC || errno == ENOMEM) is_full_ = true;
      return nullptr;
    }
    auto events = share<folder_events>();
    std::scoped_lock const lock(mutex_);
    auto& [listeners, open] = watches_[id];
    events->open = &open;
    std::erase_if(listeners, [](auto const& each) { return each.expired(); });
    listeners.push_back(events);
    if (watches_.size() > max_watches_) is_full_ = true;
    return events;
  }

  /// Hands the queued events to their folders. Returns a number that grows whenever there were any.
  std::uint64_t read_events() {
    if (!queue_) return count_;
    if (is_full_) { // The user's other programs need watches too, so all of these are given back.
      lose_all();
      watches_.clear();
      queue_ = {};
      return count_;
    }
    std::array<pollfd, 2> ready{{{queue_.get(), POLLIN, 0}, {mounts_.get(), POLLPRI, 0}}};
    if (::poll(ready.data(), ready.size(), 0) == 0) return count_;
    if (ready[1].revents != 0) lose_all(); // A mount may have covered or uncovered a folder.
    read_queue();
    return count_;
  }

private:
  struct watch {
    std::vector<std::weak_ptr<folder_events>> listeners;
    name_set open;
  };

  /// Reads only what is queued now, so that a busy writer cannot keep the caller here.
  void read_queue() {
    int size = 0;
    if (::ioctl(queue_.get(), FIONREAD, &size) != 0) return lose_all();
    std::string const bytes = read_up_to(queue_.get(), static_cast<std::size_t>(size), "inotify's events");
    for (std::size_t at = 0; at < bytes.size();) {
      inotify_event event{};
      std::memcpy(&event, &bytes[at], sizeof event);
      at += sizeof event;
      deliver(event.wd, event.mask, event.len == 0 ? "" : &bytes[at]);
      at += event.len;
    }
  }

  void deliver(int id, std::uint32_t mask, std::string const& name) {
    if ((mask & IN_Q_OVERFLOW) != 0) return lose_all();
    auto const found = watches_.find(id);
    if (found == watches_.end()) return;
    ++count_;
    bool is_wanted = false;
    auto& [listeners, open] = found->second;
    if ((mask & IN_MODIFY) != 0) open.insert(name);
    if ((mask & (IN_CLOSE_WRITE | IN_DELETE | IN_MOVE)) != 0) open.erase(name);
    for (auto const& listener : listeners)
      if (auto const events = listener.lock()) {
        is_wanted = true;
        events->has_changed = true;
        events->touched.insert(name);
        if ((mask & IN_IGNORED) != 0) events->is_lost = true;
      }
    if (!is_wanted) ::inotify_rm_watch(queue_.get(), id);
    if (!is_wanted || (mask & IN_IGNORED) != 0) watches_.erase(found);
  }

  void lose_all() {
    ++count_;
    for (auto const& [id, each] : watches_)
      for (auto const& listener : each.listeners)
        if (auto const events = listener.lock()) events->is_lost = true;
  }

  std::size_t max_watches_;
  bool has_started_ = false;
  std::atomic<bool> is_full_ = false;
  descriptor queue_;
  descriptor mounts_;
  std::uint64_t count_ = 0;
  std::mutex mutex_;
  std::map<int, watch> watches_;
};

} // namespace remit::detail
