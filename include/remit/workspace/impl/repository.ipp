#pragma once

#include <remit/workspace/detail/files/scan.hpp>
#include <remit/workspace/detail/files/unlisted.hpp>
#include <remit/workspace/detail/git/branch.hpp>
#include <remit/workspace/repository.hpp>

namespace remit {
namespace detail {

inline std::filesystem::path root_of(git_store const& store) {
  return store.work_dir().empty() ? std::filesystem::canonical(store.git_dir()) : store.work_dir();
}

inline git_store open_store(std::filesystem::path const& place) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(place, ignored)) throw error(place.string() + " is not a folder");
  return {place, true};
}

REMIT_DECL std::optional<std::string> relative_inside(std::filesystem::path const& root,
                                                      std::filesystem::path const& path) {
  auto const relative = path.lexically_normal().lexically_relative(root);
  if (relative.empty() || *relative.begin() == "..") return std::nullopt;
  auto names = split(relative.native(), '/');
  std::erase(names, ".");
  return join(names, "/");
}

struct repository::state {
  explicit state(repository_settings const& settings)
      : store(open_store(settings.place)), root(root_of(store)),
        hiding{glob_set(escape_paths(
            settings.exposed,
            [&](std::string_view path) { return status_at(AT_FDCWD, (root / path).c_str()).has_value(); }))},
        memory{content_cache({settings.capacity, &settings.capacity->cache}),
               share<quota>(settings.pinned_bytes)},
        base_tree(store.tree_of(settings.base)), own_tree(store.tree_of(settings.revision.value_or("HEAD"))),
        run_began(settings.run_began ? std::chrono::nanoseconds(settings.run_began->time) : opened),
        changes(settings.watched_folders) {}

  /// Adds the visible files of a tree. A checkout shows a submodule's files, so its base does too; a
  /// revision shows the commit.
  void add_tree(file_table& table, git_store const& from, std::optional<object_id> const& tree,
                std::string const& prefix) const {
    for (auto const& entry : from.list_tree(tree)) {
      auto file = std::make_shared<file_record>(prefix + entry.path, entry.mode);
      if (hiding.hides_file(file->path) || std::ranges::any_of(split(entry.path, '/'), is_git_name)) continue;
      if (entry.mode == file_mode::submodule && disk) {
        auto const* const inner = disk->store_at(file->path + '/');
        if (inner != nullptr && inner->blob_size(entry.id))
          add_tree(table, *inner, inner->tree_of(to_hex(entry.id)), file->path + '/');
        continue;
      }

      file->store = &from;
      file->id = entry.id;
      file->verbatim = true;
      if (entry.mode == file_mode::submodule)
        file->bytes = share_bytes(cat("Subproject commit ", to_hex(entry.id), '\n'));
      table.files.push_back(std::move(file));
    }
  }

  [[nodiscard]] file_table table_of(std::optional<object_id> const& tree) const {
    file_table table;
    add_tree(table, store, tree, "");
    std::ranges::sort(table.files, {}, file_table::path_of);
    return table;
  }

  /// Returns whether a sparse checkout's patterns leave `path` out, and the user has not put it back.
  [[nodiscard]] bool sparse_omits(std::string_view path) const {
    if (!sparse || !disk || status_at(disk->top(), std::string(path).c_str())) return false;
    for (bool is_folder = false; !path.empty(); is_folder = true) {
      if (auto const wanted = sparse->verdict(path, is_folder)) return !*wanted;
      path = parent_of(path);
    }
    return true;
  }

  /// Throws if `root` no longer leads to the open checkout. Git's files and a sandbox's are found by that
  /// path.
  void check_root() const {
    auto const named = status_at(AT_FDCWD, root.c_str());
    auto const held = status_at(disk->top(), ".");
    if (!named || !held || !stamp_of(*named).same_inode(stamp_of(*held)))
      throw error(cat("the checkout at ", root.native(), " has been moved or replaced"));
  }

