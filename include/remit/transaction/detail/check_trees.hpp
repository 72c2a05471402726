#pragma once

#include <remit/transaction/detail/overrides.hpp>
#include <remit/transaction/detail/scratch.hpp>

#include <set>

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>

/// Lays out a draft's files for a check, as an overlay or as a copy. Both touch only what has changed since
/// the last check, so that builds stay incremental, and both restore a source file that a check wrote to.
namespace remit::detail {

inline descriptor create_scratch_file(descriptor const& folder, std::string const& name, mode_t permissions) {
  descriptor file(::openat(folder.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
  if (!file) throw_errno("cannot copy ", quote_path(name));
  return file;
}

/// Writes a file or a link with the current time, so that a build notices it.
inline void write_scratch_file(descriptor const& folder, std::string const& name,
                               file_content const& content) {
  if (content.mode == file_mode::link) {
    if (::symlinkat(content.bytes->c_str(), folder.get(), name.c_str()) != 0)
      throw_errno("cannot copy ", quote_path(name));
    return;
  }
  auto const file = create_scratch_file(folder, name, content.mode == file_mode::executable ? 0755 : 0644);
  write_all(file.get(), *content.bytes, name);
}

/// Removes a file that an earlier draft had, with any folders that only that draft had.
inline void drop_stale(descriptor const& layer, std::string_view path, repository const& files,
                       file_table const& wanted) {
  auto end = path.find('/');
  auto const stays = [&](std::string_view folder) {
    return !wanted.file_at(folder) &&
           (!wanted.under(folder).empty() || status_at(AT_FDCWD, (files.root() / folder).c_str()));
  };
  while (end != npos && stays(path.substr(0, end))) end = path.find('/', end + 1);
  // A file and a folder may have changed places, and what is there may be the new one already.
  std::string const stale(path.substr(0, end));
  auto const status = status_at(layer.get(), stale.c_str());
  bool const is_current = status && !wanted.under(stale).empty() &&
                          (S_ISDIR(status->st_mode) ? !wanted.file_at(stale) : end != npos);
  if (status && !is_current) clear_path(layer, stale);
}

/// Keeps the layers of an overlay. The checkout is the lowest layer, `edits` lies over it, and the check
/// writes to `upper`.
class overlay_tree {
public:
  void update(scratch_folder const& scratch, repository const& files, file_table const& wanted,
              override_map overrides) {
    auto const upper = ensure_folder(scratch.top(), "upper");
    remove_tree(upper.get(), ".git");
    clean(upper, "", wanted, overrides);
    // A file that fell back to the checkout's would get its old time again, and a build would not notice.
    for (auto const& path : touched_)
      if (auto const file = wanted.file_at(path); file && !overrides.contains(path))
        overrides[path] = {files.read(*file), file->mode};

    auto const edits = ensure_folder(scratch.top(), "edits");
    for (auto const& [path, content] : written_)
      if (!overrides.contains(path))
        for (auto const* const layer : {&edits, &upper}) drop_stale(*layer, path, files, wanted);
    for (auto const& [path, content] : overrides) {
      if (auto const old = written_.find(path); old != written_.end() && old->second == content) continue;
      auto const folder = clear_path(edits, path);
      std::string const name(name_of(path));
      if (content)
        write_scratch_file(folder, name, content);
      else if (::mknodat(folder.get(), name.c_str(), S_IFCHR | 0600, 0) != 0) // This is a whiteout.
        throw_errno("cannot hide ", quote_path(path));
      touched_.insert(path);
    }
    written_ = std::move(overrides);
  }

private:
  /// Removes whatever in the upper layer would cover a file of the draft.
  void clean(descriptor const& folder, std::string const& prefix, file_table const& wanted,
             override_map const& overrides) {
    for_each_entry(folder, [&](std::string const& name, bool is_folder) {
      auto const path = prefix + name;
      auto const covered = wanted.under(path);
      auto const next = overrides.lower_bound(path + '/');
      if (covered.empty() && !overrides.contains(path) &&
          (next == overrides.end() || !is_under(next->first, path)))
        return;
      auto const inner = is_folder && !wanted.file_at(path) ? force_open(folder.get(), name) : descriptor();
      if (inner && ::fgetxattr(inner.get(), "user.overlay.opaque", nullptr, 0) < 0)
        return clean(inner, path + '/', wanted, overrides);
      remove_tree(folder.get(), name);
      for (auto const& file : covered) {
        touched_.insert(file->path);
        written_.erase(file->path);
      }
    });
  }

  override_map written_;
  std::set<std::string> touched_;
};

/// Keeps a private copy of the whole checkout.
class copied_tree {
public:
  void update(scratch_folder const& scratch, repository const& files, file_table const& wanted,
              override_map const& overrides) {
    auto const top = ensure_folder(scratch.top(), "copy");
    pass next{files, wanted, overrides};
    mirror(open_at(AT_FDCWD, files.root(), O_DIRECTORY), top, "", next);
    for (auto const& [path, old] : copied_)
      if (!next.copied.contains(path) && !overrides.contains(path)) drop_stale(top, path, files, wanted);
    for (auto const& [path, content] : overrides) {
      auto const old = copied_.find(path);
      if (content && old != copied_.end() && old->second.content == content &&
          old->second.left == stamp_at(top, path)) {
        next.copied[path] = old->second;
        continue;
      }
      auto const folder = clear_path(top, path);
      if (!content) continue;
      write_scratch_file(folder, std::string(name_of(path)), content);
      next.copied[path] = {{}, stamp_at(top, path), content};
    }
    copied_ = std::move(next.copied);
    is_first_ = false;
  }

private:
  struct copied_file {
    file_stamp source{};
    file_stamp left{}; ///< The copy, as it was left for the check.
    file_content content{};
  };

  struct pass {
    repository const& files;
    file_table const& wanted;
    override_map const& overrides;
    std::map<std::string, copied_file> copied{};
  };

  static file_stamp stamp_at(descriptor const& folder, std::string const& path) {
    auto const status = status_at(folder.get(), path.c_str());
    return status ? stamp_of(*status) : file_stamp{};
  }

  void mirror(descriptor const& from, descriptor const& to, std::string const& prefix, pass& next) const {
    next.files.settings().cancel.check();
    for_each_entry(from, [&](std::string const& name, bool is_folder) {
      auto const path = prefix + name;
      if (next.overrides.contains(path)) return;
      if (!is_folder && !next.wanted.file_at(path) && !next.wanted.under(path).empty()) return;
      if (is_folder) return mirror(open_inner(from.get(), name), ensure_folder(to, name), path + '/', next);
      auto const status = status_at(from.get(), name.c_str());
      if (!status || !mode_of(*status)) return;
      // A check may rebuild an ignored file, but a source file, or one of git's, is put back.
      auto const old = copied_.find(path);
      bool const current =
          old != copied_.end() && old->second.source == stamp_of(*status) &&
          (old->second.left == stamp_at(to, name) || !(next.wanted.file_at(path) || is_under(path, ".git")));
      if (!current) copy_file(from, to, name, *status);
      next.copied[path] = current ? old->second : copied_file{stamp_of(*status), stamp_at(to, name)};
    });
  }

  void copy_file(descriptor const& from, descriptor const& to, std::string const& name,
                 file_status const& status) const {
    remove_tree(to.get(), name);
    if (S_ISLNK(status.st_mode))
      return write_scratch_file(to, name, text_content(read_link(from.get(), name), file_mode::link));
    auto const source = open_at(from.get(), name);
    if (!source) return;
    auto const copy = create_scratch_file(to, name, status.st_mode & 0777U);
    for (bool done = ::ioctl(copy.get(), FICLONE, source.get()) == 0; !done;) {
      auto const sent = ::sendfile(copy.get(), source.get(), nullptr, 64 * mebibyte);
      if (sent < 0 && errno != EINTR) throw_errno("cannot copy ", quote_path(name));
      done = sent == 0;
    }
    // The first copy keeps its times, so that the user's own build counts. A later one must look new.
    std::array const times{status.st_atim, status.st_mtim};
    if (is_first_) ::futimens(copy.get(), times.data());
  }

  std::map<std::string, copied_file> copied_;
  bool is_first_ = true;
};

} // namespace remit::detail
