#pragma once

#include <remit/core/error.hpp>
#include <remit/core/strings.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/glob.hpp>

#include <fnmatch.h>

namespace remit {
namespace detail {

inline constexpr std::size_t max_glob_bytes = 4096;
inline constexpr std::size_t max_glob_alternatives = 256;

inline bool has_wildcard(std::string_view text) { return text.find_first_of("*?[") != npos; }

inline bool segment_matches(std::string const& pattern, std::string_view name, bool fold_case) {
  return ::fnmatch(pattern.c_str(), std::string(name).c_str(), fold_case ? FNM_CASEFOLD : 0) == 0;
}

/// Only the latest `**` is ever retried, which is enough, and keeps the time polynomial.
inline bool segments_match(std::span<std::string const> pattern, std::string_view path, bool fold_case) {
  if (pattern.size() == 2 && pattern[0] == "**")
    return segment_matches(pattern[1], path.substr(path.rfind('/') + 1), fold_case);
  std::size_t at = 0;
  auto retry_at = npos;
  std::string_view retry_path;
  while (!path.empty()) {
    if (at < pattern.size() && pattern[at] == "**") {
      retry_at = ++at;
      retry_path = path;
    } else if (at < pattern.size() && segment_matches(pattern[at], take_until(path, '/'), fold_case)) {
      ++at;
    } else if (retry_at != npos) {
      take_until(retry_path, '/');
      at = retry_at;
      path = retry_path;
    } else {
      return false;
    }
  }
  return std::ranges::all_of(pattern.subspan(at), [](auto const& segment) { return segment == "**"; });
}

REMIT_DECL void pattern_list::add(std::string_view text) {
  pattern added;
  added.negated = consume_prefix(text, "!");
  added.folders_only = consume_suffix(text, "/");
  if (text.empty()) return;
  if (text.find('/') == npos) added.segments.emplace_back("**");
  for (auto const segment : split(text, '/'))
    added.segments.emplace_back(segment.size() > 2 && segment.find_first_not_of('*') == npos ? "**"
                                                                                             : segment);
  // A final `**` means everything inside, and not the folder itself.
  if (!added.segments.empty() && added.segments.back() == "**") added.segments.emplace_back("*");
  patterns_.push_back(std::move(added));
}

REMIT_DECL void pattern_list::add_lines(std::string_view text) {
  consume_prefix(text, byte_order_mark);
  while (!text.empty()) {
    auto line = take_until(text, '\n');
    consume_suffix(line, "\r");
    while (line.ends_with(' ') && !line.ends_with("\\ ")) line.remove_suffix(1);
    if (!line.starts_with('#')) add(line);
  }
}

REMIT_DECL std::optional<bool> pattern_list::verdict(std::string_view path, bool is_folder) const {
  for (auto each = patterns_.rbegin(); each != patterns_.rend(); ++each)
    if ((is_folder || !each->folders_only) && segments_match(each->segments, path, fold_case_))
      return !each->negated;
  return std::nullopt;
}

REMIT_DECL bool pattern_list::reaches_into(std::string_view folder) const {
  return std::ranges::any_of(patterns_, [&](pattern const& each) {
    if (each.negated) return false;
    auto rest = folder;
    for (auto const& segment : each.segments) {
      if (rest.empty() || segment == "**") return true;
      if (!segment_matches(segment, take_until(rest, '/'), fold_case_)) return false;
    }
    return false;
  });
}

/// `a.{h,c}` as `a.h` and `a.c`. Braces with no comma, and escaped ones, are ordinary characters.
inline std::vector<std::string> expand_braces(std::string const& glob) {
  std::vector<std::string> done;
  std::vector<std::string> pending{glob};
  while (!pending.empty()) {
    if (done.size() + pending.size() > max_glob_alternatives)
      throw error(cat("the glob ", glob, " has more than ", max_glob_alternatives, " alternatives"));
    auto const text = std::move(pending.back());
    pending.pop_back();
    auto open = npos;
    auto close = npos;
    for (std::size_t at = 0; at < text.size() && close == npos; at += text[at] == '\\' ? 2U : 1U) {
      if (text[at] == '{') open = at;
      if (text[at] == '}' && open != npos && text.find(',', open) < at) close = at;
    }
    if (close == npos) {
      done.push_back(text);
      continue;
    }
    auto const choices = text.substr(open + 1, close - open - 1) + ',';
    for (std::string_view rest = choices; !rest.empty();)
      pending.push_back(cat(text.substr(0, open), take_until(rest, ','), text.substr(close + 1)));
  }
  return done;
}

} // namespace detail

REMIT_DECL glob_set::glob_set(std::span<std::string const> globs, plain_names names) {
  using namespace detail;
  if (!globs.empty() && globs.front().starts_with('!')) patterns_.add("*");
  for (auto const& glob : globs) {
    if (glob.size() > max_glob_bytes) throw error(cat("a glob is longer than ", max_glob_bytes, " bytes"));
    for (auto const& choice : expand_braces(glob)) {
      std::string_view text = choice;
      std::string const sign = consume_prefix(text, "!") ? "!" : "";
      auto segments = split(text, '/');
      if (text.empty() || detail::contains(segments, ".."))
        throw error(
            cat("the glob '", glob, "' is empty or has '..'; start it from the top of the repository"));
      bool const plain = segments.empty() || !has_wildcard(segments.back());
      // Where git's readings of a glob differ, this takes the one that allows less.
      bool const anchored = text.find('/') != npos || (plain && sign.empty() && names == plain_names::at_top);
      std::erase(segments, ".");
      auto const stem = cat(sign, anchored ? "/" : "**/", join(segments, "/"));
      if (!text.ends_with('/')) patterns_.add(stem);
      if (text.ends_with('/') || plain || !sign.empty()) patterns_.add(stem + "/**");
    }
  }
}

} // namespace remit
