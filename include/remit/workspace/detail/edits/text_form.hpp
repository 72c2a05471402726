#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/diff.hpp>

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// A model sees a file as plain text: UTF-8, with LF line endings and no BOM. These functions go from a
/// file's bytes to that form, and put an edit of that form back without disturbing the bytes around it.
namespace remit::detail {

struct text_line {
  std::string_view body;
  std::string_view ending; ///< LF, CRLF, or nothing on a last line.
};

/// Removes one line from `rest`.
inline text_line take_line(std::string_view& rest) {
  auto const whole = rest;
  auto body = take_until(rest, '\n');
  auto const size = whole.size() - rest.size();
  if (body.size() < size) consume_suffix(body, "\r");
  return {body, whole.substr(body.size(), size - body.size())};
}

inline std::vector<text_line> lines_of(std::string_view bytes) {
  std::vector<text_line> lines;
  while (!bytes.empty()) lines.push_back(take_line(bytes));
  return lines;
}

inline bool is_utf8(std::string_view bytes) { return to_utf8(bytes).size() == bytes.size(); }

/// Returns the plain form of `bytes`, which have no BOM.
inline std::string plain_text(std::string_view bytes) { return to_utf8(replace_all(bytes, "\r\n", "\n")); }

/// Returns how many of `bytes` make the first `size` bytes of their plain form.
inline std::size_t stored_size(std::string_view bytes, std::size_t size) {
  auto rest = bytes;
  for (std::size_t plain = 0; plain < size && !rest.empty();) {
    if (rest.starts_with("\r\n")) rest.remove_prefix(1);
    auto const next = take_character(rest);
    plain += next.valid ? next.bytes.size() : replacement_character.size();
  }
  return bytes.size() - rest.size();
}

/// Returns the ending of the line around `offset`, or else of the line before it, or else LF.
inline std::string_view ending_near(std::string_view bytes, std::size_t offset) {
  auto at = bytes.find('\n', offset);
  if (at == npos) at = bytes.rfind('\n');
  return at != npos && bytes.substr(0, at).ends_with('\r') ? "\r\n" : "\n";
}

/// Returns how many times `text` has U+FFFD.
inline std::size_t count_replacements(std::string_view text) {
  std::size_t count = 0;
  for (auto at = text.find(replacement_character); at != npos; at = text.find(replacement_character, at + 1))
    ++count;
  return count;
}

/// Restores the invalid bytes that a model saw as U+FFFD. A line is left alone where it is unclear which
/// bytes they were.
class invalid_byte_restorer {
public:
  explicit invalid_byte_restorer(std::span<text_line const> original) {
    for (auto const& line : original)
      if (auto plain = to_utf8(line.body); plain.size() != line.body.size())
        if (auto const [at, is_new] = lines_.try_emplace(std::move(plain), line.body);
            at->second != line.body)
          at->second = at->first;
  }

  /// Returns `line` with its bytes restored. `line` is one of the original's, or else an edit of one of
  /// `removed`.
  [[nodiscard]] std::string restore(std::string_view line, std::span<text_line const> removed) const {
    if (lines_.empty() || count_replacements(line) == 0) return std::string(line);
    if (auto const same = lines_.find(line); same != lines_.end()) return std::string(same->second);

    // The line's origin is the one removed line that has as many U+FFFD, and starts or ends most like it.
    std::string_view origin;
    std::ptrdiff_t best = -1;
    for (auto const& old : removed.first(std::min(removed.size(), max_candidates))) {
      auto const plain = to_utf8(old.body);
      if (count_replacements(plain) != count_replacements(line)) continue;
      auto const alike =
          (std::ranges::mismatch(plain, line).in2 - line.begin()) +
          (std::mismatch(plain.rbegin(), plain.rend(), line.rbegin(), line.rend()).second - line.rbegin());
      if (alike >= best) origin = alike > best ? old.body : "";
      best = std::max(best, alike);
    }
    std::string out;
    while (!origin.empty())
      if (auto const next = take_character(origin); !next.valid || next.bytes == replacement_character) {
        auto const at = line.find(replacement_character);
        out.append(line.substr(0, at)).append(next.bytes);
        line.remove_prefix(at + replacement_character.size());
      }
    return out.append(line);
  }

private:
  static constexpr std::size_t max_candidates = 200;

  std::map<std::string, std::string_view, std::less<>> lines_; ///< The original lines, by their plain form.
};

/// Converts `text` to the form of the `original` bytes that it replaces. A line that stays, or only moves,
/// keeps its bytes. A new line takes the ending of the line that it replaces or follows, and gets back the
/// bytes that were shown as U+FFFD where it is clear which they are. `ending` is used where `original` has no
/// line ending.
inline std::string restore_form(std::string_view original, std::string_view text, std::string_view ending) {
  auto const old_lines = lines_of(original);
  auto const new_lines = lines_of(text);
  auto const comparable = [](std::vector<text_line> const& lines) {
    std::string joined;
    for (auto const& line : lines) joined.append(line.body).append("\n");
    return to_utf8(joined);
  };

  std::string out;
  std::size_t old_at = 0;
  std::size_t new_at = 0;
  auto const ending_of = [&](std::size_t old_line) {
    return old_line < old_lines.size() && !old_lines[old_line].ending.empty() ? old_lines[old_line].ending
                                                                              : ending;
  };
  auto const end_line = [&](std::size_t like) {
    auto const written = new_lines[new_at++].ending;
    out += written == "\n" ? ending_of(like) : written;
  };
  auto const keep_until = [&](std::size_t end) {
    for (; old_at < end; ++old_at) {
      out += old_lines[old_at].body;
      end_line(old_at);
    }
  };
  invalid_byte_restorer const restorer(old_lines);
  for (auto const& change : changed_lines(comparable(old_lines), comparable(new_lines))) {
    keep_until(change.old_start);
    auto const removed = std::span(old_lines).subspan(old_at, change.old_count);
    auto const added = std::span(new_lines).subspan(new_at, change.new_count);
    for (std::size_t at = 0; at < added.size(); ++at) {
      out += restorer.restore(added[at].body, removed);
      end_line(std::max<std::size_t>(old_at + std::min(at + 1, removed.size()), 1) - 1);
    }
    old_at += removed.size();
  }
  keep_until(old_lines.size());
  return out;
}

} // namespace remit::detail
