#pragma once

#include <remit/transaction/detail/file_moves.hpp>
#include <remit/transaction/publish.hpp>

#include <functional>
#include <map>
#include <set>

namespace remit::detail {

/// Removes the folders that the publication created, if they are empty.
inline void remove_created_folders(descriptor const& top, journal_entry const& entry) {
  for (auto made = entry.folders.rbegin(); made != entry.folders.rend(); ++made)
    ::unlinkat(try_open_folder_of(top, *made).get(), std::string(name_of(*made)).c_str(), AT_REMOVEDIR);
}

/// Applies one journal entry to a checkout, whose lock the caller holds. The entry's file name is its phase:
///
/// - `prepare`: each new version is being written beside its file, as a staged file. No file has changed.
/// - `swap`: the staged files are complete, and are being exchanged with the real ones. The disk shows which
///   have been exchanged, so after a crash this phase can be finished or rolled back.
/// - `finish`: every file is in place, and the staged files are being removed.
class publication {
public:
  /// `checkpoint` is called between every two changes to the disk. Tests inject faults there.
  publication(
      descriptor const& top, std::filesystem::path state, journal_entry entry,
      std::function<void()> checkpoint = [] {})
      : top_(top), state_(std::move(state)), entry_(std::move(entry)), checkpoint_(std::move(checkpoint)) {
    for (auto const& change : entry_.changes) paths_.insert(change.path);
  }

  /// Makes all of the changes or, by throwing, none.
  void run() {
    checkpoint_();
    store_entry(entry_, state_ / "prepare");
    try {
      for (std::size_t at = 0; at < entry_.changes.size(); ++at)
        if (entry_.changes[at].after) write_staged(at, entry_.changes[at]);
      change_phase("prepare", "swap");
      swap_forward();
      change_phase("swap", "finish");
    } catch (...) {
      if (std::filesystem::exists(state_ / "finish")) move_durably(state_ / "finish", state_ / "swap");
      roll_back(false);
      throw;
    }
    try {
      finish();
    } catch (error const&) {
      return; // It is published, and the next recovery tidies up.
    }
  }

  /// Rolls back a publication that was interrupted while swapping, or finishes it if the user has edited its
  /// files since.
  static std::optional<recovery> recover(
      descriptor const& top, std::filesystem::path const& state,
      std::function<void()> const& checkpoint = [] {}) {
    ::unlink((state / "prepare~").c_str());
    for (std::string_view const phase : phases) {
      if (!std::filesystem::exists(state / phase)) continue;
      publication interrupted(top, state, load_entry(state / phase), checkpoint);
      auto const& entry = interrupted.entry_;
      bool const finishes = phase == "finish" || (phase == "swap" && interrupted.has_later_edits());
      if (finishes && phase == "swap") {
        for (std::size_t at = 0; auto const& change : entry.changes)
          interrupted.apply_if_unchanged(at++, change);
        interrupted.change_phase("swap", "finish");
      }
      if (finishes)
        interrupted.finish();
      else
        interrupted.roll_back(true);
      return recovery{entry.run_id, paths_of(entry.changes), finishes};
    }
    return std::nullopt;
  }

  static constexpr std::array<char const*, 3> phases{"prepare", "swap", "finish"};

private:
  [[nodiscard]] std::string staged_name(std::size_t at) const {
    return cat(".remit-", entry_.token, '-', at);
  }
  /// Returns the path of a change's staged file. It lies beside the real file, unless a folder above that is
  /// a file before or after the publication, in which case it lies beside that folder.
  [[nodiscard]] std::string staged_path(std::size_t at) const {
    std::string_view const path = entry_.changes[at].path;
    auto end = path.find('/');
    while (end != npos && !paths_.contains(path.substr(0, end))) end = path.find('/', end + 1);
    return cat(prefix_of(path.substr(0, end)), staged_name(at));
  }
  [[nodiscard]] descriptor staged_folder(std::size_t at) const {
    return try_open_folder_of(top_, staged_path(at));
  }
  [[nodiscard]] file_content staged_content(std::size_t at) const {
    return content_of(top_, staged_path(at));
  }
  [[nodiscard]] std::string name(std::size_t at) const {
    return std::string(name_of(entry_.changes[at].path));
  }

