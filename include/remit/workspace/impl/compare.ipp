#pragma once

#include <remit/workspace/detail/files/compare.hpp>
#include <remit/workspace/diff.hpp>

namespace remit::detail {

REMIT_DECL std::set<std::string> changed_between(file_table const& before, file_table const& after) {
  auto const same = [](file_record const& old, file_record const& now) {
    if (old.mode != now.mode) return false;
    if (old.stamp || now.stamp) return old.stamp == now.stamp || (old.id && old.id == now.id);
    return old.id || now.id ? old.id == now.id : *old.bytes == *now.bytes;
  };
  std::set<std::string> changed;
  for (auto const& file : before.files)
    if (auto const now = after.file_at(file->path); !now || !same(*file, *now)) changed.insert(file->path);
  for (auto const& file : after.files)
    if (!before.file_at(file->path)) changed.insert(file->path);
  return changed;
}

/// Pairs the base's version of a file with the view's. Either may be null.
struct file_pair {
  file_ptr base;
  file_ptr now;
};

inline std::string describe_difference(file_view const& view, std::string const& path,
                                       file_pair const& pair) {
  auto const& source = view.source();
  auto const content_of = [&](file_ptr const& file) {
    return file ? file_content{source.read(*file), file->mode} : file_content{};
  };
  try {
    file_change change{path, content_of(pair.base), content_of(pair.now)};
    if (pair.base && pair.now && change.before != change.after) {
      if (pair.now->filtered)
        return cat(quote_path(path),
                   ": may have changed; git stores it through a filter, so it cannot be compared\n");
      change.after = source.as_stored(change.after, *pair.base, *change.before.bytes);
    }
    if (change.before == change.after) return {};
    if ((pair.base && source.withholds(*pair.base)) || (pair.now && source.withholds(*pair.now)))
      return cat(quote_path(path), ": changed, but not shown, because it has or had a secret in it\n");
    return file_patch(change, is_binary(bytes_of(change.before)) || is_binary(bytes_of(change.after)));
  } catch (error const& failure) {
    return cat("not compared: ", failure.what(), '\n');
  }
}

/// Returns the files that differ or may differ, without reading any.
inline std::map<std::string, file_pair> candidates(file_view& view, std::string const& start) {
  auto const base = view.at_base().table();
  auto const now = view.table();
  std::map<std::string, file_pair> pairs;
  for (auto const& file : now->under(start)) {
    auto old = base->file_at(file->path);
    bool const same = old && old->id == file->id && old->mode == file->mode;
    if (!same && view.scope().contains(file->path)) pairs[file->path] = {std::move(old), file};
  }
  for (auto const& old : base->under(start))
    if (!now->file_at(old->path) && now->find(old->path).is != path_entry::kind::hidden &&
        view.scope().contains(old->path))
      pairs[old->path].base = old;
  return pairs;
}

REMIT_DECL std::string diff_against_base(file_view& view, std::string_view typed, std::size_t limit) {
  std::string text;
  std::string unshown;
  for (auto const& [path, pair] : candidates(view, view.start_of(typed))) {
    view.source().settings().cancel.check();
    if (text.size() > limit)
      unshown += cat('\n', quote_path(path));
    else
      text += to_utf8(describe_difference(view, path, pair));
  }
  text = bounded(text, limit, "give a path to see one part");
  return unshown.empty() ? text : cat(text, "\nNot shown:", bounded(unshown, limit / 8));
}

} // namespace remit::detail
