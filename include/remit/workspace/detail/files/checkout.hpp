#pragma once

#include <remit/core/detail/secrets.hpp>
#include <remit/core/detail/share.hpp>
#include <remit/workspace/detail/git/folder_rules.hpp>
#include <remit/workspace/paths.hpp>

#include <map>
#include <set>
#include <shared_mutex>

namespace remit::detail {

/// Says what is hidden from agents, whether or not git ignores it.
struct hiding_rules {
  glob_set exposed{};
  std::vector<std::string> closed{}; ///< Folders that not even `exposed` opens.

  [[nodiscard]] bool closes(std::string_view path) const {
    return is_git_name(name_of(path)) ||
           std::ranges::any_of(closed, [&](auto const& folder) { return is_under(path, folder); });
  }

  [[nodiscard]] bool hides_file(std::string_view path) const {
    return closes(path) || (classify_file(path) == file_class::secret && !exposed.contains(path));
  }
};

/// Gives access to the user's files on disk, and says which of them agents may see. Scans and single lookups
/// both use it.
class checkout {
public:
  checkout(git_store const& store, hiding_rules const& hiding)
      : store_(store), hiding_(hiding), top_(open_top(store.work_dir())),
        fold_case_(store.flag("core.ignoreCase")) {}

  [[nodiscard]] int top() const { return top_.get(); }

  /// Returns the rules inside the folder at `prefix`. `outer` has its parent's rules, and is null at the top.
  /// `has` says whether the folder may contain a name, so that a caller who has listed it saves the system
  /// calls.
  [[nodiscard]] folder_ptr enter(folder_ptr const& outer, std::string const& prefix, auto has) const {
    auto rules = share<folder_rules>(folder_rules{.prefix = prefix, .fold_case = fold_case_});
    auto const path = std::string_view(prefix).substr(0, prefix.size() - 1);
    // A tracked folder is a submodule, and no rule ignores what is tracked.
    rules->ignored = outer && ignores(*outer, path, true) && outer->tree->find(path) == nullptr;
    bool const is_top =
        !outer || (!rules->ignored && has(".git") && status_at(top(), (prefix + ".git").c_str()));
    if (auto const* const store = is_top ? store_at(prefix) : nullptr) {
      rules->tree = share<work_tree const>(prefix, *store);
      rules->add_settings(*store);
    } else {
      rules->outer = outer;
      rules->tree = outer->tree;
      rules->converts = outer->converts;
    }
    if (has(".gitignore")) rules->ignores.add_lines(read_rules(top(), prefix + ".gitignore"));
    if (has(".gitattributes")) rules->add_attributes(read_rules(top(), prefix + ".gitattributes"));
    return rules;
  }

  [[nodiscard]] bool shows_folder(folder_rules const& in, std::string_view path) const {
    return !hiding_.closes(path) && (!ignores(in, path, true) || hiding_.exposed.reaches_into(path) ||
                                     in.tree->find(path) != nullptr || in.tree->tracks_inside(path));
  }

  [[nodiscard]] bool shows_file(folder_rules const& in, std::string_view path,
                                bool known_in_index = false) const {
    return !hiding_.hides_file(path) && (known_in_index || !ignores(in, path, false) ||
                                         hiding_.exposed.contains(path) || is_tracked(in, path));
  }

  /// Treats `paths` as ignored from now on, whatever the ignore files come to say.
  void keep_ignoring(std::span<std::string const> paths) {
    std::scoped_lock const lock(mutex_);
    once_ignored_.insert(paths.begin(), paths.end());
  }

  /// Returns the repository whose top is at `prefix`, or null if none opens there.
  [[nodiscard]] git_store const* store_at(std::string const& prefix) const {
    if (prefix.empty()) return &store_;
    std::scoped_lock const lock(mutex_);
    auto& inner = inner_stores_[prefix];
    try {
      if (!inner) inner = std::make_unique<git_store const>(store_.work_dir() / prefix, false);
    } catch (error const&) {
      return nullptr; // Its files are still on disk, and are treated as a plain folder's.
    }
    return inner.get();
  }

