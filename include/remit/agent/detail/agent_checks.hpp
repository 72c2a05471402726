#pragma once

#include <remit/agent/detail/agent_worktree.hpp>
#include <remit/agent/detail/approvals.hpp>
#include <remit/agent/detail/output_store.hpp>
#include <remit/agent/detail/passed_checks.hpp>

namespace remit::detail {

inline bool all_passed(std::span<check_result const> results) {
  return std::ranges::all_of(results, &check_result::passed);
}

inline std::string describe(check_result const& result) {
  return cat("the check '", result.name, result.passed() ? "' passed" : "' failed",
             result.timed_out ? ": it timed out" : cat(" with exit code ", result.exit_code), '\n',
             result.output, '\n');
}

/// Describes several results for a model to read. The failures come first, and a pass is one line.
inline std::string describe(std::span<check_result const> results) {
  std::vector<std::string> failed;
  std::string failures;
  std::string passes;
  for (auto const& each : results) {
    if (each.passed()) {
      passes += cat("the check '", each.name, "' passed\n");
    } else {
      failed.push_back(cat('\'', each.name, '\''));
      failures += describe(each);
    }
  }
  return cat(failed.size() > 1 ? cat("the checks ", join(failed, ", "), " failed\n") : "", failures, passes);
}

/// Runs the operator's checks for one agent. They share one worktree, so that the agent's builds are
/// incremental.
class agent_checks {
public:
  agent_checks(agent_context const& agent, approvals& approver, std::span<check const> checks,
               worktree_opener const& open, passed_checks& passes, output_store& outputs)
      : agent_(agent), approvals_(approver), checks_(checks), worktree_(agent, open, worktree_use::checks),
        passes_(passes), outputs_(outputs) {}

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

  /// Returns those of the `wanted` checks that have not just passed on these files.
  [[nodiscard]] std::vector<std::string> pending(file_view const& files,
                                                 std::vector<std::string> wanted) const {
    if (wanted.empty()) return wanted;
    auto view = files.fork();
    checked_files const now(view);
    std::erase_if(wanted, [&](std::string const& name) { return earlier_pass(name, now, view).has_value(); });
    return wanted;
  }

  /// Runs the checks that have not just passed on these files, and first asks for those that are not
  /// `approved`.
  std::vector<check_result> run(file_view const& files, std::vector<std::string> const& wanted,
                                std::span<std::string const> approved = {}) {
    auto unapproved = wanted;
    std::erase_if(unapproved, [&](std::string const& name) { return contains(approved, name); });
    if (unapproved = pending(files, std::move(unapproved)); !unapproved.empty())
      approvals_.require_checks(agent_, unapproved);
    return map_to_vector(wanted, [&](std::string const& name) { return run_one(files, name, outputs_); });
  }

  /// Tells whether a check that has been approved passes. Its output is not kept.
  bool passes(file_view const& files, std::string const& name) {
    output_store unread;
    return run_one(files, name, unread).passed();
  }

  void close() { worktree_.close(); }

private:
  static constexpr std::size_t max_shown_bytes = 10 * kibibyte;

  [[nodiscard]] std::optional<check_result> earlier_pass(std::string const& name, checked_files const& now,
                                                         file_view const& view) const {
    return passes_.find(name, now, view.source(), agent_.who().run_id);
  }

  check_result run_one(file_view const& files, std::string const& name, output_store& outputs) {
    auto view = files.fork();
    checked_files const now(view);
    if (auto passed = earlier_pass(name, now, view)) {
      passed->output =
          with_notes(std::move(passed->output),
                     std::array{std::string("it passed on these same files, and was not run again")});
      return std::move(*passed);
    }
    if (!worktree_.is_open())
      only_files_ = now;
    else if (only_files_ && !only_files_->are_same(now, view.source()))
      only_files_.reset();

    auto const& what = *std::ranges::find(checks_, name, &check::name);
    auto ran = worktree_.run({"/bin/sh", "-c", what.script}, what.timeout, view);
    if (!ran.changed_paths.empty())
      ran.notes.push_back("its changes to source files were dropped: " + list_paths(ran.changed_paths));
    if (ran.refusal) ran.notes.emplace_back(ran.refusal->what());
    check_result result{name, ran.exit_code, ran.timed_out,
                        with_notes(outputs.shorten(name, ran.output, max_shown_bytes), ran.notes)};
    passes_.add({result, now, agent_.who().run_id, only_files_.has_value()});
    agent_.emit(events::check_finished{result, {}});
    return result;
  }

  agent_context const& agent_;
  approvals& approvals_;
  std::span<check const> checks_;
  agent_worktree worktree_;
  std::optional<checked_files> only_files_; ///< The files that the worktree has had, if it has had no others.
  passed_checks& passes_;
  output_store& outputs_;
};

} // namespace remit::detail