  [[nodiscard]] static std::size_t size_of(file_record const& file) {
    auto const size = file.stamp ? file.stamp->size : stored_size_of(file);
    if (!size)
      throw_git(quote_path(file.path),
                " is not among git's objects here; in a partial clone, fetch it first");
    check_file_size(file.path, *size);
    return *size;
  }

  [[nodiscard]] static std::optional<std::size_t> stored_size_of(file_record const& file) {
    return file.verbatim && file.id ? file.store->blob_size(*file.id) : std::nullopt;
  }

  /// Reads the file into `room`, which has the file's size, from the disk or else from git's objects.
  void load(file_record const& file, std::span<char> room) const {
    if (file.stamp && disk && read_stamped(disk->top(), file.path, *file.stamp, room)) return;
    if (!file.id || (file.stamp && stored_size_of(file) != room.size()))
      throw conflict_error(quote_path(file.path) +
                           " has changed on disk, and the version in this view was not kept");
    file.store->blob(*file.id).copy(room.data(), room.size());
  }

  std::chrono::nanoseconds opened = std::chrono::system_clock::now().time_since_epoch();
  git_store store;
  std::filesystem::path root;
  hiding_rules hiding;
  content_memory memory;
  std::optional<object_id> base_tree;
  std::optional<object_id> own_tree;
  std::chrono::nanoseconds run_began;
  std::unique_ptr<checkout> disk; ///< Null for a revision.
  std::optional<pattern_list> sparse;

  std::mutex mutex;
  watcher changes;
  std::unique_ptr<scanner> snapshots;
  std::unique_ptr<unlisted_scanner> unlisted;
  snapshot_ptr revision; ///< Null for a checkout.
  snapshot_ptr base;
};

REMIT_DECL repository::repository(repository_settings settings)
    : settings_(std::move(settings)), state_(std::make_unique<state>(settings_)) {
  auto& self = *state_;
  auto closed = settings_.closed;
  if (auto more = settings_.on_open && is_checkout() ? settings_.on_open(self.root) : ""; !more.empty())
    closed.push_back(std::move(more));
  if (!self.store.work_dir().empty())
    closed.insert(closed.end(), {self.store.git_dir(), self.store.common_dir()});
  for (auto const& folder : closed)
    if (auto inside = relative_inside(self.root, std::filesystem::weakly_canonical(self.root / folder)))
      self.hiding.closed.push_back(std::move(*inside));
  if (settings_.revision) {
    self.revision = share<file_table const>(self.table_of(self.own_tree));
    return;
  }
  if (self.store.work_dir().empty())
    throw error(self.root.string() + " is a bare repository, with no checkout; name a revision to work on");

  self.disk = std::make_unique<checkout>(self.store, self.hiding);
  self.snapshots = std::make_unique<scanner>(*self.disk, self.memory, self.changes,
                                             settings_.capacity->threads, settings_.cancel);
  self.unlisted = std::make_unique<unlisted_scanner>(*this, *self.disk, self.changes, self.run_began);
  if (self.store.flag("core.sparseCheckout"))
    self.sparse.emplace().add_lines(read_rules(AT_FDCWD, self.store.git_dir() / "info/sparse-checkout"));
  wait_for_file_clock(self.opened);
}

REMIT_DECL repository::~repository() = default;

REMIT_DECL std::filesystem::path const& repository::root() const { return state_->root; }

REMIT_DECL std::pair<std::filesystem::path, std::filesystem::path> repository::git_folders() const {
  return {state_->store.git_dir(), state_->store.common_dir()};
}

REMIT_DECL std::filesystem::path repository::git_hooks() const {
  return state_->store.path_setting("core.hooksPath");
}

REMIT_DECL snapshot_ptr repository::snapshot() {
  auto& self = *state_;
  if (!self.disk) return self.revision;
  self.check_root();
  std::scoped_lock const lock(self.mutex);
  return self.snapshots->scan();
}

