#pragma once

#include <remit/agent/events.hpp>

#include <map>
#include <set>

namespace cli {

/// Tracks which agents are at work, and on what, from a run's events.
class agent_tree {
public:
  void add(remit::agent_identity const& who, remit::typed_event const& happened);

  /// Returns at most `height` lines, safe for a terminal, with each child below its parent.
  [[nodiscard]] std::vector<std::string> lines(std::size_t height, bool colour) const;

private:
  struct updater;

  struct row {
    std::string role{};
    std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
    std::uint64_t tokens = 0;
    std::vector<std::string> calls{}; ///< The calls with no result yet, the current one last.
  };

  std::map<std::vector<std::string>, row> at_work_; ///< The key is the parts of the agent's id.
  std::set<std::string> queued_;
  std::size_t ended_ = 0;
};

} // namespace cli
