#pragma once

#include <remit/workspace/detail/git/history_walk.hpp>
#include <remit/workspace/diff.hpp>

namespace remit::detail {

/// Pairs a line's number in the file that is being blamed with its number in an earlier version. Both are
/// counted from 0.
struct traced_line {
  std::size_t now;
  std::size_t then;
};

/// Removes the lines that `before` has too from `lines`, and returns them with their numbers there.
inline std::vector<traced_line> take_unchanged(std::vector<traced_line>& lines, std::string_view before,
                                               std::string_view after) {
  auto const changes = changed_lines(before, after);
  std::vector<traced_line> unchanged;
  std::erase_if(lines, [&](traced_line const& line) {
    auto const next = std::ranges::upper_bound(changes, line.then, {}, &line_change::new_start);
    auto const last = next == changes.begin() ? line_change{} : *std::prev(next);
    auto const end = last.new_start + last.new_count;
    if (line.then < end) return false;
    unchanged.push_back({line.now, last.old_start + last.old_count + (line.then - end)});
    return true;
  });
  return unchanged;
}

/// Names the commit that last changed a line.
struct line_origin {
  object_id commit{};
  bool or_earlier = false; ///< The version before this one cannot be read here.

  bool operator==(line_origin const&) const = default;
};

/// Finds the origin of each of `lines` of `start`, by its number now. libgit2's own blame cannot be
/// cancelled, and knows neither the path rule nor, before 1.7, shallow clones.
inline std::map<std::size_t, line_origin> blame_lines(history_reader const& git, history_walk const& walk,
                                                      path_version start,
                                                      std::vector<traced_line> const& lines) {
  struct suspect {
    path_version version;
    std::vector<traced_line> lines;
  };
  std::map<std::tuple<std::int64_t, object_id, std::string>, suspect, std::greater<>> queue;
  auto const pass_to = [&](path_version version, std::vector<traced_line> const& passed) {
    if (passed.empty()) return;
    auto& waiting = queue[{version.commit.time, version.commit.id, version.path}];
    waiting.version = std::move(version);
    waiting.lines.insert(waiting.lines.end(), passed.begin(), passed.end());
  };

  std::map<std::size_t, line_origin> origins;
  for (pass_to(std::move(start), lines); !queue.empty();) {
    auto next = std::move(queue.extract(queue.begin()).mapped());
    line_origin origin{next.version.commit.id, next.version.commit.is_boundary};
    for (auto& parent : walk.parents_of(next.version)) {
      if (!parent.entry().if_file() || next.lines.empty()) continue;
      if (parent.entry().id == next.version.entry().id) {
        pass_to(std::move(parent), std::exchange(next.lines, {}));
        break;
      }
      auto const before = git.bytes(parent.entry());
      auto const after = git.bytes(next.version.entry());
      if (before && after)
        pass_to(std::move(parent), take_unchanged(next.lines, *before, *after));
      else
        origin.or_earlier = true;
    }
    for (auto const& line : next.lines) origins[line.now] = origin;
  }
  return origins;
}

} // namespace remit::detail