  /// Moves the journal to another phase. What was done in the checkout is made durable before the journal
  /// records it.
  void change_phase(char const* from, char const* to) const {
    checkpoint_();
    std::set<std::string> folders;
    for (std::size_t at = 0; at < entry_.changes.size(); ++at)
      folders.insert(
          {std::string(prefix_of(entry_.changes[at].path)), std::string(prefix_of(staged_path(at)))});
    for (auto const& prefix : folders)
      if (auto const folder = try_open_folder_of(top_, prefix)) sync_folder(folder);
    move_durably(state_ / from, state_ / to);
    checkpoint_();
  }

  /// Writes a staged file atomically. A staged file that has neither version of the change must therefore be
  /// a user's edit that a swap displaced.
  void write_staged(std::size_t at, file_change const& change) {
    checkpoint_();
    auto const folder = open_folder_of(top_, staged_path(at), true);
    auto const partial = staged_name(at) + '+';
    ::unlinkat(folder.get(), partial.c_str(), 0);
    write_new(folder, partial, at, change);
    if (::renameat(folder.get(), partial.c_str(), folder.get(), staged_name(at).c_str()) != 0)
      throw_errno("cannot write ", quote_path(change.path));
  }

  void write_new(descriptor const& folder, std::string const& target, std::size_t at,
                 file_change const& change) {
    auto const shown = quote_path(change.path);
    if (change.after.mode == file_mode::link) {
      if (::symlinkat(change.after.bytes->c_str(), folder.get(), target.c_str()) != 0)
        throw_errno("cannot write ", shown);
      return;
    }
    bool const replaces = change.before && change.before.mode != file_mode::link;
    auto const old = replaces ? open_at(folder.get(), name(at)) : descriptor();
    if (auto const status = status_of(old); status && status->st_nlink > 1) {
      // Hard links that get the same new bytes stay linked.
      auto const [first, is_first] = linked_.try_emplace(status->st_ino, at);
      if (!is_first && entry_.changes[first->second].after == change.after &&
          ::linkat(top_.get(), staged_path(first->second).c_str(), folder.get(), target.c_str(), 0) == 0)
        return;
    }

    mode_t const mode_if_new = change.after.mode == file_mode::executable ? 0777 : 0666;
    descriptor const file(::openat(folder.get(), target.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                   replaces || change.after.permissions ? 0600 : mode_if_new));
    if (!file) throw_errno("cannot write ", shown);
    checkpoint_();
    write_all(file.get(), *change.after.bytes, shown);
    if (replaces)
      inherit_attributes(file, old, change);
    else if (change.after.permissions)
      set_permissions(file, *change.after.permissions, change);
    if (::fsync(file.get()) != 0) throw_errno("cannot write ", shown);
  }

  /// Tells whether a change has been swapped in. Its staged file holds the new version until then, and the
  /// old version afterwards.
  [[nodiscard]] bool is_swapped(std::size_t at) const {
    auto const folder = staged_folder(at);
    if (!folder) return false;
    // An exchange that had to be made in three moves may have stopped between them.
    if (auto const aside = staged_name(at) + '~'; !move_within(folder, aside, name(at)))
      move_within(folder, aside, staged_name(at));
    auto const now = staged_content(at);
    return now != entry_.changes[at].after && (now || !entry_.changes[at].before);
  }

