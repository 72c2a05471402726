#pragma once

#include <remit/workspace/detail/git/history_reader.hpp>
#include <remit/workspace/detail/git/history_rule.hpp>

#include <map>

namespace remit::detail {

/// Holds what one commit has at one path.
struct path_version {
  commit_node commit{};
  std::string path{};
  std::vector<tree_entry> trail{}; ///< The entries from the commit's tree down to the path.

  [[nodiscard]] tree_entry const& entry() const { return trail.back(); }
};

/// A renamed file is compared with at most this many others, besides those that are the same.
inline constexpr std::size_t max_rename_candidates = 50;

/// Returns the share of the longer text that is in lines which both texts have, as a percentage.
inline std::size_t percent_shared(std::string_view first, std::string_view second) {
  std::map<std::string_view, std::size_t> counts;
  for (auto const line : split(first, '\n')) ++counts[line];
  std::size_t shared = 0;
  for (auto const line : split(second, '\n'))
    if (auto& left = counts[line]; left > 0) {
      --left;
      shared += line.size() + 1;
    }
  return 100 * shared / (std::max(first.size(), second.size()) + 1);
}

/// Follows paths back through the commits, as far as one agent may see them.
class history_walk {
public:
  history_walk(history_reader const& git, history_rule& rule) : git_(git), rule_(rule) {}

  /// Looks `path` up in a commit. The lookup ends at the first folder that is the same as in `child`.
  [[nodiscard]] path_version version_at(object_id const& id, std::string const& path,
                                        std::span<tree_entry const> child = {}) const {
    path_version found{git_.node(id), path};
    auto& trail = found.trail;
    trail.push_back(found.commit.tree);
    for (auto const name : split(path, '/')) {
      auto const depth = trail.size();
      bool const is_known = !child.empty() && child[depth - 1] == trail.back();
      trail.push_back(is_known ? child[depth] : git_.entry_in(trail.back(), std::string(name)));
    }
    return found;
  }

  /// Returns the version in each parent. A file that was renamed gets its old name, if the agent may see it.
  [[nodiscard]] std::vector<path_version> parents_of(path_version const& child) const {
    std::vector<path_version> parents;
    for (auto const& id : child.commit.parents) {
      parents.push_back(version_at(id, child.path, child.trail));
      if (parents.back().entry() == child.entry()) return {std::move(parents.back())};
    }
    for (auto& parent : parents) {
      if (parent.entry() || !child.entry().if_file()) continue;
      auto deleted = changes_between(parent.commit.tree, child.commit.tree);
      std::erase_if(deleted, [&](tree_change const& each) { return each.after || !rule_.shows(each.path); });
      if (auto const* const old = find_rename({child.path, {}, child.entry()}, deleted))
        parent = version_at(parent.commit.id, old->path);
    }
    return parents;
  }

  /// Returns every file that differs between two trees, hidden or not, by path.
  [[nodiscard]] std::vector<tree_change> changes_between(tree_entry const& before,
                                                         tree_entry const& after) const {
    std::map<std::string, tree_change> by_path;
    git_.any_change(
        {"", before, after}, [](std::string_view) { return true; },
        [&](tree_change const& change) {
          by_path[change.path] = change;
          return false;
        });
    std::vector<tree_change> changes;
    for (auto& [path, change] : by_path) changes.push_back(std::move(change));
    return changes;
  }

  /// Returns the other half of the rename that created or deleted `file`, or null. It is the deletion or
  /// creation among `changes` with the most lines in common, if that is half of them.
  [[nodiscard]] tree_change const* find_rename(tree_change const& file,
                                               std::span<tree_change const> changes) const {
    auto const own = file.after ? &tree_change::after : &tree_change::before;
    auto const other = file.after ? &tree_change::before : &tree_change::after;
    std::multimap<int, tree_change const*, std::greater<>> likeliest;
    for (auto const& each : changes)
      if (!(each.*own))
        likeliest.emplace(((each.*other).id == (file.*own).id ? 2 : 0) +
                              (name_of(each.path) == name_of(file.path) ? 1 : 0),
                          &each);
    if (likeliest.empty()) return nullptr;
    auto const bytes = git_.bytes(file.*own);
    if (bytes && bytes->empty()) return nullptr;
    if (likeliest.begin()->first >= 2) return likeliest.begin()->second;

    tree_change const* best = nullptr;
    std::size_t most = 49;
    std::size_t tried = 0;
    for (auto const& [rank, each] : likeliest) {
      if (!bytes || tried++ == max_rename_candidates) break;
      if (auto const shared = percent_shared(*bytes, git_.bytes(each->*other).value_or("")); shared > most) {
        most = shared;
        best = each;
      }
    }
    return best;
  }

  /// Calls `visit` on each commit that changed a visible file at the path of `start`, newest first, until it
  /// returns false. As in `git log`, a merge that took the path from one parent leads only to that parent.
  /// Returns whether the walk met the end of a shallow clone.
  bool log(path_version start, auto visit) const {
    bool const lists_all = start.path.empty() && !rule_.is_narrowed();
    bool is_cut = false;
    std::set<object_id> seen{start.commit.id};
    std::multimap<std::int64_t, path_version, std::greater<>> queue;
    for (queue.emplace(0, std::move(start)); !queue.empty();) {
      auto const next = std::move(queue.extract(queue.begin()).mapped());
      is_cut = is_cut || next.commit.is_boundary;
      std::vector<path_version> parents;
      if (lists_all)
        for (auto const& id : next.commit.parents) parents.push_back(version_at(id, ""));
      else
        parents = parents_of(next);
      if ((lists_all || changes_path(next, parents)) && !visit(next)) break;
      for (auto& parent : parents)
        if (seen.insert(parent.commit.id).second) {
          auto const time = parent.commit.time;
          queue.emplace(time, std::move(parent));
        }
    }
    return is_cut;
  }

  /// Returns whether `target` is one of `tips`, or an ancestor of one.
  [[nodiscard]] bool leads_to(std::vector<object_id> const& tips, object_id const& target) const {
    std::set<object_id> seen(tips.begin(), tips.end());
    std::vector<object_id> queue(seen.begin(), seen.end());
    for (std::size_t at = 0; at < queue.size() && !seen.contains(target); ++at)
      for (auto const& parent : git_.node(queue[at]).parents)
        if (seen.insert(parent).second) queue.push_back(parent);
    return seen.contains(target);
  }

private:
  /// Returns whether a visible file differs from every parent. If one is the same, only that one is kept.
  bool changes_path(path_version const& child, std::vector<path_version>& parents) const {
    auto const differs = [&](tree_entry const& before) {
      return git_.any_change(
          {child.path, before, child.entry()},
          [&](std::string_view folder) { return rule_.reaches_into(folder); },
          [&](tree_change const& change) { return rule_.shows(change.path); });
    };
    auto const same = std::ranges::find_if(parents, [&](path_version const& parent) {
      return parent.path == child.path && !differs(parent.entry());
    });
    if (same == parents.end()) return !parents.empty() || differs({});
    parents = {path_version(std::move(*same))};
    return false;
  }

  history_reader const& git_;
  history_rule& rule_;
};

} // namespace remit::detail
