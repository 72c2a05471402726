#pragma once

#include <remit/trace/impl/markup.ipp>
#include <remit/trace/impl/wording.ipp>
#include <remit/workspace/paths.hpp>

/// The graph and the timeline of a page. Each agent in them links to its transcript.
namespace remit::detail {

inline std::string_view tone_of(traced_agent const& agent) {
  if (agent.status == "failed" || agent.verdict == "reject") return "bad";
  if (agent.status == "completed") return "good";
  return agent.spells.empty() ? "idle" : "odd";
}

/// A column for each wave, or several for a long one.
inline markup graph_of(run_trace const& trace, traced_dispatch const& dispatch) {
  constexpr std::size_t width = 160;
  constexpr std::size_t height = 22;
  constexpr std::size_t most_rows = 40;
  std::map<std::size_t, std::pair<std::size_t, std::size_t>> corners;
  std::size_t left = 2;
  std::size_t bottom = 0;
  for (auto const& wave : dispatch.waves) {
    auto const columns = std::max<std::size_t>((wave.size() + most_rows - 1) / most_rows, 1);
    auto const rows = (wave.size() + columns - 1) / columns;
    for (std::size_t at = 0; at < wave.size(); ++at)
      corners[wave[at]] = {left + (at / rows * (width + 8)), 2 + (at % rows * (height + 6))};
    left += (columns * (width + 8)) + 48;
    bottom = std::max(bottom, rows * (height + 6));
  }

  std::map<std::size_t, std::size_t> critical; // From each child on the path to the one before it.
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
  return markup()("<div class='graph'><svg width='", left - 48, "' height='", bottom, "'>", edges, nodes,
                  "</svg></div>");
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
