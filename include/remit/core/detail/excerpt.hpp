#pragma once

#include <remit/core/text.hpp>
#include <remit/core/words.hpp>

#include <map>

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
  if (line.size() < 4) return 0;
  if (starts_with_any(line,
                      {"ok ", "PASS", "--- PASS", "=== RUN", "[       OK ]", "[ RUN ", "\u2713", "\u2714"}) ||
      line.ends_with(" ok") || has_any_of(line, {" PASSED", " Passed "}))
    return 0;
  if (starts_with_any(
          line, {"not ok", "E   ", "Traceback", "error", "panic", "\u2715", "\u2716", "\u2717", "\u25CF"}) ||
      has_any_of(line, {"FAIL", "ERROR", "***", "error:", "Error:", " error TS", "panicked", ": Failure",
                        "Assertion", "undefined reference", "Segmentation fault", " bytes left out]"}))
    return 2;
  return has_any_of(lowercase(line), {"fail", "error", "fatal", "exception"}) ? 1 : 0;
}

/// Maps the numbers of lines, counted from 1, to their text.
using numbered_lines = std::map<std::size_t, std::string_view>;

/// Picks from `text`, whose first line has the number `first`, the lines that look most like failures, each
/// with the few that follow it, until they fill `room`.
inline numbered_lines failures_in(std::string_view text, std::size_t first, std::size_t room) {
  constexpr std::size_t mark_size = 36; // This leaves room for the mark of the lines before each one.
  numbered_lines sure;
  numbered_lines likely;
  auto likely_room = room;
  auto const add = [](numbered_lines& lines, std::size_t& left, std::size_t number, std::string_view line) {
    auto const size = line.size() + (lines.contains(number - 1) ? 1 : mark_size);
    if (size <= left) lines[number] = line;
    left -= std::min(size, left);
  };
  for (std::size_t number = first, last_wanted = 0; !text.empty() && room > 0; ++number) {
    auto const line = take_until(text, '\n');
    auto const rank = failure_rank(line);
    if (rank == 2) last_wanted = number + 3;
    if (number <= last_wanted)
      add(sure, room, number, line);
    else if (rank == 1)
      add(likely, likely_room, number, line);
  }
  for (auto const& [number, line] : likely) add(sure, room, number, line);
  return sure;
}

/// Returns `text` if it fits in `limit` bytes. Otherwise returns its first lines, its last lines, and the
/// failures between them. A mark gives the numbers of the lines that are left out.
inline std::string excerpt_of(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  auto const head = text.substr(0, text.substr(0, limit / 5).rfind('\n') + 1);
  auto const tail =
      text.substr(std::min(text.find('\n', text.size() - (limit * 3 / 10)), text.size() - 1) + 1);
  auto const middle = text.substr(head.size(), text.size() - head.size() - tail.size());
  auto const count_lines = [](std::string_view part) {
    return static_cast<std::size_t>(std::ranges::count(part, '\n'));
  };

  std::string kept(head);
  auto next = count_lines(head) + 1;
  auto const end = next + count_lines(middle) + (middle.ends_with('\n') ? 0 : 1);
  auto const skip_to = [&](std::size_t number) {
    if (number > next) kept += cat("[lines ", next, '-', number - 1, " left out]\n");
    next = number + 1;
  };
  for (auto const& [number, line] : failures_in(middle, next, limit / 2)) {
    skip_to(number);
    kept += cat(line, '\n');
  }
  skip_to(end);
  return cat(kept, tail, tail.empty() || tail.ends_with('\n') ? "" : "\n");
}

} // namespace remit::detail
