#pragma once

#include <remit/transaction/detail/file_moves.hpp>
#include <remit/transaction/publish.hpp>

#include <functional>
#include <map>
#include <set>

namespace remit::detail {

/// Those that are empty.
inline void remove_made_folders(descriptor const& top, journal_entry const& entry) {
  for (auto made = entry.folders.rbegin(); made != entry.folders.rend(); ++made)
    ::unlinkat(folder_if_there(top, *made).get(), std::string(name_of(*made)).c_str(), AT_REMOVEDIR);
}

/// Puts one journal entry into a checkout, whose lock the caller holds. The entry's file name is its phase:
///
/// - `prepare`: each new version is being written beside its file, as a spare. No file has changed.
/// - `swap`: the spares are whole, and are being exchanged with the files. Which ones have been can be told
///   from the disk, so after a crash this phase can be finished or taken back.
/// - `finish`: every file is in place, and the spares are being removed.
class publication {
public:
  /// `at_step` is called between every two changes to the disk. Tests inject faults there.
  publication(
      descriptor const& top, std::filesystem::path state, journal_entry entry,
      std::function<void()> at_step = [] {})
      : top_(top), state_(std::move(state)), entry_(std::move(entry)), at_step_(std::move(at_step)) {
    for (auto const& change : entry_.changes) paths_.insert(change.path);
  }

  /// Makes all of the changes or, by throwing, none.
  void run() {
    at_step_();
    store_entry(entry_, state_ / "prepare");
    try {
      for (std::size_t at = 0; at < entry_.changes.size(); ++at)
        if (entry_.changes[at].after) write_spare(at, entry_.changes[at]);
      enter("prepare", "swap");
      swap_forward();
      enter("swap", "finish");
    } catch (...) {
      if (std::filesystem::exists(state_ / "finish")) move_durably(state_ / "finish", state_ / "swap");
      abandon(false);
      throw;
    }
    try {
      finish();
    } catch (error const&) {
      return; // It is published, and the next recovery tidies up.
    }
  }

  /// Takes back a publication that was interrupted while swapping, or finishes it if the user has built on
  /// it.
  static std::optional<recovery> recover(
      descriptor const& top, std::filesystem::path const& state,
      std::function<void()> const& at_step = [] {}) {
    ::unlink((state / "prepare~").c_str());
    for (std::string_view const phase : phases) {
      if (!std::filesystem::exists(state / phase)) continue;
      publication interrupted(top, state, load_entry(state / phase), at_step);
      auto const& entry = interrupted.entry_;
      bool const finishes = phase == "finish" || (phase == "swap" && interrupted.is_built_on());
      if (finishes && phase == "swap") {
        for (std::size_t at = 0; auto const& change : entry.changes) interrupted.bring(at++, change);
        interrupted.enter("swap", "finish");
      }
      if (finishes)
        interrupted.finish();
      else
        interrupted.abandon(true);
      return recovery{entry.run_id, paths_of(entry.changes), finishes};
    }
    return std::nullopt;
  }

  static constexpr std::array<char const*, 3> phases{"prepare", "swap", "finish"};

private:
  [[nodiscard]] std::string spare(std::size_t at) const { return cat(".remit-", entry_.token, '-', at); }
  /// Beside its file, or else beside the folder above it that is a file before or after.
  [[nodiscard]] std::string spare_path(std::size_t at) const {
    std::string_view const path = entry_.changes[at].path;
    auto end = path.find('/');
    while (end != npos && !paths_.contains(path.substr(0, end))) end = path.find('/', end + 1);
    return cat(prefix_of(path.substr(0, end)), spare(at));
  }
  [[nodiscard]] descriptor spare_folder(std::size_t at) const {
    return folder_if_there(top_, spare_path(at));
  }
  [[nodiscard]] file_content held(std::size_t at) const { return content_of(top_, spare_path(at)); }
  [[nodiscard]] std::string name(std::size_t at) const {
    return std::string(name_of(entry_.changes[at].path));
  }

  /// What was done in the checkout is made durable before the journal says that it was.
  void enter(char const* from, char const* to) const {
    at_step_();
    std::set<std::string> folders;
    for (std::size_t at = 0; at < entry_.changes.size(); ++at)
      folders.insert(
          {std::string(prefix_of(entry_.changes[at].path)), std::string(prefix_of(spare_path(at)))});
    for (auto const& prefix : folders)
      if (auto const folder = folder_if_there(top_, prefix)) sync_folder(folder);
    move_durably(state_ / from, state_ / to);
    at_step_();
  }

  /// A spare is whole or absent, so one that is neither version is an edit of the user's that a swap
  /// displaced.
  void write_spare(std::size_t at, file_change const& change) {
    at_step_();
    auto const folder = open_folder_of(top_, spare_path(at), true);
    auto const partial = spare(at) + '+';
    ::unlinkat(folder.get(), partial.c_str(), 0);
    write_new(folder, partial, at, change);
    if (::renameat(folder.get(), partial.c_str(), folder.get(), spare(at).c_str()) != 0)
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
          ::linkat(top_.get(), spare_path(first->second).c_str(), folder.get(), target.c_str(), 0) == 0)
        return;
    }

