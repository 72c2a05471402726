#pragma once

#include <remit/core/text.hpp>
#include <remit/core/words.hpp>

/// Shortens a program's output to what a reader needs.
namespace remit::detail {

/// Breaks each line that is longer than `width` bytes, so that any part of the text can be shown by lines.
inline std::string fold_lines(std::string_view text, std::size_t width) {
  std::string folded;
  while (!text.empty()) {
    auto const end = text.substr(0, width + 1).find('\n');
    auto const piece = end != npos ? text.substr(0, end + 1) : utf8_prefix(text, width);
    text.remove_prefix(piece.size());
    folded.append(piece).append(end != npos || text.empty() ? "" : "\n");
  }
  return folded;
}

/// Says how much a line looks like a failure: 2 for a test runner's or a compiler's own mark, 1 for a word
/// that passing output has too, and otherwise 0.
inline int failure_rank(std::string_view line) {
  line = trim(line);
  if (starts_with_any(line,
                      {"ok ", "PASS", "--- PASS", "=== RUN", "[       OK ]", "[ RUN ", "\u2713", "\u2714"}) ||
      line.ends_with(" ok") || has_any_of(line, {" PASSED", " Passed "}))
    return 0;
  if (starts_with_any(
          line, {"not ok", "E   ", "Traceback", "error", "panic", "\u2715", "\u2716", "\u2717", "\u25CF"}) ||
      has_any_of(line, {"FAIL", "ERROR", "***", "error:", "Error:", " error TS", "panicked", ": Failure",
                        "Assertion", "undefined reference", "Segmentation fault"}))
    return 2;
  return has_any_of(lowercase(line), {"fail", "error", "fatal", "exception"}) ? 1 : 0;
}

/// Returns `text` if it fits in `limit` bytes. Otherwise returns its first lines, its last lines, and the
/// lines between that look like failures, each with the few that follow it. A mark gives the numbers of the
/// lines that are left out.
inline std::string excerpt_of(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  std::vector<std::string_view> lines;
  while (!text.empty()) lines.push_back(take_until(text, '\n'));
  std::vector<char> is_kept(lines.size());
  std::size_t room = 0;
  auto const keep = [&](std::size_t at, std::size_t overhead = 1) {
    if (at >= lines.size() || is_kept[at] != 0) return at < lines.size();
    if (lines[at].size() + overhead > room) return false;
    room -= lines[at].size() + overhead;
    is_kept[at] = 1;
    return true;
  };

  constexpr std::size_t mark_size = 36;
  room = limit / 2;
  auto const ranks = map_to_vector(lines, failure_rank);
  for (int const rank : {2, 1})
    for (std::size_t at = 0; at < lines.size(); ++at)
      if (ranks[at] == rank && keep(at, mark_size) && rank == 2)
        for (auto next = at + 1; next < at + 4 && keep(next);) ++next;
  room = limit / 5;
  for (std::size_t at = 0; keep(at);) ++at;
  room += limit * 3 / 10;
  for (auto at = lines.size(); keep(at - 1);) --at;

  std::string kept;
  for (std::size_t at = 0; at < lines.size();) {
    auto const first = at;
    while (at < lines.size() && is_kept[at] == 0) ++at;
    if (at > first) kept += cat("[lines ", first + 1, '-', at, " left out]\n");
    if (at < lines.size()) kept.append(lines[at++]).push_back('\n');
  }
  return kept;
}

} // namespace remit::detail
