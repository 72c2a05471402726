#pragma once

#include "agent_tree.hpp"

#include <remit/transaction/approver.hpp>

#include <thread>

namespace cli {

inline constexpr char const* waiting_to_publish =
    "waits to change your files until a command or a check that is reading them has ended";

/// Says on standard error what a run is doing: a line at a time and, on a terminal, with a live tree of the
/// agents below. It must outlast the run.
class progress {
public:
  progress();
  progress(progress const&) = delete;
  progress& operator=(progress const&) = delete;
  ~progress();

  void show(remit::event const& happened);

  /// Returns an approver that calls `ask`, and holds back all progress while `ask` has the terminal.
  [[nodiscard]] remit::approver pausing_for(remit::approver ask);

private:
  void draw(bool with_tree);

  bool is_live_;
  std::mutex mutex_;
  agent_tree tree_;
  std::string pending_;       ///< The lines that are still to be written.
  std::size_t drawn_ = 0;     ///< Lines of the tree that are on the screen.
  std::size_t questions_ = 0; ///< The number of approval prompts that are open.
  std::jthread ticker_;
};

} // namespace cli
