#pragma once

#include <remit/transaction/impl/file_moves.ipp>

#include <functional>
#include <map>

namespace remit::detail {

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
      : top_(top), state_(std::move(state)), entry_(std::move(entry)), at_step_(std::move(at_step)) {}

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
  static void recover(
      descriptor const& top, std::filesystem::path const& state,
      std::function<void()> const& at_step = [] {}) {
    ::unlink((state / "prepare~").c_str());
    for (std::string_view const phase : phases) {
      if (!std::filesystem::exists(state / phase)) continue;
      publication interrupted(top, state, load_entry(state / phase), at_step);
      if (phase == "prepare" || (phase == "swap" && !interrupted.is_built_on()))
        return interrupted.abandon(true);
      if (phase == "swap") {
        for (std::size_t at = 0; auto const& change : interrupted.entry_.changes)
          interrupted.bring(at++, change);
        interrupted.enter("swap", "finish");
      }
      return interrupted.finish();
    }
  }

  static constexpr std::array<char const*, 3> phases{"prepare", "swap", "finish"};

private:
  [[nodiscard]] std::string spare(std::size_t at) const { return cat(".remit-", entry_.token, '-', at); }
  [[nodiscard]] std::string spare_path(std::size_t at) const {
    return cat(prefix_of(entry_.changes[at].path), spare(at));
  }
  [[nodiscard]] std::string name(std::size_t at) const {
    return std::string(name_of(entry_.changes[at].path));
  }

  /// Closed if the folder is gone, or is no longer a folder.
  [[nodiscard]] descriptor folder_if_there(std::string_view path) const {
    try {
      return open_folder_of(top_, path);
    } catch (conflict_error const&) {
      return {};
    }
  }

  /// What was done in the checkout is made durable before the journal says that it was.
  void enter(char const* from, char const* to) const {
    at_step_();
    std::string_view synced = "/";
    for (auto const& change : entry_.changes)
      if (std::exchange(synced, prefix_of(change.path)) != prefix_of(change.path))
        if (auto const folder = folder_if_there(change.path)) sync_folder(folder);
    move_durably(state_ / from, state_ / to);
    at_step_();
  }

  /// A spare is whole or absent, so one that is neither version is an edit of the user's that a swap
  /// displaced.
  void write_spare(std::size_t at, file_change const& change) {
    at_step_();
    auto const folder = open_folder_of(top_, change.path, true);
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
  [[nodiscard]] bool is_swapped(descriptor const& folder, std::size_t at) const {
    // An exchange that had to be made in three moves may have stopped between them.
    if (auto const aside = spare(at) + '~'; !move_within(folder, aside, name(at)))
      move_within(folder, aside, spare(at));
    auto const held = content_at(folder, spare(at));
    return held != entry_.changes[at].after && (held || !entry_.changes[at].before);
  }

  void swap_in(descriptor const& folder, std::size_t at, file_content const& from,
               file_content const& to) const {
    at_step_();
    if (from && to && exchange_within(folder, spare(at), name(at))) return;
    if (!from && move_within(folder, spare(at), name(at))) return;
    if (!to && move_within(folder, name(at), spare(at))) return;
    if (errno == ENOENT || errno == EEXIST || errno == EBADF) throw_conflict(entry_.changes[at].path);
    throw_errno("cannot replace ", quote_path(entry_.changes[at].path));
  }

  /// What a swap displaces is compared with what the change started from, so an edit that the user saves at
  /// the last instant is noticed, and put back.
  void swap_forward() const {
    for (std::size_t at = 0; at < entry_.changes.size(); ++at) {
      auto const& [path, before, after] = entry_.changes[at];
      auto const folder = open_folder_of(top_, path);
      if (!is_swapped(folder, at)) swap_in(folder, at, before, after);
      if (content_at(folder, spare(at)) != before) throw_conflict(path);
    }
  }

  /// Whether the user has edited a file since its swap, and none that was still waiting for one.
  [[nodiscard]] bool is_built_on() const {
    bool found = false;
    for (std::size_t at = 0; at < entry_.changes.size(); ++at) {
      auto const& [path, before, after] = entry_.changes[at];
      auto const folder = folder_if_there(path);
      bool const swapped = folder && is_swapped(folder, at);
      if (swapped && content_at(folder, spare(at)) != before) return false;
      if (auto const now = content_at(folder, name(at)); now == before || now == after) continue;
      if (!swapped) return false;
      found = true;
    }
    return found;
  }

  /// Makes the change if the file is as it starts from. The spare may be gone, as after `git clean`.
  void bring(std::size_t at, file_change const& change) {
    if (content_at(folder_if_there(change.path), name(at)) != change.before) return;
    auto const folder = open_folder_of(top_, change.path, true);
    if (!change.after)
      ::unlinkat(folder.get(), spare(at).c_str(), 0);
    else if (auto const held = content_at(folder, spare(at)); !held || held == change.before)
      write_spare(at, change);
    swap_in(folder, at, change.before, change.after);
  }

  /// A file that the user has edited since its swap is left as they made it.
  void abandon(bool after_crash) {
    if (std::filesystem::exists(state_ / "swap")) {
      for (auto at = entry_.changes.size(); at-- > 0;) {
        auto const& [path, before, after] = entry_.changes[at];
        auto const folder = folder_if_there(path);
        if (folder && (is_swapped(folder, at) || (after_crash && !content_at(folder, spare(at)))))
          bring(at, {path, after, before});
      }
      enter("swap", "prepare");
    }
    remove_spares();
    for (auto made = entry_.folders.rbegin(); made != entry_.folders.rend(); ++made)
      ::unlinkat(folder_if_there(*made).get(), std::string(name_of(*made)).c_str(), AT_REMOVEDIR);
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
      auto const folder = folder_if_there(entry_.changes[at].path);
      for (auto const& each : {spare(at), spare(at) + '+'}) ::unlinkat(folder.get(), each.c_str(), 0);
    }
  }

  descriptor const& top_;
  std::filesystem::path state_;
  journal_entry entry_;
  std::function<void()> at_step_;
  std::map<ino_t, std::size_t> linked_;
};

} // namespace remit::detail
