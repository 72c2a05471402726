#pragma once

#include <remit/agent/detail/approvals.hpp>
#include <remit/transaction/checks.hpp>

namespace remit::detail {

inline bool all_passed(std::span<check_result const> results) {
  return std::ranges::all_of(results, &check_result::passed);
}

/// Describes the results for a model to read.
inline std::string describe(std::span<check_result const> results) {
  std::string text;
  for (auto const& each : results)
    text += cat("the check '", each.name, each.passed() ? "' passed" : "' failed",
                each.timed_out ? ": it timed out" : cat(" with exit code ", each.exit_code), '\n',
                each.output, '\n');
  return text;
}

/// Runs the operator's checks for one agent. They share one sandbox, so that the agent's builds are
/// incremental.
class agent_checks {
public:
  /// `make_sandbox` is called at the first check.
  agent_checks(agent_context const& agent, approvals& approver, std::span<check const> checks,
               std::function<check_runner()> make_sandbox)
      : agent_(agent), approvals_(approver), checks_(checks), make_sandbox_(std::move(make_sandbox)) {}

  [[nodiscard]] std::vector<std::string> names() const { return names_of(checks_); }

  /// Throws unless the agent could run each of these checks.
  void validate(std::span<std::string const> wanted) const {
    if (!wanted.empty() && !agent_.spec.executes)
      throw denied_error(denial_cause::authority, "you have no tool 'run_check'");
    for (auto const& name : wanted)
      if (auto const known = names(); !contains(known, name))
        throw error(cat("there is no check '", utf8_prefix(name, 80),
                        known.empty() ? "'; this run has none" : "'; the checks are ", join(known, ", ")));
  }

  void require_approval(std::span<std::string const> wanted) const {
    approvals_.require_checks(agent_, wanted);
  }

  /// Runs checks that have been approved.
  std::vector<check_result> run(file_view const& files, std::span<std::string const> wanted) {
    if (!sandbox_) sandbox_ = make_sandbox_();
    std::vector<check_result> results;
    for (auto const& name : wanted) {
      results.push_back(
          sandbox_(*std::ranges::find(checks_, name, &check::name), files.fork(), agent_.cancel));
      agent_.emit(events::check_finished{results.back(), {}});
    }
    return results;
  }

  /// Removes the sandbox, with all that was built in it.
  void close() { sandbox_ = nullptr; }

private:
  agent_context const& agent_;
  approvals& approvals_;
  std::span<check const> checks_;
  std::function<check_runner()> make_sandbox_;
  check_runner sandbox_;
};

} // namespace remit::detail
