#pragma once

#include <remit/trace/trace.hpp>

#include <algorithm>

namespace remit::detail {

/// Fills in a dispatch's overlap and critical path.
inline void measure(traced_dispatch& dispatch, std::vector<traced_agent> const& agents) {
  struct chain {
    double seconds = 0;
    std::optional<std::size_t> before{};
  };
  std::map<std::size_t, chain> chains; // The longest that ends in each child.
  std::vector<std::pair<double, int>> changes;
  std::optional<std::size_t> last;
  for (auto const& wave : dispatch.waves)
    for (auto const at : wave) {
      chain longest;
      for (auto const needed : agents[at].depends_on)
        if (chains.contains(needed) && (!longest.before || chains[needed].seconds > longest.seconds))
          longest = {chains[needed].seconds, needed};
      for (auto const& [start, end] : agents[at].spells) {
        if (start > dispatch.time.end) break;
        longest.seconds += end - start;
        changes.insert(changes.end(), {{start, 1}, {end, -1}});
      }
      chains[at] = longest;
      if (!agents[at].spells.empty() && (!last || longest.seconds >= chains[*last].seconds)) last = at;
    }
  if (last) dispatch.critical_seconds = chains[*last].seconds;
  // A damaged log may have a cycle in it.
  for (; last && dispatch.critical_path.size() < chains.size(); last = chains[*last].before)
    dispatch.critical_path.push_back(*last);
  std::ranges::reverse(dispatch.critical_path);

  std::ranges::sort(changes);
  int at_work = 0;
  double worked = 0;
  double busy = 0;
  for (double since = 0; auto const& [time, change] : changes) {
    worked += at_work * (time - since);
    busy += at_work > 0 ? time - since : 0;
    since = time;
    at_work += change;
    dispatch.most_at_once = std::max(dispatch.most_at_once, static_cast<std::size_t>(std::max(at_work, 1)));
  }
  dispatch.overlap = busy > 0 ? worked / busy : 0;
}

} // namespace remit::detail
