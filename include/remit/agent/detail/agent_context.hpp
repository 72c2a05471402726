#pragma once

#include <remit/agent/detail/event_stream.hpp>
#include <remit/agent/detail/nesting.hpp>

namespace remit::detail {

/// Says which agent is acting, and within which limits. It does not change during an activation: whatever
/// happens is emitted as an event, and then shows in `record`.
struct agent_context {
  agent_record const& record;
  agent_spec const& spec;
  limit_values limits;
  std::size_t max_steps; ///< The model turns that this activation may take.
  cancellation cancel;
  event_stream& stream;
  enclosing_calls const& enclosing;
  bool in_background = false; ///< The root may go on, and publish, while this agent works.
  std::size_t earlier_steps = record.result.steps;

  [[nodiscard]] agent_identity const& who() const { return record.identity; }
  [[nodiscard]] bool is_root() const { return who().parent_run_id.empty(); }
  [[nodiscard]] bool dispatches() const { return !spec.children.empty() && limits.depth > 0; }
  [[nodiscard]] std::size_t steps_left() const { return max_steps - (record.result.steps - earlier_steps); }

  void emit(typed_event happened) const { stream.emit(who(), std::move(happened)); }

  /// Runs `action` on behalf of `tool`, and emits a `denied` event if it throws a `denied_error`.
  auto noting_denial(std::string_view tool, auto const& action) const try {
    return action();
  } catch (denied_error const& denied) {
    emit(events::denied{std::string(tool), denied.cause(), denied.what()});
    throw;
  }
};

/// Runs `work`. If that throws, the exception becomes the status in `ending`, so that no agent's failure
/// costs another's result.
void capture_status(agent_result& ending, auto work) try { work(); } catch (stopped_error const& stopped) {
  switch (stopped.cause()) {
  case stop_cause::cancelled: ending.status = agent_status::cancelled; break;
  case stop_cause::timeout: ending.status = agent_status::timeout; break;
  case stop_cause::budget: ending.status = agent_status::budget; break;
  }
  ending.error = stopped.what();
} catch (...) {
  ending.status = agent_status::failed;
  ending.error = current_message();
  ending.error_kind = current_kind();
}

/// Adds to a result's `error` something that the agent had to leave undone.
inline void add_remark(agent_result& into, std::string_view remark) {
  into.error += cat(into.error.empty() ? "" : "; ", remark);
}

/// Returns `ending` with the usage, and the description of the draft, that the record has so far.
inline agent_result with_totals(agent_result ending, agent_result const& so_far) {
  std::tie(ending.steps, ending.usage, ending.cost, ending.changed_files, ending.patch, ending.branch,
           ending.draft_version) = std::tie(so_far.steps, so_far.usage, so_far.cost, so_far.changed_files,
                                            so_far.patch, so_far.branch, so_far.draft_version);
  return ending;
}

} // namespace remit::detail
