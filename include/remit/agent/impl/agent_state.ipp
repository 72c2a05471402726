#pragma once

#include <remit/agent/impl/run_state.ipp>
#include <remit/workspace/diff.hpp>

#include <map>

namespace remit::detail {

/// A child's whole report as text.
inline std::string report_text(agent_result const& result) {
  return result.data.is_null() ? result.summary : cat(result.summary, "\n\ndata: ", dump_json(result.data));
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
      artifacts{};    ///< The reports that it may read, by id.
  quota::loan slot{}; ///< A child's place under the bound on concurrency.

  [[nodiscard]] agent_identity const& who() const { return result.agent; }
  [[nodiscard]] bool is_root() const { return who().parent_run_id.empty(); }

  void emit(std::string type, json data) const { run.events.emit(who(), std::move(type), std::move(data)); }

  /// A fresh draft for one call to work on.
  [[nodiscard]] invocation begin_call() const {
    return {files.draft(), {who(), run.cancel}, run.resources, limits.transaction_steps};
  }

  /// Runs `action`, and records a denial that comes out of it.
  template <class Action>
  auto noting_denial(std::string_view tool, Action action) const {
    try {
      return action();
    } catch (denied_error const& denied) {
      run.record(denial{who(), std::string(tool), denied.cause(), denied.what()});
      throw;
    }
  }

  [[nodiscard]] transaction<stage::proposed> propose(std::string tool, json args, invocation call) const {
    return run.gate.propose(
        {who(), std::move(tool), std::move(args), std::move(call.steps), std::move(call.files)});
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
    return paths;
  }

  /// The result so far, with the files that it has changed.
  [[nodiscard]] agent_result report() const {
    auto all = result;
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
                   {"patch", result.patch}});
}

} // namespace remit::detail
