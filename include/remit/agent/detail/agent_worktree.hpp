#pragma once

#include <remit/agent/detail/agent_context.hpp>
#include <remit/worktree/worktree.hpp>

namespace remit::detail {

/// Holds one of an agent's two worktrees, which is opened for its first program.
class agent_worktree {
public:
  agent_worktree(agent_context const& agent, worktree_opener const& open, worktree_use use)
      : agent_(agent), open_(open), use_(use) {}

  program_result run(std::vector<std::string> arguments, std::chrono::milliseconds timeout,
                     file_view const& files, bool reads_back = false) {
    if (!worktree_) worktree_ = open_(use_, agent_.in_background);
    auto result = worktree_({std::move(arguments), timeout, agent_.cancel, reads_back}, files);
    if (result.choice) agent_.emit(events::sandbox_chosen{*result.choice, {}, use_ == worktree_use::checks});
    return result;
  }

  [[nodiscard]] bool is_open() const { return worktree_ != nullptr; }

  /// Removes the worktree, with all that was built in it.
  void close() { worktree_ = nullptr; }

private:
  agent_context const& agent_;
  worktree_opener const& open_;
  worktree_use use_;
  worktree worktree_;
};

/// Returns `output` with each of the `notes` on a line of its own after it.
inline std::string with_notes(std::string output, std::span<std::string const> notes) {
  for (auto const& note : notes)
    output += cat(output.empty() || output.ends_with('\n') ? "[" : "\n[", note, "]\n");
  return output;
}

} // namespace remit::detail