    mode_t const mode_if_new = change.after.mode == file_mode::executable ? 0777 : 0666;
    descriptor const file(::openat(folder.get(), target.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                   replaces || change.after.permissions ? 0600 : mode_if_new));
    if (!file) throw_errno("cannot write ", shown);
    at_step_();
    write_all(file.get(), *change.after.bytes, shown);
    if (replaces)
      inherit_attributes(file, old, change);
    else if (change.after.permissions)
      set_permissions(file, *change.after.permissions, change);
    if (::fsync(file.get()) != 0) throw_errno("cannot write ", shown);
  }

  /// A spare holds the new version until its swap, and the old one afterwards.
  [[nodiscard]] bool is_swapped(std::size_t at) const {
    auto const folder = spare_folder(at);
    if (!folder) return false;
    // An exchange that had to be made in three moves may have stopped between them.
    if (auto const aside = spare(at) + '~'; !move_within(folder, aside, name(at)))
      move_within(folder, aside, spare(at));
    auto const now = held(at);
    return now != entry_.changes[at].after && (now || !entry_.changes[at].before);
  }

  void swap_in(std::size_t at, file_change const& change) const {
    at_step_();
    auto const& [path, from, to] = change;
    auto const depot = spare_folder(at);
    auto const folder = open_folder_of(top_, path, !from);
    if (!from && is_hollow(folder, name(at))) remove_hollow(folder, name(at));
    if (from && to && exchange_within(folder, spare(at), name(at))) return;
    if (!from && move_between(depot, spare(at), folder, name(at))) return;
    if (!to && move_between(folder, name(at), depot, spare(at))) return;
    if (errno == ENOENT || errno == EEXIST || errno == EBADF) throw_conflict(path);
    throw_errno("cannot replace ", quote_path(path));
  }

  /// What a swap displaces is compared with what the change started from, so an edit that the user saves at
  /// the last instant is noticed, and put back.
  void swap_forward() const {
    for (std::size_t at = 0; auto const& change : entry_.changes) {
      if (!is_swapped(at)) swap_in(at, change);
      if (held(at++) != change.before) throw_conflict(change.path);
    }
  }

  /// Whether the user has edited a file since its swap, and none that was still waiting for one.
  [[nodiscard]] bool is_built_on() const {
    bool found = false;
    for (std::size_t at = 0; at < entry_.changes.size(); ++at) {
      auto const& [path, before, after] = entry_.changes[at];
      bool const swapped = is_swapped(at);
      if (swapped && held(at) != before) return false;
      if (auto const now = file_content_of(top_, path); now == before || now == after) continue;
      if (!swapped) return false;
      found = true;
    }
    return found;
  }

  /// Makes the change if the file is as it starts from. The spare may be gone, as after `git clean`.
  void bring(std::size_t at, file_change const& change) try {
    if (content_of(top_, change.path) != change.before) return;
    if (!change.after)
      ::unlinkat(spare_folder(at).get(), spare(at).c_str(), 0);
    else if (auto const now = held(at); !now || now == change.before)
      write_spare(at, change);
    swap_in(at, change);
  } catch (conflict_error const&) {
    return; // The user has put a file where its folder was.
  }

  /// A file that the user has edited since its swap is left as they made it.
  void abandon(bool after_crash) {
    if (std::filesystem::exists(state_ / "swap")) {
      for (auto at = entry_.changes.size(); at-- > 0;) {
        auto const& [path, before, after] = entry_.changes[at];
        if (is_swapped(at) || (after_crash && spare_folder(at) && !held(at)))
          bring(at, {path, after, before});
      }
      enter("swap", "prepare");
    }
    remove_spares();
    remove_made_folders(top_, entry_);
    ::unlink((state_ / "prepare").c_str());
  }

  void finish() const {
    remove_spares();
    auto const history = state_ / "published" / entry_.run_id;
    make_private_folder(history);
    std::size_t number = 0;
    while (std::filesystem::exists(history / std::to_string(number))) ++number;
    at_step_();
    move_durably(state_ / "finish", history / std::to_string(number));
  }

  void remove_spares() const {
    for (std::size_t at = 0; at < entry_.changes.size(); ++at) {
      at_step_();
      auto const folder = spare_folder(at);
      for (auto const& each : {spare(at), spare(at) + '+'}) ::unlinkat(folder.get(), each.c_str(), 0);
    }
  }

  descriptor const& top_;
  std::filesystem::path state_;
  journal_entry entry_;
  std::function<void()> at_step_;
  std::set<std::string, std::less<>> paths_;
  std::map<ino_t, std::size_t> linked_;
};

} // namespace remit::detail
