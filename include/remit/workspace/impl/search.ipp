#pragma once

#include <remit/core/capacity.hpp>
#include <remit/workspace/detail/edits/text_form.hpp>
#include <remit/workspace/detail/search/regex.hpp>
#include <remit/workspace/search.hpp>

#include <atomic>
#include <iterator>
#include <map>

namespace remit::detail {

inline constexpr std::size_t max_excerpt_bytes = 300;
inline constexpr std::size_t files_per_batch = 32;
inline constexpr std::size_t max_skipped_names = 20;

inline std::string excerpt(std::string_view line, std::size_t match) {
  if (line.size() <= max_excerpt_bytes) return to_utf8(line);
  auto const skipped = utf8_prefix(line, match - std::min(match, max_excerpt_bytes / 4)).size();
  auto const part = utf8_prefix(line.substr(skipped), max_excerpt_bytes);
  return cat(skipped > 0 ? "[cut] " : "", to_utf8(part), skipped + part.size() < line.size() ? " [cut]" : "");
}

/// Gives the matches of one file up to `count` lines of context on each side, in one pass over its text.
inline void add_context(std::string_view text, std::size_t count, std::span<search_match> matches) {
  search_match* previous = nullptr;
  auto next = matches.begin();
  for (std::size_t number = 1; !text.empty(); ++number) {
    auto const line = take_line(text).body;
    if (next != matches.end() && next->line == number)
      previous = &*next++;
    else if (previous != nullptr && number - previous->line <= count)
      previous->after.push_back(excerpt(line, 0));
    else if (next == matches.end())
      break;
    else if (next->line - number <= count)
      next->before.push_back(excerpt(line, 0));
  }
}

/// Holds what a search found in one batch of files.
struct search_batch {
  std::vector<search_match> matches;
  std::vector<std::pair<std::string_view, file_record const*>> skipped; ///< Reasons, and their files.
};

/// Adds the file's matches to `into`, until that has too many. Returns why it skipped the file or a
/// part of it, or else nothing.
inline std::string_view search_file(repository const& source, file_record const& file, line_matcher& matcher,
                                    search_query const& query, std::vector<search_match>& into,
                                    std::string& buffer) {
  auto const most = query.max_matches;
  auto const earlier = into.size();
  if (file.mode == file_mode::link || into.size() > most) return {};
  std::string_view text;
  try {
    text = source.peek(file, buffer);
  } catch (error const&) {
    return "too large, or unreadable; read_file says which";
  }
  // The pattern never runs on a secret: a match, or even an overrun, would tell something of it.
  if (source.withholds(file, text)) return "hidden, for having a secret";
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) return "UTF-16";
  auto const bytes = text;
  consume_prefix(text, byte_order_mark);

  std::size_t number = 1;
  auto const* counted = text.begin();
  bool is_binary_match = false;
  bool const is_whole = matcher.scan(text, [&](std::string_view line, std::size_t match) {
    is_binary_match = counted == text.begin() && is_binary(bytes);
    if (is_binary_match) return false;
    number += static_cast<std::size_t>(std::count(counted, line.begin(), '\n'));
    counted = line.begin();
    into.push_back({quote_path(file.path), number, excerpt(line, match)});
    return into.size() <= most;
  });
  if (query.context > 0) add_context(text, query.context, std::span(into).subspan(earlier));
  if (is_binary_match) return "binary, but the bytes match";
  return is_whole ? "" : "very long lines, on which this pattern is too slow";
}

/// Joins the batches, in order, until there are more than `most` matches.
inline search_result join_batches(std::vector<search_batch>& batches, std::size_t most) {
  search_result all;
  std::map<std::string_view, std::vector<std::string>> skipped;
  for (auto& batch : batches) {
    if (all.matches.size() > most) break;
    std::ranges::move(batch.matches, std::back_inserter(all.matches));
    for (auto const& [reason, file] : batch.skipped) skipped[reason].push_back(quote_path(file->path));
  }
  for (auto const& [reason, names] : skipped) {
    auto const shown = std::min(names.size(), max_skipped_names);
    all.skipped.push_back(cat(join(std::span(names).first(shown), ", "),
                              shown < names.size() ? cat(" and ", names.size() - shown, " more") : "", " (",
                              reason, ')'));
  }
  all.cut = all.matches.size() > most;
  if (all.cut) all.matches.resize(most);
  return all;
}

REMIT_DECL search_result search(file_view& view, search_query const& query) {
  line_pattern const pattern(query.pattern, query.literal, query.ignore_case);
  auto const files = view.select(query.path, query.glob);
  auto const& settings = view.source().settings();

  // Batches start in order and each is finished, so the first matches do not depend on the threads' timing.
  std::vector<search_batch> batches((files.size() + files_per_batch - 1) / files_per_batch);
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> found = 0;
  auto const workers = std::min(core_count(), 1 + (batches.size() / 4));
  parallel_for(settings.capacity->threads, workers, workers, [&](std::size_t) {
    line_matcher matcher(pattern, settings.cancel);
    std::string buffer;
    for (std::size_t at = 0; found <= query.max_matches && (at = next++) < batches.size();) {
      auto const rest = std::span(files).subspan(at * files_per_batch);
      try {
        for (auto const& file : rest.first(std::min(rest.size(), files_per_batch)))
          if (auto const reason =
                  search_file(view.source(), *file, matcher, query, batches[at].matches, buffer);
              !reason.empty())
            batches[at].skipped.emplace_back(reason, file.get());
      } catch (...) {
        next = batches.size();
        throw;
      }
      found += batches[at].matches.size();
    }
  });
  return join_batches(batches, query.max_matches);
}

} // namespace remit::detail