REMIT_DECL void repository::watch() {
  std::scoped_lock const lock(state_->mutex);
  state_->changes.start();
}

REMIT_DECL std::shared_ptr<unlisted_files const> repository::unlisted(snapshot_ptr const& disk) {
  static auto const none = share<unlisted_files const>();
  auto& self = *state_;
  if (!self.disk) return none;
  self.check_root();
  std::scoped_lock const lock(self.mutex);
  self.changes.start(); // A run that starts commands lasts long enough to repay the watches.
  return self.unlisted->scan(disk);
}

REMIT_DECL snapshot_ptr repository::base() {
  auto& self = *state_;
  std::scoped_lock const lock(self.mutex);
  if (!self.base) {
    auto table = self.table_of(self.base_tree);
    std::erase_if(table.files, [&](file_ptr const& file) { return self.sparse_omits(file->path); });
    self.base = share<file_table const>(std::move(table));
  }
  return self.base;
}

REMIT_DECL std::function<path_entry(std::string const&)> repository::lookup() const {
  if (!state_->disk) return [table = state_->revision](std::string const& path) { return table->find(path); };
  return [disk = share<disk_lookup>(*state_->disk)](std::string const& path) { return disk->find(path); };
}

REMIT_DECL std::string_view repository::peek(file_record const& file, std::string& buffer) const {
  if (file.bytes) return *file.bytes;
  if (auto const size = file.cached_size.load(); size != npos) return {file.cached.get(), size};
  std::scoped_lock const lock(file.mutex);
  if (file.cached) return {file.cached.get(), file.cached_size};

  auto const size = state::size_of(file);
  auto room = state_->memory.cache.take(size);
  if (!room && buffer.size() < size) buffer.resize(size);
  std::span const into(room ? room.get() : buffer.data(), size);
  state_->load(file, into);
  if (room) {
    file.cached = std::move(room);
    file.cached_size = size;
  }
  return {into.data(), size};
}

REMIT_DECL shared_bytes repository::read(file_record const& file) const {
  std::string buffer;
  return file.bytes ? file.bytes : share_bytes(std::string(peek(file, buffer)));
}

REMIT_DECL file_content repository::as_stored(file_content content, file_record const& stored,
                                              std::string_view stored_bytes) const {
  if (!state_->disk || content.mode == file_mode::link || stored.mode == file_mode::link) return content;
  auto const& store = *stored.store;
  if (!store.flag("core.fileMode", true)) content.mode = stored.mode;
  // Like git, leave the line endings of a file that was committed with CRLF.
  if (stored_bytes.find("\r\n") == npos) {
    auto const path = (root() / stored.path).lexically_relative(store.work_dir());
    content.bytes = share_bytes(store.as_stored(path, *content.bytes));
  }
  return content;
}

REMIT_DECL secret_kind repository::find_secret(std::string_view path, std::string_view bytes) const {
  if (holds_private_key(bytes)) return secret_kind::private_key;
  if (auto const found = settings_.secrets.find_in(bytes); found != secret_kind::none) return found;
  return holds_credential(path, bytes) ? secret_kind::credential : secret_kind::none;
}

REMIT_DECL bool repository::withholds(file_record const& file, std::optional<std::string_view> bytes) const {
  bool const has_content = file.mode != file_mode::link && file.mode != file_mode::submodule;
  try {
    if (std::string buffer; file.secret == secret_kind::unknown)
      file.secret =
          find_secret(has_content ? std::string_view(file.path) : "", bytes ? *bytes : peek(file, buffer));
  } catch (error const&) {
    return false; // The file is too large to be a key, or a check cannot read it either.
  }
  return file.secret != secret_kind::none && !is_exposed(file.path);
}

