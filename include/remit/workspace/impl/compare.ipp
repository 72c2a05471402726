#pragma once

#include <remit/workspace/detail/diffs/generated.hpp>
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

/// Adds the pair's change to `into`, if it has one. Returns a note instead if the change cannot be shown.
inline std::string add_difference(file_view const& view, std::string const& path, file_pair const& pair,
                                  std::vector<file_change>& into) {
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
    into.push_back(std::move(change));
    return {};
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
    if (text.size() > limit) {
      unshown += cat('\n', quote_path(path));
      continue;
    }
    std::vector<file_change> found;
    text += to_utf8(add_difference(view, path, pair, found));
    for (auto const& change : found)
      text += to_utf8(
          file_patch(change, is_binary(bytes_of(change.before)) || is_binary(bytes_of(change.after))));
  }
  text = bounded(text, limit, "give a path to see one part");
  return unshown.empty() ? text : cat(text, "\nNot shown:", bounded(unshown, limit / 8));
}

/// Looks up which files git's attributes mark as generated. It reads the attributes of the base, so that a
/// change cannot hide itself from its reviewers.
class generated_marks {
public:
  explicit generated_marks(file_view const& view) : source_(&view.source()), base_(view.at_base().table()) {}

  std::optional<bool> operator()(std::string_view path) {
    for (auto folder = path; !folder.empty();) {
      auto const prefix = prefix_of(folder);
      auto const [patterns, is_new] = by_folder_.try_emplace(std::string(prefix));
      if (is_new) patterns->second = read(cat(prefix, ".gitattributes"));
      if (auto const verdict = patterns->second.verdict(path.substr(prefix.size()), false)) return verdict;
      folder = parent_of(folder);
    }
    return std::nullopt;
  }

private:
  [[nodiscard]] pattern_list read(std::string const& path) const try {
    auto const file = base_->file_at(path);
    return generated_patterns(file ? *source_->read(*file) : "");
  } catch (error const&) {
    return pattern_list(); // A partial clone may lack the file.
  }

  repository const* source_;
  snapshot_ptr base_;
  std::map<std::string, pattern_list> by_folder_;
};

REMIT_DECL std::string readable_diff_against_base(file_view& view, std::string_view typed,
                                                  std::size_t limit) {
  constexpr std::size_t max_compared_bytes = 128 * mebibyte;
  auto const start = view.start_of(typed);
  auto const pairs = candidates(view, start);
  std::vector<file_change> changes;
  std::vector<std::string> unread;
  std::string notes;
  for (std::size_t bytes = 0; auto const& [path, pair] : pairs) {
    view.source().settings().cancel.check();
    if (bytes > max_compared_bytes) {
      unread.push_back(path);
      continue;
    }
    notes += add_difference(view, path, pair, changes);
    if (!changes.empty() && changes.back().path == path)
      bytes += bytes_of(changes.back().before).size() + bytes_of(changes.back().after).size();
  }
  if (!unread.empty())
    notes.insert(0, cat("not compared, as the diff is too large: ", list_paths(unread), '\n'));
  notes = bounded(to_utf8(notes), limit / 4);
  bool const names_file = pairs.size() == 1 && pairs.contains(start);
  auto const text = readable_diff(
      changes, limit - std::min(limit, notes.size()),
      {.collapses = !names_file,
       .advice = names_file ? "read_file shows the file as it now is" : "give a file's path to see its diff",
       .marked_generated = generated_marks(view)});
  return cat(text, text.empty() || text.ends_with('\n') ? "" : "\n", notes);
}

} // namespace remit::detail
