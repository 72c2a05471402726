#pragma once

#include <remit/agent/executor.hpp>
#include <remit/core/capacity.hpp>
#include <remit/core/event.hpp>
#include <remit/model/image.hpp>
#include <remit/plan/schedule.hpp>
#include <remit/policy/limits.hpp>
#include <remit/transaction/approver.hpp>
#include <remit/transaction/checks.hpp>
#include <remit/transaction/hook.hpp>
#include <remit/transaction/stages.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace remit {

/// Says what one run may spend, over its whole tree of agents. `root_steps` and `agents` only ever lower the
/// root's limits.
struct run_budget {
  std::size_t root_steps = limit_values::none;
  std::size_t concurrent = 8;              ///< Children at work at one time.
  std::size_t agents = limit_values::none; ///< Children, over all dispatches.
  std::size_t requests = 1000;             ///< Model turns.
  std::uint64_t tokens = 5'000'000;        ///< No turn starts once this many, by `weighted_total`, are spent.
  /// Sets a limit like `tokens`, in money. Each model must then have `prices` in its traits.
  std::optional<double> cost{};
  std::optional<std::chrono::milliseconds> time{};
};

/// Says how much of a child's report its readers are sent. `read_artifact` has the rest.
struct report_limits {
  std::size_t to_parent = std::size_t{32} << 10U;
  std::size_t to_dependant = std::size_t{8} << 10U;
};

/// Holds what makes one run differ from the next, for tests to fix. Each is left alone if it is empty.
struct run_determinism {
  /// Calls `start` once with each index below `count`, the children of one wave, and waits for them.
  std::function<void(std::size_t count, std::function<void(std::size_t)> const& start)> scheduler{};
  event_clock clock{};
  std::string run_id{};
};

/// Says how a run treats the tools that need `cap::shell`.
enum class shell_access {
  by_policy, ///< Each of the root's commands needs approval, and so does the first command of each child's
             ///< role.
  ask_once,  ///< The run's first command needs approval, and the answer stands for every agent.
  off,       ///< No agent is offered such a tool. The same holds in a run on a `revision`.
};

struct run_options {
  std::filesystem::path repository = "."; ///< Any folder in the repository.
  std::string instruction{};              ///< The root's task; for `resume`, a follow-up if there is one.

  std::optional<std::string> revision{}; ///< Work on this, from git's objects alone, and never publish.
  std::string base = "HEAD";             ///< What `diff` compares with.
  std::vector<std::string> allow{};      ///< Globs of the files that may be read and written; by default all.
  std::vector<std::string> expose{};     ///< Globs of ignored or secret files that agents may see after all.
  /// Paths that agents never see. A relative path starts at the top.
  std::vector<std::filesystem::path> hide{};
  std::vector<std::string> secrets{}; ///< Texts to keep from agents, as the environment's secrets are.

  std::vector<std::filesystem::path> protect{}; ///< Paths that agents may read and never change.

  remit::approver approver{}; ///< Whom `approval::ask` consults. With none, there is nobody to ask.
  std::vector<hook> hooks{};
  std::vector<edit_guard> guards{};
  std::vector<event_listener> listeners{};
  std::vector<check> checks{}; ///< Commands for agents with `cap::execute`, which the root must then hold.
  sandbox_settings sandbox{};
  std::string branch_prefix{}; ///< If set, each draft that is left also becomes a branch under this name.
  /// Names the home of the journal and scratch space; by default, the XDG state directory.
  std::filesystem::path state_home{};

  limit_values limits{}; ///< These only ever lower the policies' own.
  run_budget budget{};
  report_limits reports{};
  remit::schedule schedule = remit::schedule::waves;
  child_executor workers{}; ///< Runs each child that has no children. By default, `local_executor` does.
  /// Bounds the children at work, in place of `budget.concurrent`. Resize it at any time, and share it
  /// between runs if you like.
  std::shared_ptr<quota> slots{};
  std::size_t idle_bytes = std::size_t{16}
                           << 20U; ///< Past this, finished children's conversations go to disk.
  bool agents_md = true; ///< Give the repository's instructions and skills to each agent that reads.
  json metadata{};       ///< Anything of your own, to be kept with the run's history.
  std::stop_token stop{};
  std::shared_ptr<remit::capacity> capacity{}; ///< Bounds to share with other runs; by default, its own.
  run_determinism determinism{};
  shell_access shell = shell_access::by_policy;
  std::vector<image> images{}; ///< Pictures that go with the `instruction`. `to_image` makes one.
};

} // namespace remit
