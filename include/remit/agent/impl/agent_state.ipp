#pragma once

#include <remit/agent/impl/run_state.ipp>
#include <remit/workspace/diff.hpp>

#include <map>

namespace remit::detail {

/// A child's whole report as text.
inline std::string report_text(agent_result const& result) {
  return result.data.is_null() ? result.summary : cat(result.summary, "\n\ndata: ", dump_json(result.data));
}

/// What a child changed, and the drafts that it started from.
struct draft_record {
  std::string id;
  std::vector<file_change> changes;
  std::vector<std::shared_ptr<draft_record const>> under{};
};

using draft_ptr = std::shared_ptr<draft_record const>;

/// The results as a model reads them. Throws that text unless all passed.
inline std::string require_passed(std::span<check_result const> results) {
  std::string text;
  for (auto const& each : results) {
    text += cat("the check '", each.name, each.passed() ? "' passed" : "' failed");
    text += cat(each.timed_out ? ": it timed out" : cat(" with exit code ", each.exit_code), '\n',
                each.output, '\n');
  }
  if (!std::ranges::all_of(results, &check_result::passed)) throw error(text);
  return text;
}

/// One agent at work. Only its own thread touches it.
struct agent_state {
  run_state& run;
  agent_spec const& spec;
  limit_values limits;
  std::size_t max_steps;
  file_view files;
  agent_result result;
  std::map<std::string, std::shared_ptr<agent_result const>>
      artifacts{};                             ///< The reports that it may read, by id.
  quota::loan slot{};                          ///< A child's place under the bound on concurrency.
  std::map<std::string, draft_ptr> children{}; ///< Their drafts, by id; null for one that has none.
  std::set<draft_ptr> merged{};
  std::unique_ptr<check_room> room{};
  bool has_unchecked_changes = false;

  [[nodiscard]] agent_identity const& who() const { return result.agent; }
  [[nodiscard]] bool is_root() const { return who().parent_run_id.empty(); }

  void emit(std::string type, json data) const { run.events.emit(who(), std::move(type), std::move(data)); }

  /// A fresh draft for one call to work on.
  [[nodiscard]] invocation begin_call() const {
    return {files.draft(), {who(), run.cancel}, run.resources, limits.transaction_steps};
  }

  /// Runs `action`, and records a denial that comes out of it.
  template <class Action>
  auto noting_denial(std::string_view tool, Action const& action) const {
    try {
      return action();
    } catch (denied_error const& denied) {
      run.record(denial{who(), std::string(tool), denied.cause(), denied.what()});
      throw;
    }
  }

  /// The root asks for each call. A child relies on its standing grant.
  void approve_call(std::string_view capability, std::string const& tool, json const& args) const {
    if (is_root())
      run.gate.obtain({approval_subject::call, who(), std::string(capability), tool, args});
    else if (!run.allows({&spec, capability}))
      throw denied_error(denial_cause::approval,
                         cat("'", capability, "' needs approval, which you were not granted"));
  }

  void approve_checks(std::vector<std::string> const& names) const {
    approve_call(cap::execute::name, "run_check", {{"names", names}});
  }

  /// Approval comes first.
  std::vector<check_result> run_checks(file_view const& draft, std::span<std::string const> names) {
    if (!room) room = std::make_unique<check_room>(run.files, run.place.state, run.options.sandbox);
    std::vector<check_result> results;
    for (auto const& name : names) {
      results.push_back(room->run(*std::ranges::find(run.options.checks, name, &check::name), draft.draft()));
      emit("check_finished", encode(results.back()));
    }
    return results;
  }

  [[nodiscard]] transaction<stage::proposed> propose(std::string tool, json args, invocation call) {
    if (!call.checks.empty() && !spec.executes)
      throw denied_error(denial_cause::authority, "you have no tool 'run_check'");
    auto const known = run.check_names();
    for (auto const& name : call.checks)
      if (!contains(known, name))
        throw error(cat("there is no check '", utf8_prefix(name, 80),
                        known.empty() ? "'; this run has none" : "'; the checks are ", join(known, ", ")));
    auto verify = [this, names = call.checks](file_view const& draft, bool approved) {
      if (!approved) approve_checks(names);
      try {
        require_passed(run_checks(draft, names));
      } catch (error& failure) {
        failure.add_context("nothing was changed, because ");
        throw;
      }
    };
    return run.gate.propose({who(), std::move(tool), std::move(args), std::move(call.steps),
                             std::move(call.files), std::move(call.checks), std::move(verify)});
  }

  [[nodiscard]] std::string changes_note(std::vector<std::string> const& paths) const {
    if (paths.empty()) return "\n[the files were like this already]";
    return cat(spec.publishes ? "\n[changed: " : "\n[changed in your private draft: ",
               bounded(join(paths, ", "), 4 * kibibyte), ']');
  }

  /// Takes a proposal to its end: the checkout if this agent holds `modify`, and otherwise its own draft.
  std::vector<std::string> conclude(transaction<stage::proposed> edits) {
    auto paths = paths_of(edits.changes());
    try {
      auto guarded = run.gate.guard(std::move(edits));
      files = spec.publishes ? run.gate.commit(run.gate.approve(std::move(guarded)))
                             : run.gate.keep(std::move(guarded));
    } catch (error const& failure) {
      emit("transaction_abandoned", {{"reason", failure.what()}});
      throw;
    }
    has_unchecked_changes = has_unchecked_changes || !paths.empty();
    return paths;
  }

  /// Makes the branch, if branches were asked for. The patch is there in any case.
  void leave_branch(agent_result& into, std::vector<file_change> changes) const {
    if (run.options.branch_prefix.empty() || changes.empty()) return;
    auto name = cat(run.options.branch_prefix, '/', who().run_id, '-', name_of(who().id));
    try {
      run.files->save_branch(name, std::move(changes), cat("The draft of ", who().id, '\n'));
      into.branch = std::move(name);
    } catch (error const& failure) {
      into.error += cat(into.error.empty() ? "" : "; ", failure.what());
    }
  }

  /// The result so far, with the files that it has changed.
  [[nodiscard]] agent_result report() const {
    auto all = result;
    all.role_type = spec.role_type;
    auto const drafted = files.changes();
    all.changed_files = spec.publishes ? run.gate.published() : paths_of(drafted);
    all.patch = to_patch(drafted);
    return all;
  }
};

/// The transaction's end as a value, for callers who go on either way.
template <class Action>
transaction_result outcome_of(Action action) {
  try {
    return {transaction_status::committed, "", action()};
  } catch (denied_error const& denied) {
    return {transaction_status::denied, denied.what()};
  } catch (conflict_error const& conflict) {
    return {transaction_status::conflict, conflict.what()};
  } catch (...) {
    return {transaction_status::failed, current_message()};
  }
}

inline void announce_end(run_state& run, std::string type, agent_result const& result) {
  run.events.emit(result.agent, std::move(type),
                  {{"status", to_string(result.status)},
                   {"error", result.error},
                   {"report", report_text(result)},
                   {"verdict", encode(result.verdict)},
                   {"steps", result.steps},
                   {"usage", result.usage},
                   {"changed_files", result.changed_files},
                   {"branch", result.branch},
                   {"patch", result.patch}});
}

} // namespace remit::detail