  /// Makes a record for the file at `path`. Only a link's content is read.
  [[nodiscard]] std::shared_ptr<file_record> describe(folder_rules const& in, std::string path,
                                                      file_mode mode, file_stamp const& stamp) const {
    auto file = std::make_shared<file_record>(std::move(path), mode, stamp, &in.tree->store());
    file->filtered = in.filter(file->path);
    if (mode == file_mode::link) file->bytes = share_bytes(read_link(top(), file->path));
    return file;
  }

private:
  /// Returns whether git tracks the file. When `HEAD` is used in place of the index, the file may have been
  /// untracked since, so it counts only while it equals what was committed.
  [[nodiscard]] bool is_tracked(folder_rules const& in, std::string_view path) const {
    auto const* const tracked = in.tree->find(path);
    if (tracked == nullptr || tracked->in_index) return tracked != nullptr;
    auto const file = open_at(top(), std::string(path));
    auto const status = status_of(file);
    return status && S_ISREG(status->st_mode) && stamp_of(*status).size <= max_file_bytes &&
           hash_blob(read_up_to(file.get(), stamp_of(*status).size, path)) == tracked->id;
  }

  [[nodiscard]] bool ignores(folder_rules const& in, std::string_view path, bool is_folder) const {
    if (in.ignore(path, is_folder)) return true;
    std::shared_lock const lock(mutex_);
    return once_ignored_.contains(path);
  }

  git_store const& store_;
  hiding_rules const& hiding_;
  descriptor top_;
  bool fold_case_;
  mutable std::shared_mutex mutex_;
  mutable std::map<std::string, std::unique_ptr<git_store const>> inner_stores_;
  std::set<std::string, std::less<>> once_ignored_;
};

/// Looks up single paths on disk, with no scan. Each answer is remembered, so that one tool call sees one
/// version of each file.
class disk_lookup {
public:
  explicit disk_lookup(checkout const& files) : files_(files) {}

  /// A path that ends in `/` asks only whether a folder there would be hidden.
  path_entry find(std::string const& path) {
    if (auto const known = entries_.find(path); known != entries_.end()) return known->second;
    return entries_[path] = inspect(path);
  }

private:
  struct folder {
    folder_ptr rules{}; ///< Null if the folder is hidden.
    bool exists = false;
  };

  path_entry inspect(std::string const& path) {
    using kind = path_entry::kind;
    auto const& in = folder_at(std::string(prefix_of(path)));
    if (!in.rules) return {kind::hidden};
    if (path.ends_with('/')) return {kind::folder};
    auto const status = in.exists ? status_at(files_.top(), path.c_str()) : std::nullopt;
    if (in.exists && !status && errno != ENOENT) throw_errno("cannot look at ", quote_path(path));
    if (status && S_ISDIR(status->st_mode))
      return {files_.shows_folder(*in.rules, path) ? kind::folder : kind::hidden};
    if (!files_.shows_file(*in.rules, path)) return {kind::hidden};
    if (!status) return {kind::absent};
    auto const mode = mode_of(*status);
    if (!mode) return {kind::hidden};
    return {kind::file, files_.describe(*in.rules, path, *mode, stamp_of(*status))};
  }

  /// Walks down from the top, so that a link is never taken for a folder.
  folder const& folder_at(std::string const& prefix) {
    folder const* outer = nullptr;
    for (std::size_t end = 0;; end = prefix.find('/', end) + 1) {
      auto const [at, is_new] = folders_.try_emplace(prefix.substr(0, end));
      if (is_new) at->second = descend(outer, at->first);
      outer = &at->second;
      if (end == prefix.size() || !outer->rules) return *outer;
    }
  }

  [[nodiscard]] folder descend(folder const* outer, std::string const& prefix) const {
    if (outer == nullptr) return {files_.enter(nullptr, prefix, [](auto) { return true; }), true};
    auto const path = prefix.substr(0, prefix.size() - 1);
    if (!files_.shows_folder(*outer->rules, path)) return {};
    auto const status = outer->exists ? status_at(files_.top(), path.c_str()) : std::nullopt;
    bool const exists = status && S_ISDIR(status->st_mode);
    return {files_.enter(outer->rules, prefix, [&](auto) { return exists; }), exists};
  }

  checkout const& files_;
  std::map<std::string, folder> folders_;
  std::map<std::string, path_entry> entries_;
};

} // namespace remit::detail
