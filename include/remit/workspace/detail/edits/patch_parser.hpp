#pragma once

#include <remit/core/detail/number.hpp>
#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/core/words.hpp>
#include <remit/workspace/change.hpp>
#include <remit/workspace/detail/edits/text_form.hpp>

#include <optional>

namespace remit::detail {

struct hunk_line {
  char sign = ' ';
  text_line text; ///< Its ending is empty only where the patch says "No newline at end of file".
};

struct hunk {
  std::optional<std::size_t> start; ///< The line that the header names, counted from 1.
  std::vector<hunk_line> lines;
  std::vector<std::string_view> landmarks; ///< Lines that come above the hunk, in this order.
  bool ends_file = false;
  bool appends = false; ///< If the hunk only adds lines, they go at the end of the file.
};

struct patched_file {
  std::string from; ///< Empty for a new file.
  std::string to;   ///< Empty for a deleted one.
  std::optional<file_mode> mode;
  std::vector<hunk> hunks;
  bool moves = false;       ///< The section has a `rename to` line.
  bool omits_lines = false; ///< The section deletes the file without spelling out its lines.

  /// Returns whether this section of the patch changes anything.
  [[nodiscard]] bool has_change() const {
    return !hunks.empty() || mode || moves || from.empty() || to.empty();
  }
};

/// Splits a patch into lines. A patch that was itself saved with CRLF says nothing about its files' line
/// endings.
inline std::vector<text_line> lines_of_patch(std::string_view patch) {
  auto lines = lines_of(patch);
  bool const saved_as_crlf = !lines.empty() && lines[0].ending == "\r\n";
  for (auto& line : lines)
    if (saved_as_crlf || line.ending.empty()) line.ending = "\n";
  return lines;
}

/// Reads unified diffs. libgit2's parser wants git's own headers and exact counts, which models do not give.
/// Prose before a diff is skipped. Prose after a hunk is refused, since it may be lines that lost their sign.
class patch_parser {
public:
  static std::vector<patched_file> parse(std::string_view patch) {
    patch_parser parser(patch);
    while (parser.at_ < parser.lines_.size()) parser.read_next();
    if (parser.files_.empty())
      throw error("the patch has no '--- a/PATH' and '+++ b/PATH' lines; give a unified diff");
    for (auto const& file : parser.files_)
      if (!file.has_change())
        throw error(cat("the patch has no hunk for ", file.from, "; a hunk starts with '@@'"));
    return std::move(parser.files_);
  }

private:
  explicit patch_parser(std::string_view patch) : lines_(lines_of_patch(patch)) {}

  [[nodiscard]] std::string_view peek(std::size_t ahead = 0) const {
    return at_ + ahead < lines_.size() ? lines_[at_ + ahead].body : "";
  }

  [[nodiscard]] bool at_names(std::size_t ahead = 0) const {
    return peek(ahead).starts_with("--- ") && peek(ahead + 1).starts_with("+++ ");
  }

  [[nodiscard]] bool at_hunk(std::size_t ahead = 0) const {
    return peek(ahead) == "@@" || starts_with_any(peek(ahead), {"@@ ", "@@-"});
  }

  [[nodiscard]] bool at_fence() const { return starts_with_any(peek(), {"```", "~~~"}); }

  /// Returns whether this is the signature that ends a mailed patch: `-- `, and then git's version.
  [[nodiscard]] bool at_signature() const {
    return peek() == "-- " && !peek(1).empty() && is_digit(peek(1)[0]);
  }

  /// Returns whether a file's section starts here, with its names or with a title above them.
  [[nodiscard]] bool at_section(std::size_t ahead = 0) const {
    auto const line = peek(ahead);
    return at_names(ahead) || line.starts_with("diff --git ") ||
           (line.starts_with("diff -") && at_names(ahead + 1)) ||
           (line.starts_with("Index: ") && peek(ahead + 1).starts_with("====") && at_names(ahead + 2));
  }

