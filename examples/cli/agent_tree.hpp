#pragma once

#include <remit/core/event.hpp>

#include <map>
#include <set>

namespace cli {

/// Who is at work on what, as a run's events tell it.
class agent_tree {
public:
  void add(remit::event const& happened);

  /// At most `height` lines, safe for a terminal, with each child below its parent.
  [[nodiscard]] std::vector<std::string> lines(std::size_t height, bool colour) const;

private:
  struct row {
    std::string role{};
    std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
    std::uint64_t tokens = 0;
    std::vector<std::string> calls{}; ///< That have no result yet, the current one last.
  };

  std::map<std::vector<std::string>, row> at_work_; ///< By the names in the id; the root has none.
  std::set<std::string> queued_;
  std::size_t ended_ = 0;
};

} // namespace cli
