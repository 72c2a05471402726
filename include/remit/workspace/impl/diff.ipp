#pragma once

#include <remit/core/text.hpp>
#include <remit/workspace/detail/git/libgit2.hpp>
#include <remit/workspace/diff.hpp>

#include <map>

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

REMIT_DECL std::string file_patch(file_change const& change, bool summarise) {
  auto const& [path, before, after] = change;
  auto const old_name = quote_path("a/" + path);
  auto const new_name = quote_path("b/" + path);
  auto text = cat("diff --git ", old_name, ' ', new_name, '\n');
  if (!before)
    text += cat("new file mode ", mode_text(after.mode), '\n');
  else if (!after)
    text += cat("deleted file mode ", mode_text(before.mode), '\n');
  else if (before.mode != after.mode)
    text += cat("old mode ", mode_text(before.mode), "\nnew mode ", mode_text(after.mode), '\n');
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
