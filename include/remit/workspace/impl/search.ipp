#pragma once

#include <remit/core/capacity.hpp>
#include <remit/workspace/impl/regex.ipp>
#include <remit/workspace/search.hpp>

#include <atomic>
#include <iterator>

namespace remit::detail {

inline constexpr std::size_t max_excerpt_bytes = 300;
inline constexpr std::size_t files_per_batch = 32;

inline std::string excerpt(std::string_view line, std::size_t match) {
  if (line.size() <= max_excerpt_bytes) return to_utf8(line);
  auto const skipped = utf8_prefix(line, match - std::min(match, max_excerpt_bytes / 4)).size();
  auto const part = utf8_prefix(line.substr(skipped), max_excerpt_bytes);
  return cat(skipped > 0 ? "[cut] " : "", to_utf8(part), skipped + part.size() < line.size() ? " [cut]" : "");
}

/// Adds the file's matches to `into`, until that has more than `most`.
inline void search_file(file_view const& view, file_record const& file, line_matcher& matcher,
                        std::size_t most, search_result& into, std::string& spare) {
  if (file.mode == file_mode::link || into.matches.size() > most) return;
  std::string_view bytes;
  try {
    bytes = view.source().peek(file, spare);
  } catch (error const& failure) {
    into.skipped.emplace_back(failure.what());
    return;
  }
  auto text = bytes;
  consume_prefix(text, byte_order_mark);

  std::size_t number = 1;
  auto const* counted = text.begin();
  auto const permitted = [&] { return !is_binary(bytes) && !view.source().withholds(file, bytes); };
  matcher.scan(text, permitted, [&](std::string_view line, std::size_t match) {
    number += static_cast<std::size_t>(std::count(counted, line.begin(), '\n'));
    counted = line.begin();
    into.matches.push_back({quote_path(file.path), number, excerpt(line, match)});
    return into.matches.size() <= most;
  });
}

REMIT_DECL search_result search(file_view& view, search_query const& query) {
  line_pattern const pattern(query.pattern, query.literal, query.ignore_case);
  auto const files = view.select(query.path, query.glob);
  auto const& settings = view.source().settings();

  // Batches start in order and each is finished, so the first matches do not depend on the threads' timing.
  std::vector<search_result> batches((files.size() + files_per_batch - 1) / files_per_batch);
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> found = 0;
  auto const workers = std::min(core_count(), 1 + (batches.size() / 4));
  parallel_for(settings.capacity->threads, workers, workers, [&](std::size_t) {
    line_matcher matcher(pattern, settings.cancel);
    std::string spare;
    for (std::size_t at = 0; found <= query.max_matches && (at = next++) < batches.size();) {
      auto const rest = std::span(files).subspan(at * files_per_batch);
      try {
        for (auto const& file : rest.first(std::min(rest.size(), files_per_batch)))
          search_file(view, *file, matcher, query.max_matches, batches[at], spare);
      } catch (...) {
        next = batches.size();
        throw;
      }
      found += batches[at].matches.size();
    }
  });

  search_result all;
  for (auto& batch : batches) {
    if (all.matches.size() > query.max_matches) break;
    std::ranges::move(batch.matches, std::back_inserter(all.matches));
    std::ranges::move(batch.skipped, std::back_inserter(all.skipped));
  }
  all.cut = all.matches.size() > query.max_matches;
  if (all.cut) all.matches.resize(query.max_matches);
  return all;
}

} // namespace remit::detail
