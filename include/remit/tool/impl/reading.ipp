#pragma once

#include <remit/core/text.hpp>
#include <remit/model/image.hpp>
#include <remit/tool/codec.hpp>
#include <remit/tool/reading.hpp>
#include <remit/workspace/detail/edits/text_form.hpp>
#include <remit/workspace/detail/files/compare.hpp>
#include <remit/workspace/search.hpp>

namespace remit::detail {

inline constexpr std::size_t max_listed_files = 1000;
inline constexpr std::size_t default_read_lines = 2000;
inline constexpr std::size_t max_search_context = 50;

inline constexpr field_note where_note{"path", "A file or folder; by default, everything", true};
inline constexpr field_note glob_note{"glob", "Only files that match, such as *.py or src/**/*.{h,cpp}",
                                      true};

struct list_args {
  BOOST_HANA_DEFINE_STRUCT(list_args, (std::string, path), (std::string, glob));
  static constexpr std::array descriptions{where_note, glob_note};
};

/// Counts `files` by the folders directly under their common folder, to show what a truncated list leaves
/// out.
inline std::string count_by_folder(std::span<file_ptr const> files) {
  std::string_view const first = files.front()->path;
  auto const shared = std::ranges::mismatch(first, files.back()->path).in1 - first.begin();
  auto const common = prefix_of(first.substr(0, static_cast<std::size_t>(shared))).size();
  std::map<std::string_view, std::size_t> counts;
  for (auto const& file : files)
    if (auto const end = file->path.find('/', common); end != npos)
      ++counts[std::string_view(file->path).substr(0, end + 1)];
  std::string text;
  for (auto const& [folder, count] : counts) text += cat('\n', quote_path(folder), " (", count, ')');
  return bounded(text, 8 * kibibyte);
}

inline std::string list_files(invocation& call, list_args const& args) {
  auto const files = call.files.select(args.path, args.glob);
  if (files.empty()) return "no files";
  std::string text;
  std::size_t shown = 0;
  while (shown < std::min(files.size(), max_listed_files) && text.size() < call.page)
    text += quote_path(files[shown++]->path) + '\n';
  if (shown == files.size()) return text;
  return cat(text, "[cut at ", shown, " of ", files.size(), " files; give a path or a glob]",
             count_by_folder(files));
}

struct read_args {
  BOOST_HANA_DEFINE_STRUCT(read_args, (std::string, path), (std::size_t, offset),
                           (std::optional<std::size_t>, limit), (std::size_t, column));
  static constexpr std::array descriptions{
      field_note{"path", "From the top of the repository"},
      field_note{"offset", "The first line to show, counted from 1", true},
      field_note{"limit", "How many lines; by default 2000"},
      field_note{"column", "Where to go on in a cut line", true}};
};

/// Returns `width` bytes of a line, from `column` on, with a mark that says how to get the rest.
inline std::string part_of_line(invocation const& call, std::string_view bytes, std::size_t number,
                                std::size_t column, std::size_t width) {
  // A key that is cut in two would no longer be recognised.
  auto const line = call.files.source().settings().secrets.redact(std::string(bytes));
  if (column > line.size()) throw error(cat("column is past the end; the line has ", line.size(), " bytes"));
  auto const start = utf8_prefix(line, column - 1).size();
  auto const part = utf8_prefix(std::string_view(line).substr(start), width);
  auto const end = start + part.size();
  if (end == line.size()) return std::string(part);
  return cat(part, " [cut at ", end, " of ", line.size(), " bytes; for more, use offset ", number,
             ", limit 1", line.size() > call.page ? cat(", column ", end + 1) : "", ']');
}

inline std::string read_file(invocation& call, read_args const& args) {
  if (args.limit == 0) throw error("limit must be at least 1");
  auto const file = call.files.open(args.path);
  auto const bytes = call.files.read(*file);
  auto& log = call.files.log();
  std::string_view rest = *bytes;
  if (is_binary(rest)) {
    log.note(file->path, *bytes, read_state::aware);
    if (auto picture = to_image(rest))
      return cat("[an image, ", call.images.emplace_back(std::move(*picture)).media_type, ']');
    return cat("[", rest.size(), " bytes that are binary, or UTF-16, and cannot be shown]");
  }
  consume_prefix(rest, byte_order_mark);

  auto const total = static_cast<std::size_t>(std::ranges::count(rest, '\n')) +
                     (rest.empty() || rest.ends_with('\n') ? 0 : 1);
  auto const first = std::max<std::size_t>(args.offset, 1) - 1;
  if (first > 0 && first >= total) throw error(cat("offset is past the end; the file has ", total, " lines"));
  for (std::size_t skipped = 0; skipped < first; ++skipped) take_line(rest);

  std::string text = total == 0 ? "[an empty file]" : "";
  auto end = first;
  auto first_cut = total;
  auto const limit = args.column > 1 ? 1 : args.limit.value_or(default_read_lines);
  auto const width = limit == 1 ? call.page : std::min(call.page, max_line_bytes);
  while (end < total && end - first < limit) {
    auto line = to_utf8(take_line(rest).body);
    if (line.size() > width || args.column > 1) {
      line = part_of_line(call, line, end + 1, std::max<std::size_t>(args.column, 1), width);
      first_cut = std::min(first_cut, end);
    }
    if (end > first && text.size() + line.size() > call.page) break;
    text += cat(++end, '\t', line, '\n');
  }
  log.note_lines(file->path, *bytes, first, std::min(first_cut, end), total);
  if (!is_utf8(*bytes))
    text += "[this file is not UTF-8: other bytes are shown as U+FFFD, and new text must be ASCII]\n";
  if (end == total) return text;
  return cat(text, "[cut at line ", end, " of ", total, "; go on with offset ", end + 1, ']');
}

struct search_args {
  BOOST_HANA_DEFINE_STRUCT(search_args, (std::string, pattern), (std::string, path), (std::string, glob),
                           (bool, ignore_case), (bool, literal), (std::size_t, context));
  static constexpr std::array descriptions{
      field_note{"pattern", "A Perl-style regular expression, matched against one line at a time"},
      where_note,
      glob_note,
      field_note{"ignore_case", "", true},
      field_note{"literal", "Take the pattern as plain text", true},
      field_note{"context", "Lines around each match, up to 50", true}};
};

/// Shows a match with its context as grep does, until `text` has `limit` bytes. `previous` may be null.
inline void show_match(search_match const& match, search_match const* previous, bool has_context,
                       std::size_t limit, std::string& text) {
  auto number = match.line - match.before.size();
  if (has_context && previous != nullptr &&
      (previous->path != match.path || previous->line + previous->after.size() + 1 < number))
    text += "--\n";
  auto const show_context = [&](std::vector<std::string> const& lines) {
    for (auto const& line : lines) {
      if (text.size() < limit) text += cat(match.path, '-', number, '-', line, '\n');
      ++number;
    }
  };
  show_context(match.before);
  text += cat(match.path, ':', number++, ':', match.text, '\n');
  show_context(match.after);
}

inline std::string search_files(invocation& call, search_args const& args) {
  auto const found = search(call.files, {.pattern = args.pattern,
                                         .path = args.path,
                                         .glob = args.glob,
                                         .ignore_case = args.ignore_case,
                                         .literal = args.literal,
                                         .context = std::min(args.context, max_search_context)});
  std::string text = found.matches.empty() ? "no matches\n" : "";
  std::size_t shown = 0;
  for (; shown < found.matches.size() && text.size() < call.page; ++shown)
    show_match(found.matches[shown], shown > 0 ? &found.matches[shown - 1] : nullptr, args.context > 0,
               call.page, text);
  if (found.cut || shown < found.matches.size())
    text += cat("[cut at ", shown, " matches; narrow the pattern, or give a path or a glob]\n");
  for (auto const& files : found.skipped) text += cat("[not searched: ", files, "]\n");
  return text;
}

struct diff_args {
  BOOST_HANA_DEFINE_STRUCT(diff_args, (std::string, path));
  static constexpr std::array descriptions{where_note};
};

inline std::string show_diff(invocation& call, diff_args const& args) {
  auto text = readable_diff_against_base(call.files, args.path, call.page);
  return text.empty() ? "no differences" : text;
}

/// Defines a tool that reads. Its body gets the `invocation` itself, because it updates the read log.
template <class Arguments>
auto read_tool(char const* name, char const* description,
               std::string (*body)(invocation&, Arguments const&)) {
  return define_file_tool(
      name, description, schema_of<Arguments>(), capabilities_of<authority<cap::read>>,
      [body](invocation& call, json const& args) { return body(call, read_checked<Arguments>(args)); });
}

REMIT_DECL tool_list const& reading_tools() {
  static tool_list const all{
      read_tool("list_files",
                "List up to 1000 files, with those in subfolders. Ignored and secret files are left out.",
                list_files),
      read_tool(
          "read_file",
          "Read a text file, or look at an image. Each line comes after its number and a tab, which are not part of it. Very long lines are cut.",
          read_file),
      read_tool("search", "Find up to 200 lines that match a pattern, as path:line:text.", search_files),
      read_tool(
          "diff",
          "Show how your files differ from the base revision: a summary, then a unified diff. Lock files, generated "
          "files and deleted files are shown only if path names the file.",
          show_diff)};
  return all;
}

} // namespace remit::detail
