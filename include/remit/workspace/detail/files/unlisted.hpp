#pragma once

#include <remit/workspace/detail/files/checkout.hpp>
#include <remit/workspace/detail/files/digests.hpp>

namespace remit::detail {

/// Looks through the files that no snapshot lists: ignored ones, secret ones and git's. While nothing
/// changes, it returns the same description.
class unlisted_scanner {
public:
  unlisted_scanner(repository const& files, checkout const& disk, watcher& changes,
                   std::chrono::nanoseconds run_began)
      : files_(files), disk_(disk), run_began_(run_began),
        tree_(disk.top(), changes, files.settings().capacity->threads, files.settings().cancel),
        own_(files.git_folders().first, "HEAD index info config.worktree", changes, files.settings()),
        common_(files.git_folders().second, "refs packed-refs shallow info config", changes,
                files.settings()) {}

  std::shared_ptr<unlisted_files const> const& scan(snapshot_ptr const& snapshot) {
    try {
      follow(snapshot);
      tree_.update([&](folder& here) { list(here); });
      auto const pointer = status_at(disk_.top(), ".git");
      auto const outside = pointer && S_ISDIR(pointer->st_mode) ? 0 : own_.update() + (3 * common_.update());
      if (tree_.take_dropped() || outside != outside_digest_ || std::ranges::any_of(indexes_, is_outdated))
        differs_ = true;
      outside_digest_ = outside;
      if (differs_) describe();
    } catch (...) {
      tree_.forget();
      throw;
    }
    return latest_;
  }

private:
  enum class area { listed, ignored, git };

  struct link {
    std::string path;
    std::string target;
    bool is_old;

    bool operator==(link const&) const = default;
  };

  struct listing {
    area kind = area::listed;
    bool has_git = false;
    unlisted_files found{}; ///< This folder's share, without what depends on other folders or on an index.
    std::vector<link> links{};

    bool operator==(listing const&) const = default;
    [[nodiscard]] bool continues(listing const& old) const { return kind == old.kind; }
  };
  using folder = watched_tree<listing>::folder;

  struct index {
    std::string prefix;
    git_store const* store;
    std::shared_ptr<tracked_files const> tracked;
  };

  static bool is_outdated(index const& each) { return each.store->tracked() != each.tracked; }

  static bool has_path_under(std::vector<std::string> const& paths, std::string const& prefix) {
    auto const next = std::ranges::lower_bound(paths, prefix);
    return next != paths.end() && next->starts_with(prefix);
  }

  /// Marks the folders in which `snapshot` hides other paths than the last one did.
  void follow(snapshot_ptr const& snapshot) {
    if (snapshot_ && snapshot_ != snapshot) {
      std::vector<std::string> changed;
      std::ranges::set_symmetric_difference(snapshot_->hidden, snapshot->hidden, std::back_inserter(changed));
      if (!changed.empty())
        tree_.mark_if([&](folder const& here) { return has_path_under(changed, here.prefix); });
    }
    snapshot_ = snapshot;
  }

  void list(folder& here) {
    auto const old = std::exchange(here.contents, {here.contents.kind});
    auto const opened = tree_.open(here);
    auto entries = list_folder(opened);
    std::ranges::sort(entries, {}, &folder_entry::name);
    auto const has = [&](std::string_view name) {
      return std::ranges::binary_search(entries, name, std::less<>{}, &folder_entry::name);
    };
    here.contents.has_git = has(".git");
    for (auto const& entry : entries) {
      auto const path = here.prefix + entry.name;
      if (old.kind == area::listed && !std::ranges::binary_search(snapshot_->hidden, path)) {
        if (entry.is_folder && has_path_under(snapshot_->hidden, path + '/'))
          here.folders.push_back({path + '/'});
      } else if (old.kind == area::git || entry.name == ".git") {
        if (!is_one_of(entry.name, "objects refs logs lfs") || !has("HEAD")) add_git_entry(here, path, entry);
      } else if (files_.is_closed(path)) {
        here.contents.found.secrets.push_back({path});
      } else if (entry.is_folder) {
        here.contents.found.digest += stable_hash(path);
        here.folders.push_back({path + '/', {area::ignored}});
      } else if (auto const status = status_at(opened.get(), entry.name.c_str())) {
        add_file(here, path, *status);
      }
    }
    if (here.contents != old) differs_ = true;
  }

  void add_git_entry(folder& here, std::string const& path, folder_entry const& entry) {
    auto& found = here.contents.found;
    if (entry.name.find("credential") != npos || entry.name == "FETCH_HEAD")
      found.git_secrets.push_back(path);
    if (entry.is_folder) return here.folders.push_back({path + '/', {area::git}});
    if (!entry.name.starts_with("config")) return;
    found.git_configs.push_back(path);
    if (auto const status = status_at(disk_.top(), path.c_str())) {
      found.git_digest += content_digest(disk_.top(), path, stamp_of(*status));
      tree_.poll_if_needed(here, path, stamp_of(*status));
    }
  }

