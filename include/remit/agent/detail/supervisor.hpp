#pragma once

#include <remit/agent/detail/dispatch.hpp>

#include <atomic>
#include <list>
#include <thread>

namespace remit::detail {

/// Starts, waits for, revives and cancels one parent's children. Children that are still at work in the
/// background are cancelled when the supervisor is destroyed.
class supervisor {
public:
  explicit supervisor(delegation with) : with_(std::move(with)) {}
  supervisor(supervisor const&) = delete;
  supervisor& operator=(supervisor const&) = delete;

  ~supervisor() {
    for (auto& job : background_) job.run.stop();
  }

  /// Runs a plan to its end. With `interrupted`, it goes on with that dispatch.
  dispatch_result dispatch(dispatch_plan const& plan, instruction_writer instruct,
                           std::optional<dispatch_record> const& interrupted = {}) {
    return dispatch_run(with_, plan, std::move(instruct), interrupted).run();
  }

  /// Starts a plan on a thread of its own, and returns its children.
  record_list start_background(dispatch_plan const& plan, std::optional<dispatch_record> const& interrupted) {
    background_.remove_if([](background_job const& job) { return job.is_over.load(); });
    bool const has_scheduler = with_.options.determinism.scheduler != nullptr;
    auto thread = with_.options.capacity->threads.try_borrow();
    if (!thread && !has_scheduler)
      throw error("no thread is free, so this dispatch cannot be in the background");
    auto& job = background_.emplace_back(dispatch_run(with_, plan, nullptr, interrupted));
    bool has_thread = !has_scheduler;
    try {
      if (has_thread)
        job.thread = std::jthread([&job, held = std::move(thread)] {
          job.run.run_children();
          job.is_over = true;
        });
    } catch (std::system_error const&) {
      // The system has no more threads, so the children run on this one.
      has_thread = false;
    }
    if (!has_thread) with_.slot.release_during(with_.parent.cancel, [&] { job.run.run_children(); });
    return job.run.children();
  }

  /// Starts the background dispatches again that an interruption stopped.
  void resume_background() {
    for (auto const& earlier : with_.parent.record.background) {
      try {
        if (std::ranges::any_of(earlier.children, needs_resuming)) start_background(earlier.plan, earlier);
      } catch (error const& failure) {
        // If the run's limits are lower now, the model is told that these children were cancelled.
        if (failure.kind() == error_kind::stopped) throw;
      }
    }
  }

  /// Gives a child that has ended a follow-up, on the parent's files as they now are, and returns when it has
  /// ended again. With no `message`, the child goes on from where it was interrupted.
  void revive(agent_record const& child, std::string const& message) {
    auto const& parent = with_.parent;
    if (child.tasks.empty()) throw error(cat("'", child.task.id, "' never started; dispatch it anew"));
    auto files = with_.snapshot();
    auto admitted = admit_child(parent, with_.ledger, child.task, files.snapshot);
    with_.approver.request_grants(parent, *admitted.spec);
    bool const checks_attempt = child.task.attempts > 1 && with_.approver.may_check_attempts(parent);
    with_.budget.reserve_children(1, false);
    with_.slot.release_during(parent.cancel, [&] {
      with_.activate(child, {std::move(admitted), files, parent.cancel.token, nullptr, checks_attempt,
                             [&] { return message; }});
    });
  }

  void await(record_list const& children) {
    with_.slot.release_during(with_.parent.cancel, [&] {
      for (auto const* const child : children) with_.ledger.await(*child, with_.parent.cancel);
    });
  }

  /// Returns once the child has ended.
  void cancel(agent_record const& child) {
    for (auto& job : background_) job.run.cancel(child);
  }

private:
  struct background_job {

    dispatch_run run;
    std::atomic<bool> is_over = false;
    std::jthread thread{};
  };

  delegation with_;
  std::list<background_job> background_;
};

} // namespace remit::detail
