#pragma once

#include <remit/core/config.hpp>
#include <remit/process/sandbox.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace remit {

/// Says which sandbox an agent's programs run in.
struct sandbox_choice {
  sandbox_kind kind = sandbox_kind::automatic;
  std::vector<std::string> passed_over{}; ///< Names each better sandbox, with the reason why it is not used.
  std::vector<std::string> bounds{};      ///< The bounds that hold on memory, processes and disk.
};

namespace detail {

/// One command may change at most this many files, with this many new bytes in all.
inline constexpr std::size_t max_command_files = 20'000;
inline constexpr std::size_t max_command_bytes = 256 * mebibyte;

/// An agent has one worktree for its checks and another for its commands, so that a command cannot fake a
/// check.
enum class worktree_use { checks, commands };

struct program {
  std::vector<std::string> arguments;
  std::chrono::milliseconds timeout;
  cancellation cancel;
  bool reads_back = false; ///< The caller wants the changes themselves, and not only their paths.
};

/// The output is whole, and has no secret in it.
struct program_result : command_result {
  std::vector<std::string> changed_paths{}; ///< The source files that the program changed.
  std::vector<file_change> changes{}; ///< Those changes, if they were asked for and there is no `refusal`.
  std::optional<error> refusal{};     ///< Says why none of the changes may be kept.
  std::vector<std::string> notes{};   ///< Each is a sentence for the model, such as what was withheld.
  std::optional<sandbox_choice> choice{}; ///< It is set for the worktree's first program.
};

/// A worktree is a real directory with one agent's files, where its programs run in a sandbox. Each program
/// starts on the view that it is given. The ignored files that it writes stay for the next one, and go when
/// the worktree is destroyed. It throws `error`, naming the fix, if no sandbox works.
using worktree = std::function<program_result(program const&, file_view const&)>;

/// Opens a worktree. `in_background` says that the root may publish while its programs run. Any thread may
/// call this.
using worktree_opener = std::function<worktree(worktree_use, bool in_background)>;

/// Returns the opener for one run. Its worktrees are in the checkout's `state_folder`, and share what they
/// find out about this machine.
REMIT_DECL worktree_opener make_worktree_opener(std::shared_ptr<repository> files,
                                                std::filesystem::path state, sandbox_settings settings);

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/worktree/impl/worktree.ipp>
#endif
