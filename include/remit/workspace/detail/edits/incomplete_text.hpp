#pragma once

#include <remit/core/detail/number.hpp>
#include <remit/core/error.hpp>
#include <remit/core/words.hpp>
#include <remit/workspace/detail/edits/text_form.hpp>

#include <map>
#include <optional>
#include <set>
#include <utility>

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

/// Returns whether a line says that code belongs in its place. Beside an ellipsis, one telling word is
/// enough. Otherwise nearly all of its words must be the usual ones, since real comments speak of unchanged
/// things too.
inline bool marks_omitted_code(std::string_view line) {
  auto const comment = comment_in(line);
  auto words = words_of_name(comment.empty() ? line : comment);
  std::erase_if(words, [](auto const& word) { return word.size() == 1; });
  auto const count = [&](std::string_view list) {
    return std::ranges::count_if(words, [&](auto const& word) { return is_one_of(word, list); });
  };
  auto const which = count("rest remainder remaining existing previous original other everything");
  auto const state = count("unchanged unmodified untouched omitted elided truncated brevity same snip");
  auto const what = count("code file content contents implementation methods functions class classes module "
                          "component tests imports lines document config logic handlers helpers routes");
  auto const filler =
      count("above all and are as been before below change changes continues else exactly follows "
            "for from goes has here is it keep kept left no of remain remains stay stays the they this "
            "through to version your");
  auto const others = std::ssize(words) - which - state - what - filler;
  if (comment.empty())
    return state > 0 && which + what > 0 && others == 0 && contains(line, ' ') && !contains(line, '=');
  // An ellipsis that touches one name, as in `...rest`, is code.
  bool const has_ellipsis = has_any_of(comment, {"... ", "\xE2\x80\xA6"}) || comment.ends_with("...") ||
                            (comment.find("...") != npos && what > 0);
  auto const opening = comment.substr(
      0, static_cast<std::size_t>(std::ranges::find_if(comment, is_lower, to_lower) - comment.begin()));
  bool const opens_with_ellipsis = !words.empty() && has_any_of(opening, {"... ", "\xE2\x80\xA6"});
  if (has_ellipsis) return which + state > 0 ? others <= 4 : opens_with_ellipsis && others <= 2;
  if (state > 0) return others <= (which + what > 0 ? 1 : 0);
  if (which > 0 && what > 0) return count("rest remainder remaining existing here keep stay") > others;
  return others == 0 && (count("no changes") == 2 || count("as before") == 2);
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

/// Returns whether several of `lines` are a line of `before` behind its own number, whatever separates the
/// two.
inline bool has_own_numbers(std::vector<std::string_view> const& lines, std::string_view before) {
  auto const old = lines_of(before);
  return std::ranges::count_if(lines, [&](std::string_view line) {
           auto const index = parse_number<std::size_t>(take_while(line, is_digit)).value_or(0) - 1;
           auto const separator =
               take_while(line, [](char c) { return contains(std::string_view(" \t:|"), c); });
           return index < old.size() && !separator.empty() && !line.empty() && line == trim(old[index].body);
         }) > 1;
}

/// Returns the new lines that may stand for lost ones. Unless the text has shrunk, that leaves out whatever
/// was only inserted between two old neighbours.
inline std::vector<std::string_view> replacing_lines(std::vector<std::string_view> lines,
                                                     std::vector<std::string_view> old) {
  bool const has_shrunk = lines.size() < old.size();
  // An empty line stands for both ends of a text.
  lines.emplace_back();
  old.emplace_back();
  std::map<std::string_view, std::set<std::string_view>> followers;
  for (std::string_view previous; auto const line : old)
    followers[std::exchange(previous, line)].insert(line);
  std::vector<std::string_view> found;
  std::size_t run_start = 0;
  for (std::string_view previous; auto const line : lines) {
    if (!followers.contains(line)) {
      found.push_back(line);
      continue;
    }
    if (followers[std::exchange(previous, line)].contains(line) && !has_shrunk) found.resize(run_start);
    run_start = found.size();
  }
  return found;
}

/// Throws `error` if `after`, which is to replace `before` in the file `name`, is not the whole plain text.
inline void check_complete(std::string_view name, std::string_view before, std::string_view after) {
  auto const old_list = trimmed_lines(before);
  auto const lines = trimmed_lines(after);
  std::set const old_lines(old_list.begin(), old_list.end());
  if (!old_lines.empty() && (is_numbered_read(lines, old_lines) || has_own_numbers(lines, before)))
    throw error(
        cat("the content for ", name, " has the line numbers of a read; give the lines without them"));

  auto lost = old_lines;
  for (auto const line : lines) lost.erase(line);
  if (lost.empty()) return;
  // An ellipsis that is indented may be the body of a Python stub.
  bool const has_outdented_ellipsis = after.starts_with("...") || after.find("\n...") != npos;
  bool const is_mostly_lost = lost.size() * 2 > old_lines.size();
  for (auto const line : replacing_lines(lines, old_list)) {
    auto const bare = replace_all(comment_in(line), " ", "");
    bool const is_bare =
        is_one_of(bare, "#... //... /*...*/ <!--...-->") || (line == "..." && has_outdented_ellipsis);
    if (is_bare ? is_mostly_lost : line.size() <= 200 && marks_omitted_code(line))
      throw error(cat("the line '", line, "' is a placeholder, and the lines of ", name,
                      " that it stands for would be lost; give the whole file, or use replace_text"));
  }
}

} // namespace remit::detail
