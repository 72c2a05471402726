#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/plan/waves.hpp>

// Boost 1.74's graph headers include one of its own deprecated headers, which would print a note.
#ifndef BOOST_ALLOW_DEPRECATED_HEADERS
#define BOOST_ALLOW_DEPRECATED_HEADERS
#endif
#include <boost/graph/vector_as_graph.hpp>
// The search needs the declarations of the header above.
#include <boost/graph/depth_first_search.hpp>

#include <map>

namespace remit::detail {

/// The graph lists each node's dependencies, which Boost.Graph takes as its edges.
using dependency_graph = std::vector<std::vector<std::size_t>>;

/// Computes each node's level. A depth-first search finishes a node after all of its dependencies, so their
/// levels are known by then.
struct level_visitor : boost::default_dfs_visitor {
  std::span<plan_node const> nodes;
  std::vector<std::size_t>* levels;
  std::vector<std::size_t> stack;

  void discover_vertex(std::size_t node, dependency_graph const& /*graph*/) { stack.push_back(node); }

  void finish_vertex(std::size_t node, dependency_graph const& graph) {
    stack.pop_back();
    for (auto const dependency : graph[node])
      (*levels)[node] = std::max((*levels)[node], (*levels)[dependency] + 1);
  }

  void back_edge(std::pair<std::size_t, std::size_t> edge, dependency_graph const& /*graph*/) const {
    auto const first = edge.second;
    std::string cycle;
    for (auto member = std::ranges::find(stack, first); member != stack.end(); ++member)
      cycle += nodes[*member].id + " -> ";
    throw error(cat("the dependencies form a cycle: ", cycle, nodes[first].id, "; remove one of them"));
  }
};

inline std::map<std::string_view, std::size_t> index_by_id(std::span<plan_node const> nodes) {
  std::map<std::string_view, std::size_t> positions;
  for (auto const& node : nodes) {
    if (!is_safe_id(node.id))
      throw error(
          cat("the id '", utf8_prefix(node.id, 80), "' is not safe; use 1 to 64 letters, digits, _ and -"));
    if (!positions.emplace(node.id, positions.size()).second)
      throw error(cat("the id '", node.id, "' is used twice; give each agent its own"));
  }
  return positions;
}

REMIT_DECL wave_plan build_waves(std::span<plan_node const> nodes) {
  auto const positions = index_by_id(nodes);
  wave_plan plan{{}, std::vector<std::vector<std::size_t>>(nodes.size())};
  std::vector<std::size_t> last_dependant(nodes.size(), npos);
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    for (auto const& id : nodes[at].depends_on) {
      auto const found = positions.find(id);
      if (found == positions.end())
        throw error(
            cat("'", nodes[at].id, "' depends on '", utf8_prefix(id, 80), "', which is not in this plan"));
      if (std::exchange(last_dependant[found->second], at) == at) continue;
      plan.dependencies[at].push_back(found->second);
    }
  }

  std::vector<std::size_t> levels(nodes.size());
  std::vector<boost::default_color_type> colours(nodes.size());
  if (!nodes.empty())
    boost::depth_first_search(plan.dependencies, level_visitor{{}, nodes, &levels, {}}, colours.data());
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    plan.waves.resize(std::max(plan.waves.size(), levels[at] + 1));
    plan.waves[levels[at]].push_back(at);
  }
  return plan;
}

} // namespace remit::detail