  [[noreturn]] void fail(std::string_view why) const {
    throw error(cat("line ", at_ + 1, " of the patch: ", why));
  }

  [[noreturn]] void fail_outside_hunk() const {
    fail(cat('\'', shortened(peek(), 80),
             "' is outside any hunk; a hunk starts with '@@', and each of its lines with ' ', '+' or '-'"));
  }

  void read_next() {
    auto line = peek();
    if (at_hunk()) return read_hunk();
    if (at_names()) {
      read_names();
    } else if (consume_prefix(line, "diff --git ")) {
      read_git_title(line);
    } else if (starts_with_any(line, {"Binary files ", "GIT binary patch"})) {
      fail("binary patches are not supported");
    } else if (at_fence()) {
      if (!in_fence_ && !in_preamble_ && !at_section(1)) fail_outside_hunk();
      in_fence_ = !in_fence_;
      in_git_header_ = false;
    } else if (at_signature()) {
      in_preamble_ = true;
      in_git_header_ = false;
    } else if (at_section()) {
      at_ += line.starts_with("Index: ") ? 1U : 0U;
    } else if (!line.empty() && line != "*** End Patch" && !is_one_of(line, "</patch> </diff>")) {
      in_git_header_ ? read_git_header(line, files_.back()) : skip_prose();
    }
    ++at_;
  }

  void skip_prose() const {
    auto const line = peek();
    if (starts_with_any(line,
                        {"*** Add File", "*** Update File", "*** Delete File", "*** Move to", "rename from ",
                         "rename to ", "deleted file mode ", "new file mode ", "new mode ", "Only in "}))
      fail(
          cat('\'', shortened(line, 80), "' cannot be applied; give a unified diff, as git diff writes one"));
    // A dash may also start a list's item, or end a commit's message.
    bool const is_removal = line.starts_with('-') && !line.starts_with("- ") && line != "---";
    if (!in_preamble_ || is_removal || starts_with_any(line, {"+", "@@"})) fail_outside_hunk();
  }

  /// Reads the two names after `diff --git`. A name may have spaces, so equal halves are tried first.
  void read_git_title(std::string_view names) {
    auto middle = names.size() / 2;
    if (name_in(names.substr(0, middle), "a/") != name_in(names.substr(middle), "b/"))
      middle = std::min({names.find(" b/"), names.find(" \"b/"), names.rfind(' '), names.size()});
    files_.push_back(
        {name_in(names.substr(0, middle), "a/"), name_in(names.substr(middle), "b/"), std::nullopt, {}});
    in_git_header_ = true;
    in_preamble_ = false;
  }

  /// Refuses a name that is not the one in the `diff --git` line. Unless a file moves, either may be empty.
  void check_name(std::string const& name, std::string const& titled) const {
    if (name != titled && (files_.back().moves || (!name.empty() && !titled.empty())))
      fail(
          cat("the 'diff --git' line above names ", titled, ", and not ", name.empty() ? "/dev/null" : name));
  }

  void read_names() {
    auto const from = name_in(peek().substr(4), "a/");
    auto const to = name_in(peek(1).substr(4), peek().substr(4) == peek(1).substr(4) ? "a/" : "b/");
    if (!in_git_header_) files_.push_back({from, to, std::nullopt, {}});
    auto& file = files_.back();
    check_name(from, file.from);
    check_name(to, file.to);
    if (from.empty()) file.from.clear();
    if (to.empty()) file.to.clear();
    in_git_header_ = in_preamble_ = false;
    ++at_;
    if (!at_hunk(1)) fail("a hunk that starts with '@@' must follow the file's names");
  }

