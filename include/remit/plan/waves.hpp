#pragma once

#include <remit/core/config.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace remit::detail {

struct plan_node {
  std::string id{};
  std::vector<std::string> depends_on{};
};

/// Holds a valid plan. Nodes are named by their position in it.
struct wave_plan {
  /// Each node is in the earliest wave that follows all of its dependencies, and waves keep the plan's order.
  std::vector<std::vector<std::size_t>> waves;
  /// Each node's dependencies are listed without repeats.
  std::vector<std::vector<std::size_t>> dependencies;
};

/// Sorts a dependency graph into waves, in time nearly linear in its size. Throws `error` for an id that is
/// unsafe or used twice, an unknown dependency, or a cycle, whose members it names.
REMIT_DECL wave_plan build_waves(std::span<plan_node const> nodes);

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/plan/impl/waves.ipp>
#endif
