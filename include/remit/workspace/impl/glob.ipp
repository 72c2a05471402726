#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/core/words.hpp>
#include <remit/workspace/glob.hpp>

#include <fnmatch.h>

namespace remit::detail {

inline constexpr std::size_t max_glob_bytes = 4096;
inline constexpr std::size_t max_glob_alternatives = 256;

/// Returns whether `text` has one of `marks` that no backslash escapes.
inline bool has_unescaped(std::string_view text, std::string_view marks) {
  for (std::size_t at = 0; at < text.size(); at += text[at] == '\\' ? 2U : 1U)
    if (contains(marks, text[at])) return true;
  return false;
}

inline std::string escape_brackets(std::string_view name) {
  return replace_all(replace_all(name, "\\[", "["), "[", "\\[");
}

/// Returns whether a name's first brackets hold a word that stands apart, as in `[id]`, `[...slug]` or
/// `post-[id].tsx`. Those of `[Mm]akefile`, `*.[ch]` and `[a-z].txt` do not.
inline bool has_route_parameter(std::string_view name) {
  auto const before = take_until(name, '[');
  auto const word = take_until(name, ']');
  return (before.empty() || contains(std::string_view("{-_"), before.back())) && word.size() > 1 &&
         (is_lower(to_lower(word[0])) || starts_with_any(word, {"...", "["})) && word[1] != '-' &&
         (name.empty() || contains(std::string_view(".-],}"), name.front()));
}

REMIT_DECL std::vector<std::string> escape_paths(std::span<std::string const> globs,
                                                 std::function<bool(std::string_view)> const& exists) {
  std::vector<std::string> escaped;
  for (std::string_view glob : globs) {
    bool const is_negated = consume_prefix(glob, "!");
    auto& made = escaped.emplace_back(is_negated ? "!" : "");
    for (auto rest = glob; !rest.empty();) {
      auto const start = glob.size() - rest.size();
      auto const name = take_until(rest, '/');
      bool const is_path = has_unescaped(name, "[") && ((!is_negated && has_route_parameter(name)) ||
                                                        exists(glob.substr(0, start + name.size())));
      made.append(is_path ? escape_brackets(name) : std::string(name))
          .append(glob.substr(start + name.size(), 1));
    }
  }
  return escaped;
}

REMIT_DECL bool pattern_list::matches(segment const& wanted, std::string_view name) const {
  auto const fits = [&](std::string const& glob) {
    return ::fnmatch(glob.c_str(), std::string(name).c_str(), fold_case_ ? FNM_CASEFOLD : 0) == 0;
  };
  return fits(wanted.glob) || (!wanted.literal_glob.empty() && fits(wanted.literal_glob));
}

/// Matches a whole path. Only the latest `**` is ever retried, which is enough, and keeps the time
/// polynomial.
REMIT_DECL bool pattern_list::matches(std::span<segment const> wanted, std::string_view path) const {
  if (wanted.size() == 2 && wanted[0].glob == "**")
    return matches(wanted[1], path.substr(path.rfind('/') + 1));
  std::size_t at = 0;
  auto retry_at = npos;
  std::string_view retry_path;
  while (!path.empty()) {
    if (at < wanted.size() && wanted[at].glob == "**") {
      retry_at = ++at;
      retry_path = path;
    } else if (at < wanted.size() && matches(wanted[at], take_until(path, '/'))) {
      ++at;
    } else if (retry_at != npos) {
      take_until(retry_path, '/');
      at = retry_at;
      path = retry_path;
    } else {
      return false;
    }
  }
  return std::ranges::all_of(wanted.subspan(at), [](segment const& each) { return each.glob == "**"; });
}

REMIT_DECL void pattern_list::add(std::string_view text, brackets syntax) {
  pattern added;
  added.negated = consume_prefix(text, "!");
  added.folders_only = consume_suffix(text, "/");
  if (text.empty()) return;
  if (text.find('/') == npos) added.segments.push_back({"**"});
  for (auto const name : split(text, '/'))
    added.segments.push_back(
        {std::string(name.size() > 2 && name.find_first_not_of('*') == npos ? "**" : name),
         syntax == brackets::also_literal && has_unescaped(name, "[") ? escape_brackets(name) : ""});
  // A final `**` means everything inside, and not the folder itself.
  if (!added.segments.empty() && added.segments.back().glob == "**") added.segments.push_back({"*"});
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
    if ((is_folder || !each->folders_only) && matches(each->segments, path)) return !each->negated;
  return std::nullopt;
}

REMIT_DECL bool pattern_list::reaches_into(std::string_view folder) const {
  return std::ranges::any_of(patterns_, [&](pattern const& each) {
    if (each.negated) return false;
    auto rest = folder;
    for (auto const& wanted : each.segments) {
      if (rest.empty() || wanted.glob == "**") return true;
      if (!matches(wanted, take_until(rest, '/'))) return false;
    }
    return false;
  });
}

/// Expands `a.{h,c}` to `a.h` and `a.c`. Braces with no comma, and escaped ones, are ordinary characters.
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

/// Adds the patterns for a glob that has no braces. `is_at_top` says where a plain name is looked for.
inline void add_glob(pattern_list& patterns, std::string_view text, bool is_at_top) {
  constexpr auto syntax = pattern_list::brackets::also_literal;
  std::string const sign = consume_prefix(text, "!") ? "!" : "";
  auto segments = split(text, '/');
  auto const last = segments.empty() ? "" : segments.back();
  bool const plain = !has_unescaped(last, "*?[");
  // Where git's readings of a glob differ, this takes the one that allows less.
  bool const anchored = text.find('/') != npos || (plain && sign.empty() && is_at_top);
  std::erase(segments, ".");
  auto const stem = cat(sign, anchored ? "/" : "**/", join(segments, "/"));
  if (!text.ends_with('/')) patterns.add(stem, syntax);
  if (text.ends_with('/') || plain || !sign.empty())
    patterns.add(stem + "/**", syntax);
  else if (!has_unescaped(last, "*?")) // Read literally, the last name is a plain one.
    patterns.add(cat(stem.substr(0, stem.size() - last.size()), escape_brackets(last), "/**"), syntax);
}

REMIT_DECL glob_set::glob_set(std::span<std::string const> globs, plain_names names) {
  if (!globs.empty() && globs.front().starts_with('!')) patterns_.add("*");
  for (auto const& glob : globs) {
    if (glob.size() > max_glob_bytes) throw error(cat("a glob is longer than ", max_glob_bytes, " bytes"));
    for (auto const& choice : expand_braces(glob)) {
      std::string_view text = choice;
      consume_prefix(text, "!");
      if (text.empty() || detail::contains(split(text, '/'), ".."))
        throw error(
            cat("the glob '", glob, "' is empty or has '..'; start it from the top of the repository"));
      add_glob(patterns_, choice, names == plain_names::at_top);
    }
  }
}

} // namespace remit::detail
