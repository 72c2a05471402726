#pragma once

#include <remit/core/text.hpp>
#include <remit/workspace/detail/diffs/generated.hpp>
#include <remit/workspace/detail/diffs/renames.hpp>
#include <remit/workspace/detail/git/libgit2.hpp>
#include <remit/workspace/diff.hpp>

#include <map>
#include <set>

namespace remit {
namespace detail {

/// Compares two texts line by line. The result points into both of them.
inline auto diff_texts(std::string_view before, std::string_view after, std::uint32_t context) {
  use_libgit2();
  git_diff_options options{};
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
  options.context_lines = context;
  c_handle<git_patch, git_patch_free> patch;
  check_git(git_patch_from_buffers(out(patch), before.data(), before.size(), nullptr, after.data(),
                                   after.size(), nullptr, &options),
            "cannot compare two files");
  return patch;
}

REMIT_DECL std::vector<file_change> net_effect(std::span<file_change const> changes) {
  std::map<std::string_view, file_change> by_path;
  for (auto const& change : changes)
    by_path.try_emplace(change.path, change).first->second.after = change.after;
  std::vector<file_change> net;
  for (auto const& [path, change] : by_path)
    if (change.before != change.after) net.push_back(change);
  return net;
}

REMIT_DECL std::vector<line_change> changed_lines(std::string_view before, std::string_view after) {
  auto const patch = diff_texts(before, after, 0);
  std::vector<line_change> changes;
  for (std::size_t at = 0; at < git_patch_num_hunks(patch.get()); ++at) {
    git_diff_hunk const* hunk = nullptr;
    git_patch_get_hunk(&hunk, nullptr, patch.get(), at);
    auto const size = [](int number) { return static_cast<std::size_t>(number); };
    // An empty range is numbered by the line before it.
    auto const start = [&](int first, int count) { return size(count == 0 ? first : first - 1); };
    changes.push_back({start(hunk->old_start, hunk->old_lines), size(hunk->old_lines),
                       start(hunk->new_start, hunk->new_lines), size(hunk->new_lines)});
  }
  return changes;
}

/// Removes most of the lines that both texts start and end with, since libgit2 spends some hundred bytes on
/// each line that it is given. Returns how many went from the start.
inline std::size_t trim_shared_lines(std::string_view& before, std::string_view& after) {
  constexpr std::size_t margin = 200; // This leaves the context, and the first hunk's heading.
  auto const head = static_cast<std::size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
  auto start = head;
  for (std::size_t lines = 0; lines <= margin && start != npos; ++lines)
    start = start == 0 ? npos : before.rfind('\n', start - 1);
  ++start;
  auto const most = std::min(before.size(), after.size()) - head;
  auto const same =
      std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend()).first - before.rbegin();
  auto tail = before.substr(before.size() - std::min(most, static_cast<std::size_t>(same)));
  for (std::size_t lines = 0; lines <= margin; ++lines) take_until(tail, '\n');

