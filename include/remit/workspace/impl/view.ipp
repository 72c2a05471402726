#pragma once

#include <remit/core/detail/share.hpp>
#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/detail/files/view.hpp>

namespace remit::detail {

inline constexpr int max_links_followed = 40;

inline constexpr std::string_view expose_advice = "; the operator can open it with --expose";

inline std::string_view describe_secret(secret_kind kind) {
  switch (kind) {
  case secret_kind::private_key: return "a private key";
  case secret_kind::token: return "an access token";
  case secret_kind::value: return "the value of a secret variable";
  default: return "a password or another credential";
  }
}

REMIT_DECL void file_view::deny_hidden(std::string_view typed, std::string const& real) const {
  auto const deny = [&](auto const&... why) { deny_path(typed, cat(" is hidden: ", why...)); };
  if (source_->is_closed(real)) deny("it is in a place that is closed to agents");
  if (source_->is_secret(real)) deny("it is named like a credential file", expose_advice);
  if (base_) deny("it was not sent to this worker, for having a secret in it or being too large");
  std::error_code failure;
  auto const status = std::filesystem::symlink_status(source_->root() / real, failure);
  if (is_other(status)) deny("it is not an ordinary file");
  if (failure == std::errc::permission_denied) deny("its folder may not be read");
  deny_path(typed, cat(" is hidden: it is ignored by git", expose_advice));
}

REMIT_DECL std::string file_view::relative(std::string_view typed) const {
  auto const path = unquote_path(typed);
  if (!path.starts_with('/')) return std::string(typed);
  auto rest = after_folder(source_->root().native(), path);
  // The operator may have named the repository through a link.
  std::error_code ignored;
  for (auto top = absolute(source_->settings().place, ignored).lexically_normal();
       !rest && top.has_relative_path(); top = top.parent_path())
    if (equivalent(top, source_->root(), ignored)) rest = after_folder(top.native(), path);
  return rest ? quote_path(*rest) : std::string(typed);
}

REMIT_DECL std::string file_view::relative_glob(std::string_view glob) const {
  std::string_view const sign = consume_prefix(glob, "!") ? "!" : "";
  auto const rest = relative(glob);
  if (rest == glob) return cat(sign, glob);
  // A glob with no `/` would match at any depth.
  return cat(sign, contains(rest, '/') && !rest.starts_with('!') ? "" : "./",
             rest.empty() ? "**" : unquote_path(rest));
}

REMIT_DECL file_view file_view::narrowed(std::span<std::string const> globs) const {
  auto copy = fork();
  copy.scope_ = scope_.narrowed(with_paths_escaped(globs));
  return copy;
}

REMIT_DECL std::vector<std::string> file_view::with_paths_escaped(std::span<std::string const> globs) const {
  snapshot_ptr all;
  // The name alone decides, because a wildcard may come before it.
  return escape_paths(globs, [&](std::string_view path) {
    if (!all) all = file_view(*this).table();
    auto const name = name_of(path);
    return std::ranges::any_of(all->files, [&](file_ptr const& file) {
      return file->path.find(name) != npos && contains(split(file->path, '/'), name);
    });
  });
}

REMIT_DECL file_view file_view::fork() const {
  auto copy = *this;
  if (live_) {
    copy.live_ = source_->lookup();
    copy.snapshot_ = nullptr;
  }
  return copy;
}

REMIT_DECL snapshot_ptr file_view::table() {
  if (!snapshot_) snapshot_ = source_->snapshot();
  if (edits_.empty()) return snapshot_;
  file_table merged{{}, snapshot_->hidden};
  auto next = snapshot_->files.begin();
  auto const end = snapshot_->files.end();
  for (auto const& [path, edited] : edits_) {
    for (; next != end && (*next)->path <= path; ++next)
      if ((*next)->path != path) merged.files.push_back(*next);
    if (edited.now) merged.files.push_back(edited.now);
  }
  merged.files.insert(merged.files.end(), next, end);
  return share<file_table const>(std::move(merged));
}

REMIT_DECL path_entry file_view::find(std::string const& path) {
  using kind = path_entry::kind;
  if (path.empty()) return {kind::folder};
  auto const edited = edits_.find(path);
  if (edited != edits_.end() && edited->second.now) return {kind::file, edited->second.now};
  if (edited == edits_.end())
    if (auto entry = live_ ? live_(path) : snapshot_->find(path); entry.is != kind::absent) return entry;

  auto const inside = edits_.lower_bound(path + '/');
  if (inside != edits_.end() && is_under(inside->first, path)) return {kind::folder};
  return {source_->is_secret(path) ? kind::hidden : kind::absent};
}

/// Follows links within the view itself, so that a snapshot's links are as fixed as its files.
REMIT_DECL location file_view::resolve(std::string const& path, last_link link) {
  location here{"", {path_entry::kind::folder}};
  std::string rest = path;
  for (int links = 0; !rest.empty();) {
    if (here.entry.file)
      throw error(cat(quote_path(here.path), " is a file, so ", quote_path(path), " cannot be"));
    auto const name = rest.substr(0, rest.find('/'));
    rest.erase(0, name.size() + 1);
    if (name.empty() || name == ".") continue;
    if (is_git_name(name) || (name == ".." && here.path.empty()))
      deny_path(path, " goes through a link that leads out");

    auto const folder = here.path;
    if (name == "..")
      here.path = parent_of(folder);
    else
      here.path = folder.empty() ? name : cat(folder, '/', name);
    here.entry = find(here.path);
    auto const file = here.entry.file;
    if (!file || file->mode != file_mode::link || (rest.empty() && link == last_link::keep)) continue;

    if (++links > max_links_followed) throw error(quote_path(path) + " goes through a loop of links");
    auto target = *source_->read(*file);
    here = {folder, {path_entry::kind::folder}};
    if (target.starts_with('/')) {
      auto inside = relative_inside(source_->root(), target);
      if (!inside) deny_path(path, " goes through a link that leads out");
      target = std::move(*inside);
      here.path.clear();
    }
    rest = rest.empty() ? target : cat(target, '/', rest);
  }
  if (here.entry.is == path_entry::kind::hidden) deny_hidden(path, here.path);
  return here;
}

REMIT_DECL location file_view::locate(std::string_view typed, last_link link) {
  auto const path = clean_path(relative(typed));
  if (path.empty() || typed.ends_with('/')) throw error("the path is empty or ends in '/'; name a file");
  auto const check_scope = [&](std::string_view real) {
    if (!scope_.contains(real))
      deny_path(path, " is outside the paths that you may use: " + scope_.description());
  };
  check_scope(path);
  auto place = resolve(path, link);
  check_scope(place.path);
  if (place.entry.is != path_entry::kind::folder) return place;
  // As in git, a folder with nothing left in it gives way to a file.
  if (!table()->is_vacant(place.path)) throw error(quote_path(path) + " is a folder; name a file");
  return {std::move(place.path), {}};
}

REMIT_DECL file_ptr file_view::open(std::string_view typed, last_link link) {
  auto place = locate(typed, link);
  if (!place.entry.file)
    throw error(cat("there is no file ", quote_path(clean_path(relative(typed))),
                    "; list_files shows what there is"));
  return std::move(place.entry.file);
}

REMIT_DECL std::vector<file_ptr> file_view::files_under(std::string_view start) {
  auto const one = find(std::string(start)).file;
  auto const all = one ? nullptr : table();
  std::vector<file_ptr> files;
  for (auto const& file : one ? std::span(&one, 1) : all->under(start))
    if (scope_.contains(file->path)) files.push_back(file);
  return files;
}

REMIT_DECL std::vector<file_ptr> file_view::select(std::string_view typed, std::string const& glob) {
  auto const start = start_of(typed);
  auto files = files_under(start);
  if (files.empty() && !start.empty())
    throw error(
        cat("there is no file that you may use at or under ", quote_path(clean_path(relative(typed)))));

  if (!glob.empty()) {
    // A glob may start from the top of the repository, or from the folder that was named.
    auto const from_top = relative_glob(glob);
    glob_set const wanted(with_paths_escaped(std::span(&from_top, 1)), glob_set::plain_names::anywhere);
    std::erase_if(files, [&](file_ptr const& file) {
      std::string_view const path = file->path;
      bool const whole = wanted.contains(path);
      if (start.empty() || path == start || from_top != glob || whole != glob.starts_with('!')) return !whole;
      return !wanted.contains(path.substr(start.size() + 1));
    });
  }
  std::erase_if(files, [&](file_ptr const& file) {
    try {
      return file->mode == file_mode::link && !locate(quote_path(file->path)).entry.file;
    } catch (error const&) {
      return true;
    }
  });
  return files;
}

REMIT_DECL shared_bytes file_view::read(file_record const& file) const {
  auto bytes = source_->read(file);
  if (source_->withholds(file, *bytes))
    deny_path(file.path, cat(" is hidden: it has ", describe_secret(file.secret), " in it", expose_advice));
  return bytes;
}

REMIT_DECL read_state file_view::read_state_of(file_record const& file) const {
  bool const untouched = !edits_.contains(file.path) && !source_->is_newer_than_run(file);
  return std::max(log_.of(file.path, *read(file)), untouched ? read_state::aware : read_state::none);
}

REMIT_DECL void file_view::check_creatable(std::string const& path) const {
  if (base_) return; // The machine that sent this view applies its own rules.
  // A snapshot knows which files were ignored, but not whether a new one would be.
  if (!live_ && source_->lookup()(path).is == path_entry::kind::hidden) deny_hidden(path, path);
  if (source_->is_left_out(path)) deny_path(path, " is tracked by git, but left out of this sparse checkout");
}

/// Returns the file's other hard links, if they are all in view. Otherwise returns none, and an edit breaks
/// the link as git does, because writing through it would change a file that the agent may not touch.
REMIT_DECL std::vector<file_ptr> file_view::other_hard_links(file_record const& file) {
  if (!file.stamp || file.stamp->links < 2 || file.origin) return {};
  auto const stamp = *file.stamp;
  if (!snapshot_) snapshot_ = source_->snapshot();
  std::vector<file_ptr> others;
  for (auto const& other : snapshot_->files)
    if (stamp.same_inode(other->stamp.value_or(file_stamp{})) && other->path != file.path &&
        scope_.contains(other->path))
      others.push_back(other);
  if (others.size() + 1 != stamp.links) others.clear();
  return others;
}

REMIT_DECL void file_view::record(std::string const& path, file_ptr const& base, file_content before,
                                  file_content after) {
  auto& edited = edits_.try_emplace(path, edit{{path, before}, base, nullptr}).first->second;
  edited.change.after = after;
  edited.now = nullptr;
  if (after) {
    auto now = std::make_shared<file_record>(path, after.mode);
    now->bytes = after.bytes;
    now->filtered = edited.base && edited.base->filtered;
    edited.now = std::move(now);
  }
  if (!after && !edited.base) edits_.erase(path);
  recent_.push_back({path, std::move(before), std::move(after)});
}

/// Returns the permissions that a file has on disk, or that it kept when this view moved it to `path`.
REMIT_DECL std::optional<std::uint32_t> file_view::permissions_of(std::string const& path,
                                                                  file_record const* file) const {
  auto const edited = edits_.find(path);
  if (edited != edits_.end() && !edited->second.base) return edited->second.change.after.permissions;
  if (edited != edits_.end() && file != nullptr) file = edited->second.base.get();
  return file != nullptr ? file->permissions() : std::nullopt;
}

REMIT_DECL void file_view::put(location const& place, file_content content, file_record const* moved,
                               hard_links others) {
  auto const& [path, entry] = place;
  if (content) check_file_size(path, content.bytes->size(), "would be");
  if (!entry.file) check_creatable(path);
  auto const before = content_of(entry.file);

  if (auto const* const origin = entry.file ? entry.file.get() : moved; content)
    log_.note(path, *content.bytes, origin != nullptr ? read_state_of(*origin) : read_state::whole);
  if (content && !content.permissions)
    content.permissions = permissions_of(moved != nullptr ? moved->path : path, moved);

  auto const earlier = edits_.find(path);
  auto const base = earlier == edits_.end() ? entry.file : earlier->second.base;
  if (base && before && content && others == hard_links::edit)
    for (auto const& other : other_hard_links(*base))
      if (find(other->path).file) record(other->path, other, before, content);
  record(path, base, before, std::move(content));
}

REMIT_DECL void file_view::put_merged(location const& place, file_content content, hard_links others) {
  auto const level =
      place.entry.file ? std::min(read_state_of(*place.entry.file), read_state::aware) : read_state::aware;
  auto const bytes = content.bytes;
  put(place, std::move(content), nullptr, others);
  log_.forget(place.path);
  if (bytes) log_.note(place.path, *bytes, level);
}

REMIT_DECL std::vector<file_change> file_view::changes() const {
  std::vector<file_change> net;
  for (auto const& [path, edited] : edits_)
    if (edited.change.before != edited.change.after) net.push_back(edited.change);
  return net;
}

} // namespace remit::detail