  void read_git_header(std::string_view line, patched_file& file) {
    if (line.starts_with("copy ")) fail("copies are not supported; write the new file in full");
    if (line.starts_with("new file mode ")) file.from.clear();
    if (consume_prefix(line, "new file mode ") || consume_prefix(line, "new mode ")) {
      if (line != "100644" && line != "100755")
        fail("only ordinary files can be made, with mode 100644 or 100755");
      file.mode = line == "100755" ? file_mode::executable : file_mode::regular;
    } else if (line.starts_with("deleted file mode ")) {
      file.to.clear();
    } else if (consume_prefix(line, "rename from ")) {
      check_name(name_in(line, ""), file.from);
    } else if (consume_prefix(line, "rename to ")) {
      file.moves = true;
      check_name(name_in(line, ""), file.to);
    } else if (!is_one_of(take_until(line, ' '), "index old similarity dissimilarity")) {
      fail_outside_hunk();
    }
  }

  static std::string name_in(std::string_view field, std::string_view prefix) {
    auto const path = unquote_path(trim(field.substr(0, field.find('\t'))));
    std::string_view name = path;
    consume_prefix(name, prefix);
    return name == "/dev/null" ? "" : quote_path(name);
  }

  static std::optional<std::size_t> take_number(std::string_view& text) {
    return parse_number<std::size_t>(take_while(text, is_digit));
  }

  /// Counts a hunk's lines of the old text and of the new.
  struct line_counts {
    std::size_t before = 0;
    std::size_t after = 0;

    bool operator==(line_counts const&) const = default;
  };

  /// Sets the hunk's start, and returns the counts that the header states, if it does.
  static std::optional<line_counts> read_hunk_header(std::string_view header, hunk& into) {
    auto const take_count = [&] { return consume_prefix(header, ",") ? take_number(header).value_or(0) : 1; };
    if (consume_prefix(header, "@@ -")) into.start = take_number(header);
    auto const before = take_count();
    if (!into.start || !consume_prefix(header, " +") || !take_number(header)) return std::nullopt;
    return line_counts{before, take_count()};
  }

  /// Reads lines for as long as they can belong to the hunk. `stated` is the number of old lines in the
  /// header.
  line_counts read_lines(std::vector<hunk_line>& into, std::size_t stated) {
    line_counts seen;
    for (++at_; at_ < lines_.size(); ++at_) {
      auto const line = peek();
      // "--- x" may be the removal of "-- x": it is, if the count still wants a line and no hunk follows.
      if (at_names() && (seen.before >= stated || (at_hunk(2) && seen.before + 1 != stated))) break;
      if (at_signature()) break;
      if (line.starts_with("\\ ") && !into.empty()) {
        into.back().text.ending = {};
        continue;
      }
      if (!line.empty() && !contains(std::string_view(" +-"), line[0])) break;
      into.push_back(line.empty() ? hunk_line{blank, lines_[at_]}
                                  : hunk_line{line[0], {line.substr(1), lines_[at_].ending}});
      seen.before += line.starts_with('+') ? 0U : 1U;
      seen.after += line.starts_with('-') ? 0U : 1U;
    }
    return seen;
  }

  void read_hunk() {
    if (in_preamble_ || in_git_header_) fail("a hunk must follow '--- a/PATH' and '+++ b/PATH' lines");
    if (has_any_of(peek().substr(2), {"@@ +", "@@+", "@@ -", "@@-"}))
      fail("a line that starts with '+' or '-' must not share the line of the hunk's header");
    auto& read = files_.back().hunks.emplace_back();
    auto const stated = read_hunk_header(peek(), read);
    auto const old_lines = stated ? stated->before : 1;
    auto seen = read_lines(read.lines, old_lines);
    auto const with_blanks = seen;
    // An empty line is context that has lost its space, unless it only separates this hunk from what follows.
    for (; !read.lines.empty() && read.lines.back().sign == blank && seen.before != old_lines;
         --seen.before, --seen.after)
      read.lines.pop_back();
    if (seen != with_blanks && stated == line_counts{seen.before, with_blanks.after})
      fail(
          "the header counts the empty lines that end here as new ones; start each with '+', or mend the count");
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
  bool in_fence_ = false;
  bool in_preamble_ = true; ///< No file has been named since the start, or since a mail's signature.
};

} // namespace remit::detail