  /// Reading every file of a `node_modules` would take seconds, so inside an ignored folder this reads only
  /// the files that have no extension, or are named like a credential file. It polls only the latter, since
  /// pnpm and uv make a hard link of every file.
  void add_file(folder& here, std::string const& path, file_status const& status) {
    auto& into = here.contents;
    auto const stamp = stamp_of(status);
    auto const kind = classify_file(path);
    bool const is_suspect = kind != file_class::ordinary;
    bool const stands_out = is_suspect || into.kind == area::listed;
    bool const is_read = S_ISREG(status.st_mode) && (stands_out || name_of(path).find('.') == npos);
    bool const is_secret = (is_suspect || is_read) && !files_.is_exposed(path) &&
                           (kind == file_class::secret ||
                            (is_read && has_secret_content(files_, disk_.top(), path,
                                                           is_suspect ? max_file_bytes : 16 * kibibyte)));
    into.found.digest += digest_of(path, stamp);
    if (stands_out || is_secret || stamp.links == 1) tree_.poll_if_needed(here, path, stamp);
    if (is_secret) into.found.secrets.push_back({path});
    if (S_ISLNK(status.st_mode))
      into.links.push_back({path, read_link(disk_.top(), path), !is_secret && stamp.changed <= run_began_});
  }

  void describe() {
    unlisted_files all{.git_digest = outside_digest_};
    link_map links;
    indexes_.clear();
    gather(tree_.root(), false, all, links);
    for (auto& [path, is_committed] : all.secrets) is_committed = matches_index(path);
    for (auto& [path, target] : links)
      if (target && find_tracked(path) != nullptr) target.reset();
    for (auto const& [path, target] : links)
      if (leads_out(files_.root(), path, links)) all.links.push_back(files_.root() / path);
    if (!latest_ || all != *latest_) latest_ = share<unlisted_files const>(std::move(all));
    differs_ = false;
  }

  /// `is_nested` says that the folder is in an ignored repository, whose links a commit may have made.
  void gather(folder const& here, bool is_nested, unlisted_files& all, link_map& links) {
    auto const& [kind, has_git, found, own_links] = here.contents;
    if (kind == area::listed && (has_git || here.prefix.empty()))
      if (auto const* const store = disk_.store_at(here.prefix))
        indexes_.push_back({here.prefix, store, store->tracked()});
    is_nested = is_nested || (kind == area::ignored && has_git);
    std::ranges::copy(found.secrets, std::back_inserter(all.secrets));
    std::ranges::copy(found.git_secrets, std::back_inserter(all.git_secrets));
    std::ranges::copy(found.git_configs, std::back_inserter(all.git_configs));
    all.digest += found.digest;
    all.git_digest += found.git_digest;
    for (auto const& [path, target, is_old] : own_links)
      links[path] = is_old && !is_nested ? std::optional(target) : std::nullopt;
    for (auto const& inner : here.folders) gather(inner, is_nested, all, links);
  }

  [[nodiscard]] tracked_file const* find_tracked(std::string_view path) const {
    for (auto const& [prefix, store, tracked] : indexes_)
      if (auto inner = path; consume_prefix(inner, prefix)) {
        auto const found = std::ranges::lower_bound(*tracked, inner, std::less<>{}, &tracked_file::path);
        if (found != tracked->end() && found->path == inner) return &*found;
      }
    return nullptr;
  }

  [[nodiscard]] bool matches_index(std::string const& path) const {
    auto const* const tracked = files_.is_closed(path) ? nullptr : find_tracked(path);
    if (tracked == nullptr) return false;
    auto const bytes = tracked->mode == file_mode::link ? read_link(disk_.top(), path)
                                                        : read_start(disk_.top(), path, max_file_bytes + 1);
    return bytes && bytes->size() <= max_file_bytes && hash_blob(*bytes) == tracked->id;
  }

  repository const& files_;
  checkout const& disk_;
  std::chrono::nanoseconds run_began_;
  watched_tree<listing> tree_;
  git_folder_digest own_, common_; ///< These are used only if `.git` is not a folder.
  std::uint64_t outside_digest_ = 0;
  std::vector<index> indexes_; ///< The indexes that `latest_` was made from.
  snapshot_ptr snapshot_;
  std::shared_ptr<unlisted_files const> latest_;
  std::atomic<bool> differs_ = true; ///< The folders may hold something other than `latest_` does.
};

} // namespace remit::detail
