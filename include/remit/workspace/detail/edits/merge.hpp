#pragma once

#include <remit/core/text.hpp>
#include <remit/workspace/detail/files/view.hpp>
#include <remit/workspace/detail/git/libgit2.hpp>

#include <span>
#include <string>

namespace remit::detail {

struct merge_conflict {
  file_change change;
  std::string why; ///< The reason, with the conflicting hunks if there are any.
};

/// Returns the lines from each `<<<<<<<` to its `>>>>>>>`, with where they start.
inline std::string conflict_hunks(std::string_view merged) {
  std::string hunks;
  bool inside = false;
  for (std::size_t number = 1; !merged.empty(); ++number) {
    auto const line = take_until(merged, '\n');
    if (line.starts_with("<<<<<<< ") && !std::exchange(inside, true))
      hunks += cat("near line ", number, ":\n");
    if (inside) hunks += cat(line, '\n');
    if (line.starts_with(">>>>>>> ")) inside = false;
  }
  return bounded(to_utf8(hunks), 4 * kibibyte);
}

/// Sets `ours` to the merge, or returns why there is none.
inline std::string merge_file(file_content const& base, file_content& ours, file_content const& theirs,
                              std::string const& label) {
  if (!base) return "it was created twice, with different contents";
  if (!ours || !theirs) return "it was deleted on one side and changed on the other";
  if (contains(std::array{base.mode, ours.mode, theirs.mode}, file_mode::link))
    return "it is a link, and was changed on both sides";
  if (theirs.mode != base.mode) ours.mode = theirs.mode;
  if (*theirs.bytes == *base.bytes || *theirs.bytes == *ours.bytes) return {};
  if (*ours.bytes == *base.bytes) {
    ours.bytes = theirs.bytes;
    return {};
  }
  if (is_binary(*base.bytes) || is_binary(*ours.bytes) || is_binary(*theirs.bytes))
    return "it is binary, and was changed on both sides";

  use_libgit2();
  std::array<git_merge_file_input, 3> sides{};
  for (std::size_t at = 0; auto const& bytes : {base.bytes, ours.bytes, theirs.bytes}) {
    git_merge_file_input_init(&sides.at(at), GIT_MERGE_FILE_INPUT_VERSION);
    sides.at(at).ptr = bytes->data();
    sides.at(at++).size = bytes->size();
  }
  git_merge_file_options options{};
  git_merge_file_options_init(&options, GIT_MERGE_FILE_OPTIONS_VERSION);
  options.our_label = "current";
  options.their_label = label.c_str();
  git_merge_file_result result{};
  c_handle<git_merge_file_result, git_merge_file_result_free> const owner(&result);
  check_git(git_merge_file(&result, sides.data(), &sides[1], &sides[2], &options), "cannot merge");
  std::string merged = result.len == 0 ? "" : std::string(result.ptr, result.len);
  if (result.automergeable == 0) return conflict_hunks(merged);
  ours.bytes = share_bytes(std::move(merged));
  return {};
}

/// Merges `changes`, which started from other versions of the files, into the view with a three-way merge.
/// Returns the conflicts. A file with a conflict is left as it was, and the other files are merged.
[[nodiscard]] inline std::vector<merge_conflict>
merge_changes(file_view& view, std::span<file_change const> changes, std::string const& label) {
  std::vector<merge_conflict> conflicts;
  for (auto const& change : deletions_first(changes)) {
    auto const& [path, before, after] = change;
    location place;
    try {
      place = view.locate(quote_path(path), file_view::last_link::keep);
    } catch (error const& clash) {
      if (clash.kind() == error_kind::denied || clash.kind() == error_kind::stopped) throw;
      // One side has a file where the other has a folder.
      if (after) conflicts.push_back({change, clash.what()});
      continue;
    }
    auto ours = view.content_of(place.entry.file);
    if (ours == after) continue;
    std::string conflict;
    if (place.path != path)
      conflict = "its folder has become a link";
    else if (ours == before)
      ours = after;
    else
      conflict = merge_file(before, ours, after, label);
    if (conflict.empty())
      view.put_merged(place, std::move(ours));
    else
      conflicts.push_back({change, std::move(conflict)});
  }
  return conflicts;
}

} // namespace remit::detail
