#pragma once

#include <remit/workspace/detail/edits/patch_parser.hpp>

#include <utility>

namespace remit::detail {

/// Reads the `*** Begin Patch` format of OpenAI's Codex, which GPT models send to any tool that is named
/// `apply_patch`. Text around the patch, such as a heredoc's lines or a code fence, is skipped.
class codex_patch_parser {
public:
  /// Tells whether the first file of `patch` is named in this format, and not as in a unified diff.
  static bool recognises(std::string_view patch) {
    while (!patch.empty()) {
      auto const line = take_line(patch).body;
      if (names_file(line)) return true;
      if (starts_with_any(line, {"--- ", "diff --git "})) break;
    }
    return false;
  }

  static std::vector<patched_file> parse(std::string_view patch) {
    codex_patch_parser parser;
    for (auto const& line : lines_of_patch(patch)) parser.read(line);
    if (parser.in_file_) parser.fail("the patch does not end with '*** End Patch', so it may have been cut");
    return std::move(parser.files_);
  }

private:
  static bool names_file(std::string_view line) {
    return starts_with_any(line, {"*** Add File:", "*** Update File:", "*** Delete File:"});
  }

  [[noreturn]] void fail(std::string_view why) const {
    throw error(cat("line ", number_, " of the patch: ", why));
  }

  [[nodiscard]] std::string name_in(std::string_view marker) const {
    auto const name = trim(marker.substr(marker.find(':') + 1));
    if (name.empty()) fail("a file's name must follow the colon");
    return std::string(name);
  }

  void read(text_line const& line) {
    ++number_;
    auto const text = line.body;
    // An empty line has lost its sign, unless it only separates a hunk from what follows.
    if (text.empty()) {
      ++empty_lines_;
      return;
    }
    if (names_file(text))
      start_file(text);
    else if (in_file_)
      read_in_file(line);
    else if (starts_with_any(text, {"+", "@@", "*** Move", "diff --git "}) ||
             (text.starts_with('-') && !text.starts_with("- ")))
      fail(cat('\'', shortened(text, 80), "' is outside the patch"));
    empty_lines_ = 0;
  }

  void start_file(std::string_view marker) {
    end_file();
    auto const name = name_in(marker);
    bool const deletes = marker.starts_with("*** Delete");
    files_.push_back({.from = marker.starts_with("*** Add") ? "" : name,
                      .to = deletes ? "" : name,
                      .mode = std::nullopt,
                      .hunks = {},
                      .omits_lines = deletes});
    in_file_ = true;
  }

  void end_file() {
    if (!std::exchange(in_file_, false)) return;
    auto const& file = files_.back();
    if (!file.has_change() || (!file.hunks.empty() && file.hunks.back().lines.empty()))
      fail(cat("a hunk's lines are missing for ", file.from));
  }

  void read_in_file(text_line const& line) {
    auto const text = line.body;
    auto& file = files_.back();
    bool const updates = !file.from.empty() && !file.to.empty();
    bool const has_lines = !file.hunks.empty() && !file.hunks.back().lines.empty();
    if (text.starts_with("*** End Patch")) {
      end_file();
    } else if (text.starts_with("*** Move to:") && updates && !file.moves) {
      file.to = name_in(text);
      file.moves = file.to != file.from;
    } else if (text.starts_with("*** End of File") && has_lines) {
      file.hunks.back().ends_file = true;
    } else if (text.starts_with("\\ No newline") && has_lines) {
      file.hunks.back().lines.back().text.ending = {};
    } else if (updates && (text == "@@" || text.starts_with("@@ "))) {
      read_header(text, has_lines || file.hunks.empty() ? file.hunks.emplace_back() : file.hunks.back());
    } else if (updates ? contains(std::string_view(" +-"), text[0]) : file.from.empty() && text[0] == '+') {
      add_line(line, file);
    } else {
      fail(cat(
          '\'', shortened(text, 80),
          "' does not belong here; a new file's lines start with '+', and a hunk's with ' ', '+' or '-'"));
    }
  }

  /// Reads a line above the hunk, or the line numbers that a model may have put in its place.
  static void read_header(std::string_view header, hunk& into) {
    if (auto numbers = header; consume_prefix(numbers, "@@ -") && numbers.find(" @@") != npos)
      into.start = parse_number<std::size_t>(take_while(numbers, is_digit));
    header = trim(header.substr(2));
    consume_suffix(header, "@@");
    if (!into.start && !trim(header).empty()) into.landmarks.push_back(trim(header));
  }

  void add_line(text_line const& line, patched_file& file) {
    if (file.hunks.empty()) file.hunks.emplace_back();
    auto& into = file.hunks.back();
    if (!into.lines.empty() && into.ends_file) fail("a hunk's line follows '*** End of File'");
    if (!into.lines.empty() || file.from.empty())
      into.lines.insert(into.lines.end(), empty_lines_, {file.from.empty() ? '+' : ' ', {"", "\n"}});
    into.lines.push_back({line.body[0], {line.body.substr(1), line.ending}});
    into.appends = !into.start && into.landmarks.empty();
  }

  std::vector<patched_file> files_;
  std::size_t number_ = 0;
  std::size_t empty_lines_ = 0; ///< The number of empty lines just before this one.
  bool in_file_ = false;
};

} // namespace remit::detail
