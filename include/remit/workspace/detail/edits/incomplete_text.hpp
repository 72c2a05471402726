#pragma once

#include <remit/core/error.hpp>
#include <remit/core/words.hpp>

#include <optional>
#include <set>

/// These functions detect two ways in which a model's new text for a file is not the whole plain file: it has
/// a placeholder for lines that the model left out, or it has the line numbers of a read.
namespace remit::detail {

/// Returns the comment in a line, or the whole line if it is an aside in brackets or after an ellipsis.
inline std::string_view comment_in(std::string_view line) {
  for (auto const start : split("# // /* {/* <!-- -- ; % * ( [ < ... \xE2\x80\xA6 ' REM", ' '))
    if (line.starts_with(start)) return line;
  for (auto const* const start : {" # ", " // ", "/* ", "<!-- "})
    if (auto const at = line.find(start); at != npos) return line.substr(at);
  return {};
}

/// Returns whether a comment says that code belongs in its place. Beside an ellipsis, one telling word is
/// enough. Otherwise nearly all of its words must be the usual ones, since real comments speak of unchanged
/// things too.
inline bool marks_omitted_code(std::string_view comment) {
  auto const words = words_of_name(comment);
  auto const count = [&](std::string_view list) {
    return std::ranges::count_if(words, [&](auto const& word) { return is_one_of(word, list); });
  };
  auto const which = count("rest remainder remaining existing previous original other everything");
  auto const state = count("unchanged unmodified untouched omitted elided truncated brevity same");
  auto const what = count("code file content contents implementation methods functions class classes module "
                          "component tests imports lines document config logic");
  auto const filler =
      count("a above all and are as been before below change changes continues else exactly follows "
            "for goes has here is keep kept left no of remain remains stay stays the this to your");
  auto const others = std::ssize(words) - which - state - what - filler;
  // An ellipsis that touches one name, as in `...rest`, is code.
  bool const has_ellipsis = has_any_of(comment, {"... ", "\xE2\x80\xA6"}) || comment.ends_with("...") ||
                            (comment.find("...") != npos && what > 0);
  if (has_ellipsis) return which + state > 0 && others <= 4;
  if (state > 0) return others <= (which + what > 0 ? 1 : 0);
  return others == 0 &&
         ((which > 0 && what > 0 && count("rest remainder remaining existing here keep") > 0) ||
          count("no changes") == 2 || count("as before") == 2);
}

/// Returns the text after the number and the tab that a read puts before a line, or nothing if `line` has no
/// number.
inline std::optional<std::string_view> after_line_number(std::string_view line) {
  if (take_while(line, is_digit).empty() || !(line.empty() || line.starts_with('\t'))) return std::nullopt;
  return trim(line);
}

/// Returns the lines of a text that are not blank, without the space around them.
inline std::vector<std::string_view> trimmed_lines(std::string_view text) {
  auto lines = split(text, '\n');
  for (auto& line : lines) line = trim(line);
  std::erase(lines, "");
  return lines;
}

/// Returns whether `lines` are what a read showed of `old_lines`, perhaps edited, as opposed to a table with
/// an index.
inline bool is_numbered_read(std::vector<std::string_view> const& lines,
                             std::set<std::string_view> const& old_lines) {
  std::size_t numbered = 0;
  std::size_t with_text = 0;
  bool repeats_old_line = false;
  for (auto const line : lines)
    if (auto const text = after_line_number(line)) {
      ++numbered;
      with_text += text->empty() ? 0U : 1U;
      repeats_old_line = repeats_old_line || (old_lines.contains(*text) && !old_lines.contains(line));
    }
  if (with_text == 0 || numbered * 2 <= lines.size()) return false;
  bool const was_table = std::ranges::any_of(old_lines, [](auto line) { return line.find('\t') != npos; });
  return repeats_old_line || (numbered == lines.size() && lines[0].starts_with("1\t") && !was_table);
}

/// Throws `error` if `after`, which is to replace `before` in the file `name`, is not the whole plain text.
inline void check_complete(std::string_view name, std::string_view before, std::string_view after) {
  auto const old_list = trimmed_lines(before);
  auto const lines = trimmed_lines(after);
  std::set const old_lines(old_list.begin(), old_list.end());
  if (!old_lines.empty() && is_numbered_read(lines, old_lines))
    throw error(
        cat("the content for ", name, " has the line numbers of a read; give the lines without them"));

  auto lost = old_lines;
  for (auto const line : lines) lost.erase(line);
  if (lost.empty()) return;
  for (auto const line : lines) {
    auto const comment = line.size() > 200 || old_lines.contains(line) ? "" : comment_in(line);
    bool const is_bare = is_one_of(replace_all(comment, " ", ""), "#... //... /*...*/ <!--...-->");
    if (!comment.empty() && (is_bare ? lost.size() * 2 > old_lines.size() : marks_omitted_code(comment)))
      throw error(cat("the line '", line, "' is a placeholder, and the lines of ", name,
                      " that it stands for would be lost; give the whole file, or use replace_text"));
  }
}

} // namespace remit::detail
