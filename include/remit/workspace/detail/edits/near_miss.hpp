#pragma once

#include <remit/core/text.hpp>
#include <remit/core/words.hpp>
#include <remit/workspace/detail/edits/text_form.hpp>

#include <set>
#include <unordered_map>
#include <utility>

/// These functions explain why a passage is not in a file. They take plain text, and linear time.
namespace remit::detail {

/// Returns one form for the characters that a model confuses: every blank, quote or dash, and both cases.
inline char32_t folded(char32_t code) {
  using codes = std::u32string_view;
  if (code < 0x80 && is_alphanumeric(static_cast<char>(code)))
    return static_cast<char32_t>(to_lower(static_cast<char>(code)));
  if (contains(codes(U" \t\r\n\u00A0\u202F\u2060\u3000\uFEFF"), code) || (code >= 0x2000 && code <= 0x200D))
    return U' ';
  if (code == U'"' || code == U'`' || (code >= 0x2018 && code <= 0x201F)) return U'\'';
  return code == 0x2212 || (code >= 0x2010 && code <= 0x2015) ? U'-' : code;
}

/// Names the kind of character that has this folded form.
inline std::string_view name_of_kind(char32_t code) {
  if (code == U'-') return "dashes";
  return code == U'\'' ? "quotes" : "letter case";
}

/// Removes the blanks and line breaks from the start of `rest`, and returns them.
inline std::string_view take_blanks(std::string_view& rest) {
  auto const whole = rest;
  for (auto next = rest; !next.empty() && folded(take_character(next).code) == U' ';) rest = next;
  return whole.substr(0, whole.size() - rest.size());
}

/// Returns `text` with its characters folded, and without blanks.
inline std::string skeleton_of(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    auto const next = take_character(text);
    if (auto const code = folded(next.code); code >= 0x80)
      out += next.bytes;
    else if (code != U' ')
      out += static_cast<char>(code);
  }
  return out;
}

/// Returns the offset in `text` that follows the first `size` bytes of its skeleton.
inline std::size_t offset_after_skeleton(std::string_view text, std::size_t size) {
  auto rest = text;
  for (std::size_t seen = 0; seen < size && !rest.empty();)
    seen += skeleton_of(take_character(rest).bytes).size();
  return text.size() - rest.size();
}

/// Names how two runs of blanks differ.
inline void compare_blanks(std::string_view file, std::string_view given, std::set<std::string_view>& found) {
  if (file == given) return;
  auto const last_line = [](std::string_view run) { return run.substr(run.rfind('\n') + 1); };
  auto const is_unusual = [](std::string_view run) { return run.find_first_not_of(" \t\n") != npos; };
  auto const has = last_line(file);
  auto const wants = last_line(given);
  if (is_unusual(file) || is_unusual(given))
    found.insert("non-breaking spaces or invisible characters");
  else if (std::ranges::count(file, '\n') != std::ranges::count(given, '\n'))
    found.insert("line breaks or blank lines");
  else if (file.substr(0, file.size() - has.size()) != given.substr(0, given.size() - wants.size()))
    found.insert("trailing blanks");
  if (has == wants || contains(file, '\n') != contains(given, '\n') || is_unusual(has)) return;
  if (contains(has, '\t') != contains(wants, '\t'))
    found.insert(contains(has, '\t') ? "tabs (the file has tabs)" : "tabs (the file has none)");
  else
    found.insert(contains(file, '\n') ? "indentation" : "spaces within a line");
}

/// Names how `given` differs from the start of `file`, which has the same skeleton.
inline std::set<std::string_view> name_differences(std::string_view file, std::string_view given) {
  std::set<std::string_view> found;
  // A passage may start and end in the middle of the file's blanks.
  auto const indent = [](std::string_view run) { return cat('\n', run.substr(run.rfind('\n') + 1)); };
  if (auto const has = take_blanks(file), wants = take_blanks(given); !has.ends_with(wants))
    indent(has) == indent(wants) ? compare_blanks(has, wants, found)
                                 : compare_blanks(indent(has), indent(wants), found);
  while (!given.empty() && !file.empty()) {
    if (auto const code = take_character(file).code; code != take_character(given).code)
      found.insert(name_of_kind(folded(code)));
    auto const has = take_blanks(file);
    auto const wants = take_blanks(given);
    if (!given.empty())
      compare_blanks(has, wants, found);
    else if (!has.starts_with(wants))
      compare_blanks(has.substr(0, has.rfind('\n') + 1), wants, found);
  }
  return found;
}

/// Returns `text` without the line numbers of a read or a search, if every line has one.
inline std::string without_line_numbers(std::string_view text) {
  std::string out;
  for (auto [body, ending] : lines_of(text)) {
    take_while(body, [](char c) { return c == ' '; });
    if (take_while(body, is_digit).empty()) return std::string(text);
    if (!body.empty() && !std::ranges::any_of(split("\t,:,|, |,\u2192", ','), [&](std::string_view mark) {
          return consume_prefix(body, mark);
        }))
      return std::string(text);
    out.append(body).append(ending);
  }
  return out;
}