REMIT_DECL void repository::save_branch(std::string const& name, std::vector<file_change> changes,
                                        std::string const& message) {
  auto const stored = state_->table_of(state_->own_tree);
  auto const now = snapshot();
  for (auto& [path, before, after] : changes) {
    if (auto const file = now->file_at(path); file && file->filtered)
      throw_git("cannot make the branch ", name, ": git stores ", quote_path(path),
                " through a filter, which remit does not run");
    if (auto const old = stored.file_at(path); old && after) after = as_stored(after, *old, *read(*old));
  }
  make_branch(root(), settings_.revision.value_or("HEAD"), name, changes, message);
}

REMIT_DECL bool repository::is_closed(std::string_view path) const { return state_->hiding.closes(path); }

REMIT_DECL bool repository::is_exposed(std::string_view path) const {
  return state_->hiding.exposed.contains(path);
}

REMIT_DECL bool repository::is_secret(std::string_view path) const { return state_->hiding.hides_file(path); }

REMIT_DECL bool repository::tracks(std::string_view path) const {
  work_tree const tree("", state_->store);
  return tree.find(path) != nullptr || tree.tracks_inside(path);
}

REMIT_DECL bool repository::is_left_out(std::string_view path) const {
  return state_->sparse_omits(path) && work_tree("", state_->store).find(path) != nullptr;
}

REMIT_DECL repository_mark repository::mark() const {
  auto const& tree = state_->own_tree;
  return {state_->opened.count(), tree ? to_hex(*tree) : ""};
}

REMIT_DECL std::set<std::string> repository::changed_since(repository_mark const& then, file_table const& now,
                                                           std::vector<std::string> known) const {
  auto const& self = *state_;
  file_table old;
  try {
    if (!then.tree.empty()) old = self.table_of(self.store.tree_of(then.tree));
  } catch (error const&) {
    old = {}; // Git has pruned the tree.
  }
  // A deletion shows in the time of the nearest folder that is left.
  auto const has_just_gone = [&](std::string_view path) {
    std::optional<file_status> status;
    for (; !status && !path.empty(); consume_suffix(path, "/")) {
      path = prefix_of(path);
      status = status_at(self.disk->top(), cat(path, '.').c_str());
    }
    return !status || stamp_of(*status).changed.count() > then.time;
  };

  std::set<std::string> changed;
  for (auto const& file : now.files) {
    auto const before = self.disk ? nullptr : old.file_at(file->path);
    auto const& stamp = file->stamp;
    if (self.disk ? stamp && stamp->changed.count() > then.time : !before || before->id != file->id)
      changed.insert(file->path);
  }
  for (auto const& file : old.files) known.push_back(file->path);
  for (auto& path : known)
    if (now.find(path).is == path_entry::kind::absent && !self.sparse_omits(path) &&
        (!self.disk || has_just_gone(path)))
      changed.insert(std::move(path));
  return changed;
}

REMIT_DECL bool repository::is_newer_than_run(file_record const& file) const {
  if (file.origin) return file.origin->is_newer_than_run;
  return file.stamp && file.stamp->changed > state_->run_began;
}

REMIT_DECL std::vector<std::string> repository::hidden_before(std::span<file_change const> changes) {
  auto const excludes = state_->store.path_setting("core.excludesFile");
  auto const has_rules = [&](file_change const& change) {
    std::error_code ignored;
    return lowercase(name_of(change.path)) == ".gitignore" ||
           std::filesystem::equivalent(root() / change.path, excludes, ignored);
  };
  if (!state_->disk || std::ranges::none_of(changes, has_rules)) return {};
  return snapshot()->hidden;
}

REMIT_DECL void repository::keep_ignoring(std::span<std::string const> paths) {
  if (!state_->disk || paths.empty()) return;
  std::scoped_lock const lock(state_->mutex);
  state_->disk->keep_ignoring(paths);
  state_->snapshots->forget();
}

} // namespace detail

REMIT_DECL std::filesystem::path repository_root(std::filesystem::path const& place) {
  return detail::root_of(detail::open_store(place));
}

} // namespace remit