  void swap_in(std::size_t at, file_change const& change) const {
    checkpoint_();
    auto const& [path, from, to] = change;
    auto const staging = staged_folder(at);
    auto const folder = open_folder_of(top_, path, !from);
    if (!from && has_no_files(folder, name(at))) remove_empty_folders(folder, name(at));
    if (from && to && exchange_within(folder, staged_name(at), name(at))) return;
    if (!from && move_between(staging, staged_name(at), folder, name(at))) return;
    if (!to && move_between(folder, name(at), staging, staged_name(at))) return;
    if (errno == ENOENT || errno == EEXIST || errno == EBADF) throw_conflict(path);
    throw_errno("cannot replace ", quote_path(path));
  }

  /// Swaps every change in. What a swap displaces is compared with what the change started from, so an edit
  /// that the user saves at the last instant is noticed, and put back.
  void swap_forward() const {
    for (std::size_t at = 0; auto const& change : entry_.changes) {
      if (!is_swapped(at)) swap_in(at, change);
      if (staged_content(at++) != change.before) throw_conflict(change.path);
    }
  }

  /// Tells whether the user has edited a file since its swap, and has edited no file that was still waiting
  /// for its swap.
  [[nodiscard]] bool has_later_edits() const {
    bool found = false;
    for (std::size_t at = 0; at < entry_.changes.size(); ++at) {
      auto const& [path, before, after] = entry_.changes[at];
      bool const swapped = is_swapped(at);
      if (swapped && staged_content(at) != before) return false;
      if (auto const now = file_content_of(top_, path); now == before || now == after) continue;
      if (!swapped) return false;
      found = true;
    }
    return found;
  }

  /// Makes the change if the file still has its `before` content. The staged file may be gone, as after `git
  /// clean`.
  void apply_if_unchanged(std::size_t at, file_change const& change) try {
    if (content_of(top_, change.path) != change.before) return;
    if (!change.after)
      ::unlinkat(staged_folder(at).get(), staged_name(at).c_str(), 0);
    else if (auto const now = staged_content(at); !now || now == change.before)
      write_staged(at, change);
    swap_in(at, change);
  } catch (conflict_error const&) {
    return; // The user has put a file where its folder was.
  }

  /// Reverts the swaps, and removes what the publication created. A file that the user has edited since its
  /// swap is left alone.
  void roll_back(bool after_crash) {
    if (std::filesystem::exists(state_ / "swap")) {
      for (auto at = entry_.changes.size(); at-- > 0;) {
        auto const& [path, before, after] = entry_.changes[at];
        if (is_swapped(at) || (after_crash && staged_folder(at) && !staged_content(at)))
          apply_if_unchanged(at, {path, after, before});
      }
      change_phase("swap", "prepare");
    }
    remove_staged_files();
    remove_created_folders(top_, entry_);
    ::unlink((state_ / "prepare").c_str());
  }

  void finish() const {
    remove_staged_files();
    remove_emptied_folders();
    auto const history = state_ / "published" / entry_.run_id;
    make_private_folder(history);
    std::size_t number = 0;
    while (std::filesystem::exists(history / std::to_string(number))) ++number;
    checkpoint_();
    move_durably(state_ / "finish", history / std::to_string(number));
  }

  /// Removes each folder whose last file the publication deleted, as git does.
  void remove_emptied_folders() const {
    for (auto const& change : entry_.changes)
      for (auto folder = parent_of(change.path); !change.after && !folder.empty(); folder = parent_of(folder))
        if (::unlinkat(try_open_folder_of(top_, folder).get(), std::string(name_of(folder)).c_str(),
                       AT_REMOVEDIR) != 0)
          break;
  }

  void remove_staged_files() const {
    for (std::size_t at = 0; at < entry_.changes.size(); ++at) {
      checkpoint_();
      auto const folder = staged_folder(at);
      for (auto const& each : {staged_name(at), staged_name(at) + '+'})
        ::unlinkat(folder.get(), each.c_str(), 0);
    }
  }

  descriptor const& top_;
  std::filesystem::path state_;
  journal_entry entry_;
  std::function<void()> checkpoint_;
  std::set<std::string, std::less<>> paths_;
  std::map<ino_t, std::size_t> linked_;
};

} // namespace remit::detail