/// Returns the line, counted from 0, at which the most trigrams of `wanted` fall on the same lines of `text`.
/// Returns `npos` if too few of them do.
inline std::size_t most_similar_line(std::string_view text, std::vector<text_line> const& wanted) {
  auto const for_each_trigram = [](std::string_view line, auto visit) {
    for (std::uint32_t trigram = 0; char const c : skeleton_of(line))
      if (trigram = (trigram << 8U | static_cast<unsigned char>(c)) & 0xFFFFFFU; trigram > 0xFFFFU)
        visit(trigram);
  };
  // A trigram belongs to the first line that has it, and votes as often as it is there.
  struct place {
    std::size_t line;
    std::size_t count = 0;
    std::size_t last_seen = npos;
    std::size_t used = 0;
  };
  std::unordered_map<std::uint32_t, place> places;
  for (std::size_t line = 0; line < wanted.size(); ++line)
    for_each_trigram(wanted[line].body, [&](std::uint32_t trigram) {
      if (auto& first = places.try_emplace(trigram, place{line}).first->second; first.line == line)
        ++first.count;
    });

  std::vector<std::uint32_t> votes;
  for (std::size_t line = 0; !text.empty(); ++line) {
    votes.push_back(0);
    for_each_trigram(take_line(text).body, [&](std::uint32_t trigram) {
      auto const found = places.find(trigram);
      if (found == places.end()) return;
      auto& own = found->second;
      if (std::exchange(own.last_seen, line) != line) own.used = 0;
      if (++own.used <= own.count) ++votes[line - std::min(line, own.line)];
    });
  }
  // An added or a missing line splits the votes between two neighbours, so less than half is enough.
  auto const best = std::ranges::max_element(votes);
  if (best == votes.end() || std::size_t{*best} * 5 <= places.size() * 2) return npos;
  return static_cast<std::size_t>(best - votes.begin());
}

/// Shows the lines of `text` that overlap a range of bytes, numbered as in a read.
inline std::string numbered_passage(std::string_view text, std::size_t begin, std::size_t end) {
  constexpr std::size_t width = 400;
  auto const start = text.substr(0, begin).rfind('\n') + 1;
  auto const from = begin - start > width / 2 ? begin : start;
  auto number = std::ranges::count(text.substr(0, start), '\n');
  std::string out;
  for (auto rest = text.substr(from); !rest.empty() && text.size() - rest.size() < end;) {
    if (out.size() > 4 * kibibyte) return out + "\n[cut]";
    std::string_view const cut = out.empty() && from != start ? "\u2026" : "";
    out += cat('\n', ++number, '\t', cut, shortened(take_line(rest).body, width));
  }
  return out;
}

/// Shows the lines that are most like `wanted`, and names the first that differs.
inline std::string describe_similar(std::string_view text, std::string_view wanted) {
  auto const lines = lines_of(wanted);
  auto const first = most_similar_line(text, lines);
  if (first == npos) return "nothing in the file is like it; read the file, and copy its text";
  auto rest = text;
  for (std::size_t line = 0; line < first; ++line) take_line(rest);
  auto const begin = text.size() - rest.size();
  std::size_t same = 0;
  for (std::size_t at = 0; at < lines.size(); ++at)
    if (auto const line = take_line(rest).body;
        same == at && (at == 0 ? line.ends_with(lines[at].body) : line == lines[at].body))
      ++same;
  return cat("the nearest passage differs from line ", first + std::min(same + 1, lines.size()),
             " on:", numbered_passage(text, begin, text.size() - rest.size()));
}

/// Shows the passage of `text` that is nearest to `wanted`, and names the difference.
inline std::string describe_near_miss(std::string_view text, std::string_view wanted) {
  auto const skeleton = skeleton_of(text);
  auto const unnumbered = without_line_numbers(wanted);
  auto const unescaped =
      replace_all(replace_all(replace_all(wanted, "\\n", "\n"), "\\t", "\t"), "\\\"", "\"");
  std::initializer_list<std::pair<std::string_view, std::string_view>> const readings{
      {wanted, ""},
      {unnumbered, "line numbers (leave them out)"},
      {unescaped, "backslashes (escape only once)"}};
  for (auto const& [reading, mistake] : readings) {
    auto const sought = skeleton_of(reading);
    auto const at = sought.empty() ? npos : find_text(skeleton, sought);
    if (at == npos) continue;
    auto rest = text.substr(offset_after_skeleton(text, at));
    auto differences = name_differences(rest, reading);
    if (!mistake.empty()) differences.insert(mistake);
    take_blanks(rest);
    auto const begin = text.size() - rest.size();
    return cat("the nearest passage differs in ",
               differences.empty() ? "where its lines start or end" : join(differences, ", and in "), ':',
               numbered_passage(text, begin, begin + offset_after_skeleton(rest, sought.size())));
  }
  return describe_similar(text, unnumbered);
}

} // namespace remit::detail
