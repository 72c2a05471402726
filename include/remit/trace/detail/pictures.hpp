#pragma once

#include <remit/agent/result.hpp>
#include <remit/trace/detail/markup.hpp>
#include <remit/trace/detail/wording.hpp>
#include <remit/workspace/paths.hpp>

/// Draws the graph and the timeline of a page. Each agent in them links to its transcript.
namespace remit::detail {

/// Returns the CSS class that colours an agent.
inline std::string_view tone_of(traced_agent const& agent) {
  if (agent.verdict == "reject") return "bad";
  if (agent.status == "queued") return "idle";
  using enum agent_status;
  switch (decode<agent_status>(agent.status)) {
  case completed: return "good";
  case failed: return "bad";
  case running:
  case incomplete:
  case step_limit:
  case budget:
  case timeout:
  case repeating:
  case cancelled:
  case skipped: break;
  }
  return agent.spells.empty() ? "idle" : "odd";
}

struct graph_layout {
  static constexpr std::size_t node_width = 160;
  static constexpr std::size_t node_height = 22;

  /// Gives each wave a column, and puts each child level with its dependencies. A single wave becomes a grid.
  graph_layout(run_trace const& trace, traced_dispatch const& dispatch) {
    constexpr std::size_t pitch = node_height + 6;
    for (std::size_t column = 0; auto const& wave : dispatch.waves) {
      std::multimap<std::size_t, std::size_t> by_level;
      for (auto const at : wave) {
        std::size_t sum = 0;
        for (auto const needed : trace.agents[at].depends_on)
          sum += corners.contains(needed) ? corners[needed].second : 0;
        by_level.emplace(sum / std::max<std::size_t>(trace.agents[at].depends_on.size(), 1), at);
      }
      std::size_t free = 2;
      for (std::size_t count = 0; auto const& [level, at] : by_level) {
        auto& [x, y] = corners[at] =
            dispatch.waves.size() == 1
                ? std::pair(2 + (count % 6 * (node_width + 8)), 2 + (count / 6 * pitch))
                : std::pair(2 + (column * (node_width + 56)), std::max(level, free));
        free = y + pitch;
        width = std::max(width, x + node_width + 2);
        height = std::max(height, free);
        ++count;
      }
      ++column;
    }
  }

  std::map<std::size_t, std::pair<std::size_t, std::size_t>> corners;
  std::size_t width = 0;
  std::size_t height = 0;
};

inline markup graph_of(run_trace const& trace, traced_dispatch const& dispatch) {
  constexpr auto width = graph_layout::node_width;
  constexpr auto height = graph_layout::node_height;
  graph_layout layout(trace, dispatch);
  auto& corners = layout.corners;
  std::map<std::size_t, std::size_t> critical; // Maps each child on the critical path to the one before.
  for (auto before = npos; auto const at : dispatch.critical_path) critical[at] = std::exchange(before, at);
  markup edges;
  markup nodes;
  for (auto const& [at, corner] : corners) {
    auto const& agent = trace.agents[at];
    auto const [x, y] = corner;
    for (auto const needed : agent.depends_on) {
      if (!corners.contains(needed)) continue;
      auto const from_x = corners[needed].first + width;
      auto const from_y = corners[needed].second + (height / 2);
      auto const middle = (from_x + x) / 2;
      edges("<path class='", critical.contains(at) && critical[at] == needed ? "critical" : "", "' d='M",
            from_x, " ", from_y, "C", middle, " ", from_y, " ", middle, " ", y + (height / 2), " ", x, " ",
            y + (height / 2), "'/>");
    }
    auto const name = name_of(agent.id);
    nodes("<a href='#agent", at, "' class='", tone_of(agent), critical.contains(at) ? " critical" : "",
          "'><title>", agent.id, ", ", agent.role, ": ", status_of(agent), "</title><rect rx='4' x='", x,
          "' y='", y, "' width='", width, "' height='", height, "'/><text x='", x + 7, "' y='", y + 15, "'>",
          shortened(name, 13), "</text><text class='role' x='", x + width - 7, "' y='", y + 15, "'>",
          shortened(agent.role, 9), "</text></a>");
  }
  return markup()("<div class='pane'><svg width='", layout.width, "' height='", layout.height, "'>", edges,
                  nodes, "</svg></div>");
}

inline markup timeline_of(run_trace const& trace) {
  auto const share = [&](double seconds) {
    return fixed(trace.seconds > 0 ? 100 * seconds / trace.seconds : 0, 2);
  };
  markup html;
  html("<div class='lane dim'><span></span><span class='axis'>");
  for (double const part : {0.0, 0.25, 0.5, 0.75, 1.0})
    html("<span>", duration_text(part * trace.seconds), "</span>");
  html("</span><span></span></div>");
  for (std::size_t at = 0; auto const& agent : trace.agents) {
    html("<a class='lane ", tone_of(agent), "' href='#agent", at++, "'><span>", agent.id,
         " <span class='dim'>", agent.role, "</span></span><span class='track'>");
    for (auto const& [start, end] : agent.spells)
      html("<i style='left:", share(start), "%;width:", share(end - start), "%'></i>");
    html("</span><span class='dim'>");
    if (agent.spells.empty())
      html(agent.status);
    else
      html(duration_text(agent.seconds()), ", ", std::size_t{agent.usage.total()}, " tokens");
    html("</span></a>");
  }
  return html;
}

} // namespace remit::detail
