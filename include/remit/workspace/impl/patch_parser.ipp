#pragma once

#include <remit/core/error.hpp>
#include <remit/core/strings.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/change.hpp>
#include <remit/workspace/text_form.hpp>

#include <charconv>
#include <optional>

namespace remit::detail {

struct hunk_line {
  char sign = ' ';
  text_line text; ///< Its ending is empty only where the patch says "No newline at end of file".
};

struct hunk {
  std::optional<std::size_t> start; ///< The line that the header names, counted from 1.
  std::vector<hunk_line> lines;
};

struct patched_file {
  std::string from; ///< Empty for a new file.
  std::string to;   ///< Empty for a deleted one.
  std::optional<file_mode> mode;
  std::vector<hunk> hunks;
  bool moves = false; ///< Otherwise two names, as in `diff -u a.orig a`, mean one file.
};

/// Reads unified diffs. libgit2's parser wants git's own headers and exact counts, which models do not give.
class patch_parser {
public:
  static std::vector<patched_file> parse(std::string_view patch) {
    patch_parser parser(patch);
    while (parser.at_ < parser.lines_.size()) parser.step();
    if (parser.files_.empty())
      throw error("the patch has no '--- a/PATH' and '+++ b/PATH' lines; give a unified diff");
    return std::move(parser.files_);
  }

private:
  explicit patch_parser(std::string_view patch) : lines_(lines_of(patch)) {
    // A patch that was itself saved with CRLF says nothing about its files' line endings.
    bool const saved_as_crlf = !lines_.empty() && lines_[0].ending == "\r\n";
    for (auto& line : lines_)
      if (saved_as_crlf || line.ending.empty()) line.ending = "\n";
  }

  [[nodiscard]] std::string_view peek(std::size_t ahead = 0) const {
    return at_ + ahead < lines_.size() ? lines_[at_ + ahead].body : "";
  }

  [[nodiscard]] bool at_names() const { return peek().starts_with("--- ") && peek(1).starts_with("+++ "); }

  [[noreturn]] void fail(std::string_view why) const {
    throw error(cat("line ", at_ + 1, " of the patch: ", why));
  }

  void step() {
    auto line = peek();
    if (line.starts_with("@@")) return read_hunk();
    if (at_names()) {
      if (!in_git_header_) files_.emplace_back();
      in_git_header_ = false;
      files_.back().from = name_in(peek().substr(4), "a/");
      files_.back().to = name_in(peek(1).substr(4), "b/");
      ++at_;
      if (!peek(1).starts_with("@@")) fail("a hunk that starts with '@@' must follow the file's names");
    } else if (consume_prefix(line, "diff --git ")) {
      // This is the only name that an empty file or a change of mode has, and then both halves are equal.
      auto const name = name_in(line.substr(0, line.size() / 2), "a/");
      files_.push_back({name, name, std::nullopt, {}});
      in_git_header_ = true;
    } else if (line.starts_with("Binary files ") || line.starts_with("GIT binary patch")) {
      fail("binary patches are not supported");
    } else if (in_git_header_) {
      read_git_header(line, files_.back());
    } else if (!files_.empty() && (line.starts_with('+') || line.starts_with('-')) && line != "-- ") {
      fail("this change is outside any hunk; each line of a hunk starts with ' ', '+' or '-'");
    }
    ++at_;
  }

  void read_git_header(std::string_view line, patched_file& file) const {
    if (line.starts_with("copy ")) fail("copies are not supported; write the new file in full");
    if (line.starts_with("deleted file mode ")) file.to.clear();
    if (line.starts_with("new file mode ")) file.from.clear();
    if (consume_prefix(line, "new file mode ") || consume_prefix(line, "new mode ")) {
      if (line != "100644" && line != "100755")
        fail("only ordinary files can be made, with mode 100644 or 100755");
      file.mode = line == "100755" ? file_mode::executable : file_mode::regular;
    } else if (consume_prefix(line, "rename from ")) {
      file.from = line;
    } else if (consume_prefix(line, "rename to ")) {
      file.to = line;
      file.moves = true;
    }
  }

  static std::string name_in(std::string_view field, std::string_view prefix) {
    auto const path = unquote_path(trim(field.substr(0, field.find('\t'))));
    std::string_view name = path;
    consume_prefix(name, prefix);
    return name == "/dev/null" ? "" : quote_path(name);
  }

  static std::optional<std::size_t> take_number(std::string_view& text) {
    std::size_t number = 0;
    auto const [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return failure == std::errc{} ? std::optional(number) : std::nullopt;
  }

  void read_hunk() {
    if (files_.empty() || in_git_header_) fail("a hunk must follow '--- a/PATH' and '+++ b/PATH' lines");
    auto header = peek();
    auto& read = files_.back().hunks.emplace_back();
    if (consume_prefix(header, "@@ -")) read.start = take_number(header);
    auto const stated = consume_prefix(header, ",") ? take_number(header).value_or(0) : 1;

    std::size_t old_lines = 0;
    for (++at_; at_ < lines_.size(); ++at_) {
      auto const line = peek();
      // "--- x" may be the removal of "-- x": it is, if the count still wants a line and no hunk follows.
      if (at_names() && (old_lines >= stated || (peek(2).starts_with("@@") && old_lines + 1 != stated)))
        break;
      if (line == "-- " && old_lines >= stated) break; // the signature of a mailed patch
      if (line.starts_with('\\') && !read.lines.empty()) {
        read.lines.back().text.ending = {};
      } else if (line.empty()) {
        read.lines.push_back({blank, lines_[at_]});
        ++old_lines;
      } else if (contains(std::string_view(" +-"), line[0])) {
        read.lines.push_back({line[0], {line.substr(1), lines_[at_].ending}});
        old_lines += line[0] == '+' ? 0U : 1U;
      } else {
        break;
      }
    }
    // An empty line is context that has lost its space, unless it only parts this hunk from what follows.
    for (; !read.lines.empty() && read.lines.back().sign == blank && old_lines != stated; --old_lines)
      read.lines.pop_back();
    for (auto& line : read.lines)
      if (line.sign == blank) line.sign = ' ';
    if (std::ranges::all_of(read.lines, [](hunk_line const& line) { return line.sign == ' '; }))
      fail("the hunk that ends here changes nothing; each of its lines starts with ' ', '+' or '-'");
  }

  static constexpr char blank = '\n';

  std::vector<text_line> lines_;
  std::size_t at_ = 0;
  std::vector<patched_file> files_;
  bool in_git_header_ = false;
};

} // namespace remit::detail
