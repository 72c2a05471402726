#pragma once

#include <remit/core/detail/excerpt.hpp>
#include <remit/workspace/search.hpp>

#include <deque>

namespace remit::detail {

/// Returns the line that ends a shortened output.
inline std::string pointer_to_output(std::string_view id) {
  return cat("[read_output with id '", id, "' can page or search all of it]\n");
}

/// Keeps the long outputs of one agent's latest commands and checks, for `read_output`.
class output_store {
public:
  /// Returns `output` for a model to read. If it is longer than `limit`, the whole is kept under `id`.
  std::string shorten(std::string const& id, std::string_view output, std::size_t limit) {
    std::erase_if(outputs_, [&](entry const& each) { return each.id == id; });
    if (output.size() <= limit) return std::string(output);
    auto const whole = share_bytes(
        fold_lines(replace_all(output, std::string(1, '\0'), " "), std::min(line_width, limit / 8)));
    outputs_.push_front({id, whole});
    std::size_t bytes = 0;
    std::erase_if(outputs_, [&](entry const& each) { return (bytes += each.text->size()) > max_bytes; });
    return excerpt_of(*whole, limit) + pointer_to_output(id);
  }

  /// Returns numbered lines from line `first` on, as many as fill `page`.
  [[nodiscard]] std::string page(std::string const& id, std::size_t first, std::size_t page) const {
    std::string_view rest = *find(id);
    std::string text;
    std::size_t number = 1;
    for (; !rest.empty() && text.size() < page; ++number)
      if (auto const line = take_until(rest, '\n'); number >= first) text += cat(number, '\t', line, '\n');
    if (text.empty()) throw error(cat("offset is past the end; the output has ", number - 1, " lines"));
    return rest.empty() ? text : cat(text, "[go on with offset ", number, ']');
  }

  /// Returns the numbered lines that match, from line `first` on. The search runs on the threads of `files`.
  [[nodiscard]] std::string matches(std::string const& id, std::string const& pattern, std::size_t first,
                                    std::size_t page, file_view const& files) const {
    std::string_view rest = *find(id);
    auto const skipped = std::max<std::size_t>(first, 1) - 1;
    for (std::size_t count = 0; count < skipped && !rest.empty(); ++count) take_until(rest, '\n');
    auto view = files.showing({record_of("output", {share_bytes(std::string(rest))})});
    auto const found = search(view, {pattern});
    std::string text;
    auto match = found.matches.begin();
    for (; match != found.matches.end() && text.size() < page; ++match)
      text += cat(skipped + match->line, '\t', match->text, '\n');
    if (found.cut || match != found.matches.end())
      text += cat("[go on with offset ", skipped + std::prev(match)->line + 1, ']');
    return text.empty() ? "no matches" : text;
  }

private:
  static constexpr std::size_t line_width = 1000;
  static constexpr std::size_t max_bytes = 32 * mebibyte;

  struct entry {
    std::string id;
    shared_bytes text;
  };

  [[nodiscard]] shared_bytes const& find(std::string const& id) const {
    auto const found = std::ranges::find(outputs_, id, &entry::id);
    if (found == outputs_.end())
      throw error(cat("no long output is kept under the id '", utf8_prefix(id, 80), "'; run it again"));
    return found->text;
  }

  std::deque<entry> outputs_; ///< The newest is first.
};

} // namespace remit::detail