  auto const skipped = static_cast<std::size_t>(std::ranges::count(before.substr(0, start), '\n'));
  for (auto* const text : {&before, &after}) *text = text->substr(start, text->size() - tail.size() - start);
  return skipped;
}

inline std::string hunks_between(std::string_view before, std::string_view after) {
  auto const skipped = trim_shared_lines(before, after);
  auto const range = [&](int start, int count) {
    return cat(skipped + static_cast<std::size_t>(start), count == 1 ? "" : cat(',', count));
  };
  auto const patch = diff_texts(before, after, 3);
  std::string text;
  for (std::size_t at = 0; at < git_patch_num_hunks(patch.get()); ++at) {
    git_diff_hunk const* hunk = nullptr;
    std::size_t lines = 0;
    git_patch_get_hunk(&hunk, &lines, patch.get(), at);
    std::string_view const header(&hunk->header[0], hunk->header_len);
    text += cat("@@ -", range(hunk->old_start, hunk->old_lines), " +",
                range(hunk->new_start, hunk->new_lines), header.substr(header.find(" @@")));
    for (std::size_t index = 0; index < lines; ++index) {
      git_diff_line const* line = nullptr;
      git_patch_get_line_in_hunk(&line, patch.get(), at, index);
      if (contains(std::string_view(" +-"), line->origin)) text += line->origin;
      text.append(line->content, line->content_len);
    }
  }
  return text;
}

inline std::string mode_text(file_mode mode) { return to_digits(static_cast<std::uint32_t>(mode), 8, 6); }

REMIT_DECL std::string file_patch(file_change const& change, bool summarise, std::string_view old_path) {
  auto const& [path, before, after] = change;
  auto const old_name = quote_path(cat("a/", old_path.empty() ? path : old_path));
  auto const new_name = quote_path("b/" + path);
  auto text = cat("diff --git ", old_name, ' ', new_name, '\n');
  if (!before)
    text += cat("new file mode ", mode_text(after.mode), '\n');
  else if (!after)
    text += cat("deleted file mode ", mode_text(before.mode), '\n');
  else if (before.mode != after.mode)
    text += cat("old mode ", mode_text(before.mode), "\nnew mode ", mode_text(after.mode), '\n');
  if (!old_path.empty())
    text += cat("rename from ", quote_path(old_path), "\nrename to ", quote_path(path), '\n');
  if (bytes_of(before) == bytes_of(after)) return text;

  auto const old_side = before ? old_name : "/dev/null";
  auto const new_side = after ? new_name : "/dev/null";
  if (summarise) {
    auto const id = [](file_content const& content) {
      return to_hex(content ? hash_blob(*content.bytes) : object_id{});
    };
    return cat(text, "index ", id(before), "..", id(after), "\nBinary files ", old_side, " and ", new_side,
               " differ\n");
  }
  auto const* const end = path.find(' ') == npos ? "\n" : "\t\n";
  return cat(text, "--- ", old_side, end, "+++ ", new_side, end,
             hunks_between(bytes_of(before), bytes_of(after)));
}

/// Holds what a readable diff says of one file.
struct diff_entry {
  std::string path;
  std::string summary{};
  std::string patch{};
  std::size_t added = 0;
  std::size_t removed = 0;
  bool is_abridged = false;
};

/// Returns why a file's diff is left out, or an empty string if it is shown.
inline std::string_view reason_to_collapse(file_change const& change, diff_style const& style) {
  if (!change.after) return "deleted file";
  auto const marked = style.marked_generated ? style.marked_generated(change.path) : std::nullopt;
  if (marked.value_or(true) && is_lock_file(change.path)) return "lock file";
  return marked.value_or(is_generated(change)) ? "generated" : "";
}

/// Describes one file. If it was renamed, `old` is the change that deletes its old name.
inline diff_entry describe_file(file_change change, file_change const* old, diff_style const& style) {
  if (old != nullptr) change.before = old->before;
  bool const binary = is_binary(bytes_of(change.before)) || is_binary(bytes_of(change.after));
  bool const only_moved = change.before == change.after;
  // A rename cannot hide an edit by giving the file a lock file's name.
  bool const may_collapse =
      style.collapses && !only_moved &&
      (old == nullptr || !reason_to_collapse({old->path, change.before, change.after}, style).empty());
  auto const reason = may_collapse ? reason_to_collapse(change, style) : "";
  diff_entry entry{.path = change.path, .is_abridged = !reason.empty()};
  auto const patch = only_moved ? "" : file_patch(change, binary, old != nullptr ? old->path : "");
  for_each_diff_line(patch, [&](diff_line kind, std::string_view line) {
    entry.added += kind == diff_line::added ? 1U : 0U;
    entry.removed += kind == diff_line::removed ? 1U : 0U;
    if (!reason.empty()) return;
    auto const kept = style.collapses ? utf8_prefix(line, max_line_bytes) : line;
    entry.is_abridged = entry.is_abridged || kept.size() < line.size();
    entry.patch += cat(to_utf8(kept), kept.size() < line.size() ? " [cut]\n" : "\n");
  });

  std::vector<std::string> facts{binary ? "binary" : cat('+', entry.added, " -", entry.removed)};
  if (old != nullptr) facts.push_back("renamed from " + quote_path(old->path));
  if (!change.before) facts.emplace_back("new file");
  if (!change.after && reason.empty()) facts.emplace_back("deleted file");
  if (!reason.empty()) facts.push_back(cat(reason, ", not shown"));
  entry.summary = cat(quote_path(change.path), ": ", join(facts, ", "), '\n');
  return entry;
}

/// Returns a line of totals, and a line for each file until there are `limit` bytes.
inline std::string summary_of(std::span<diff_entry const> entries, std::size_t limit) {
  std::size_t added = 0;
  std::size_t removed = 0;
  std::size_t unlisted = 0;
  std::string lines;
  for (auto const& entry : entries) {
    added += entry.added;
    removed += entry.removed;
    if (unlisted == 0 && lines.size() + entry.summary.size() <= limit)
      lines += entry.summary;
    else
      ++unlisted;
  }
  return cat(entries.size(), entries.size() == 1 ? " file" : " files", " changed, +", added, " -", removed,
             '\n', lines,
             unlisted > 0 ? cat("[and ", unlisted, " more, up to ", quote_path(entries.back().path), "]\n")
                          : "");
}

/// Cuts the patches down to `room` bytes in all. The smallest are kept first, so that one large file does not
/// crowd out the others. Returns the paths of those that were cut or dropped.
inline std::vector<std::string> fit_patches(std::vector<diff_entry>& entries, std::size_t room) {
  std::vector<diff_entry*> by_size;
  by_size.reserve(entries.size());
  for (auto& entry : entries) by_size.push_back(&entry);
  std::ranges::sort(by_size, {},
                    [](diff_entry const* entry) { return std::pair(entry->patch.size(), entry); });
  std::vector<std::string> cut;
  for (auto* const entry : by_size) {
    if (entry->patch.size() > room) {
      cut.push_back(entry->path);
      entry->patch = room < 200 ? "" : bounded(entry->patch, room - 1) + '\n';
    }
    room -= entry->patch.size();
  }
  return cut;
}

REMIT_DECL std::string readable_diff(std::span<file_change const> changes, std::size_t limit,
                                     diff_style const& style) {
  if (changes.empty()) return {};
  auto renames = rename_finder::find(changes);
  std::set<file_change const*> old_names;
  for (auto const& [created, deleted] : renames) old_names.insert(deleted);
  std::vector<diff_entry> entries;
  for (auto const& change : changes)
    if (!old_names.contains(&change)) entries.push_back(describe_file(change, renames[&change], style));

  auto text = summary_of(entries, limit / 2);
  if (!style.advice.empty() && std::ranges::any_of(entries, &diff_entry::is_abridged))
    text += cat('[', style.advice, "]\n");
  text += '\n';
  auto const note_bytes = std::min(limit / 8, kibibyte);
  auto const cut = fit_patches(entries, limit - std::min(limit, text.size() + note_bytes));
  for (auto const& entry : entries) text += entry.patch;
  if (!cut.empty())
    text += shortened(
        cat("[cut for lack of room", style.advice.empty() ? "" : "; ", style.advice, "] ", list_paths(cut)),
        note_bytes - std::min<std::size_t>(note_bytes, 2));
  return std::string(utf8_prefix(text, limit));
}

} // namespace detail

REMIT_DECL std::string to_patch(std::span<file_change const> changes) {
  using namespace detail;
  std::string patch;
  for (auto const& [path, before, after] : changes)
    // To git, a link that becomes a file is a deletion and a creation.
    if (before && after && (before.mode == file_mode::link) != (after.mode == file_mode::link))
      patch += file_patch({path, before, {}}, false) + file_patch({path, {}, after}, false);
    else
      patch += file_patch({path, before, after}, !after && is_binary(bytes_of(before)));
  return patch;
}

} // namespace remit
