#pragma once

#include <remit/agent/detail/admission.hpp>
#include <remit/agent/detail/budget_tracker.hpp>
#include <remit/agent/detail/edit_pipeline.hpp>
#include <remit/plan/schedule.hpp>

namespace remit::detail {

/// Holds a child's place under the run's bound on concurrency. The root has none.
struct concurrency_slot {
  quota::loan loan{};

  /// Gives the slot up during `wait`, so that the agent's own children can always get one.
  void release_during(cancellation const& cancel, std::function<void()> const& wait) {
    auto* const slots = loan.get();
    loan = nullptr;
    wait();
    if (slots != nullptr) loan = slots->borrow(cancel);
  }
};

/// Holds all that a parent gives one activation of a child.
struct activation_request {
  admitted_child admitted;
  parent_files const& files;
  std::stop_token stop;
  quota::loan slot;    ///< If it is null, the activation waits for one.
  bool checks_attempt; ///< The parent may have the draft checked, if the child is one of several attempts.
  /// Returns the first instruction, or else a follow-up or nothing.
  std::function<std::string()> instruction;
  std::string_view context{};
  std::vector<file_change> const* proposal = nullptr;
  bool in_background = false;
};

/// Gathers what a parent needs in order to run children.
struct delegation {
  agent_context const& parent;
  file_view const& files;
  edit_pipeline& edits;
  agent_checks const& checks;
  concurrency_slot& slot;
  run_ledger& ledger;
  approvals& approver;
  budget_tracker& budget;
  run_options const& options;
  /// Returns when the child has ended.
  std::function<void(agent_record const&, activation_request)> activate;

  [[nodiscard]] parent_files snapshot() const { return {files.fork().frozen(), parent.record.merged}; }
};

/// Runs one dispatch: its children, in the order of their dependencies, and then the parent's proposal. Only
/// `run_children` may be called on another thread than the parent's.
class dispatch_run {
public:
  /// Does all that comes before the children run: it checks the plan, drafts the proposal, registers the
  /// children and asks for their grants. Throws, with no child started, if the plan is refused. With
  /// `interrupted`, it goes on with that dispatch.
  dispatch_run(delegation const& with, dispatch_plan const& plan, instruction_writer instruct,
               std::optional<dispatch_record> const& interrupted)
      : with_(with), parent_(with.parent), instruct_(std::move(instruct)), files_(with.snapshot()) {
    auto as_given = with_earlier_attempts(plan, parent_.record);
    plan_ = with_attempts(as_given, parent_.limits.children);
    admitted_ = admit(parent_, with.ledger, plan_, files_.snapshot);

    auto drafted = draft_proposal(interrupted.has_value());
    // A new dispatch whose proposal does not apply registers no child. It then takes nothing from the budget,
    // and its ids go on naming any earlier children.
    if (proposal_outcome_ && !interrupted) return;
    register_children(std::move(as_given), interrupted);
    try {
      if (drafted) propose(std::move(*drafted), interrupted ? interrupted->diff : std::nullopt);
      if (!proposal_outcome_) request_approvals();
    } catch (...) {
      for (std::size_t at = 0; at < children_.size(); ++at)
        run_once(at, nullptr, "the dispatch was stopped before it began");
      throw;
    }
  }

  /// Runs the children, with this thread among the workers, and then decides on the proposal.
  dispatch_result run() {
    if (!children_.empty()) with_.slot.release_during(parent_.cancel, [this] { run_children(); });
    if (proposal_) proposal_outcome_ = decide(std::move(*proposal_));
    parent_.emit(events::dispatch_finished{{}, proposal_outcome_});
    return {results(), proposal_outcome_};
  }

  void run_children() {
    std::stop_callback const with_parent(parent_.cancel.token, [this] { stop(); });
    auto const take_slot = [this](std::size_t at) { return slot_for(at); };
    auto const work = [this](std::size_t at, quota::loan slot) {
      run_once(at, std::move(slot), reason_to_skip(at));
    };
    if (auto const& scheduler = with_.options.determinism.scheduler) {
      for (auto const& wave : admitted_.order.waves) {
        scheduler(wave.size(), [&](std::size_t at) { work(wave[at], take_slot(wave[at])); });
        for (auto const at : wave) run_once(at, nullptr, "the scheduler left it out");
      }
    } else {
      run_plan(admitted_.order, with_.options.schedule, with_.options.capacity->threads, take_slot, work);
    }
    if (plan_.background) parent_.emit(events::dispatch_finished{});
  }

  void stop() {
    for (auto& child : children_) child.stop.request_stop();
  }

  /// Stops a child, if it is one of this dispatch. Returns once it has ended, and its dependants are skipped.
  void cancel(agent_record const& which) {
    auto const found = std::ranges::find(children_, &which, &child_state::record);
    if (found == children_.end()) return;
    found->stop.request_stop();
    auto const first = static_cast<std::size_t>(found - children_.begin());
    // This waits for a child that is at work. A child that is still queued starts, sees the stop and ends at
    // once.
    run_once(first, nullptr, "");
    if (with_.ledger.status_of(which) == agent_status::completed) return;
    std::vector<char> is_lost(children_.size());
    is_lost[first] = 1;
    for (auto const& wave : admitted_.order.waves)
      for (auto const at : wave)
        for (auto const dependency : admitted_.order.dependencies[at])
          if (is_lost[dependency] != 0 && std::exchange(is_lost[at], 1) == 0)
            run_once(at, nullptr, lacks(*children_[dependency].record));
  }

  /// Returns the children in the plan's order. There are none if the proposal did not apply.
  [[nodiscard]] record_list children() const { return map_to_vector(children_, &child_state::record); }

private:
  static constexpr char const* tool = "dispatch_subagents";
  static constexpr char const* proposal_refused = "the proposed transaction was refused, so no child started";

  struct child_state {
    agent_record const* record = nullptr;
    std::stop_source stop;
    std::mutex mutex; ///< It is held while the child runs.
    bool has_ended = false;
  };

  /// Makes the proposed edits on a copy of the files, so that the path rule has passed them before a reviewer
  /// sees them. If they do not apply, it sets `proposal_outcome_` to say why, and no child is paid to look at
  /// them.
  std::optional<invocation> draft_proposal(bool is_resumed) {
    if (!plan_.proposed_transaction) return std::nullopt;
    if (auto const& changed = parent_.record.call.changed; changed && is_resumed) {
      proposal_outcome_ = {transaction_status::committed, "", *changed};
      return std::nullopt;
    }
    auto call = with_.edits.begin_call();
    try {
      parent_.noting_denial(tool, [&, &steps = *plan_.proposed_transaction] {
        parent_.enclosing.require(cap::draft::name);
        apply_steps(call, steps);
      });
      with_.checks.validate(call.checks);
      return call;
    } catch (...) {
      proposal_outcome_ = current_refusal();
      return std::nullopt;
    }
  }

  /// Takes the children from the budget, and emits the event from which the ledger makes their records.
  void register_children(dispatch_plan as_given, std::optional<dispatch_record> const& interrupted) {
    auto const count =
        interrupted ? static_cast<std::size_t>(std::ranges::count_if(interrupted->children, needs_resuming))
                    : plan_.agents.size();
    with_.budget.reserve_children(count, !interrupted);

    as_given.proposed_transaction.reset();
    events::dispatch_started started{.plan = std::move(as_given), .resumed = interrupted.has_value()};
    for (auto const& task : plan_.agents)
      started.agents.push_back({task.id, task.role,
                                interrupted ? interrupted->children.at(started.agents.size())->identity.run_id
                                            : with_.ledger.new_run_id(),
                                task.depends_on});
    for (auto const& wave : admitted_.order.waves)
      for (auto& ids = started.waves.emplace_back(); auto const at : wave) ids.push_back(plan_.agents[at].id);
    parent_.emit(std::move(started));

    children_ = std::vector<child_state>(plan_.agents.size());
    for (std::size_t at = 0; at < children_.size(); ++at) {
      children_[at].record =
          interrupted ? interrupted->children[at] : &parent_.record.child_named(plan_.agents[at].id);
      children_[at].has_ended = !with_.ledger.is_running(*children_[at].record);
    }
  }

  /// Makes a transaction of the call's edits. It is abandoned if its diff differs from `reviewed`, the diff
  /// that the log has from before an interruption.
  void propose(invocation call, std::optional<std::string> const& reviewed) {
    auto proposed = with_.edits.propose(tool, {}, std::move(call));
    if (reviewed && parse_json(dump_json(proposed.diff())) != parse_json(dump_json(*reviewed)))
      proposal_outcome_ = abandon(
          transaction_status::conflict,
          "the files changed while the run was interrupted, so this is not the diff that was reviewed");
    else
      proposal_ = std::move(proposed);
  }

  void request_approvals() {
    std::set<std::string> roles;
    bool has_attempts = false;
    for (std::size_t at = 0; at < children_.size(); ++at) {
      if (children_[at].has_ended) continue;
      has_attempts = has_attempts || plan_.agents[at].attempts > 1;
      if (roles.insert(plan_.agents[at].role).second)
        with_.approver.request_grants(parent_, *admitted_.children[at].spec);
    }
    may_check_attempts_ = has_attempts && with_.approver.may_check_attempts(parent_);
  }

  static std::string lacks(agent_record const& dependency) {
    return cat("it depends on '", dependency.task.id, "', which did not complete");
  }

  /// Returns why the child at `at` cannot start, or an empty string if it can.
  [[nodiscard]] std::string reason_to_skip(std::size_t at) const {
    if (proposal_outcome_) return proposal_refused;
    for (auto const* const each : with_.ledger.dependencies_of(*children_[at].record))
      if (with_.ledger.status_of(*each) != agent_status::completed) return lacks(*each);
    return {};
  }

  /// Waits for a slot. Returns null for a child that will do no work.
  quota::loan slot_for(std::size_t at) try {
    auto& child = children_[at];
    if (std::scoped_lock const lock(child.mutex); child.has_ended || !reason_to_skip(at).empty())
      return nullptr;
    return with_.options.slots->borrow({child.stop.get_token(), parent_.cancel.deadline});
  } catch (stopped_error const&) {
    return nullptr;
  }

  /// Runs the child at `at`, or skips it if there is a reason to. It does nothing if the child has ended.
  void run_once(std::size_t at, quota::loan slot, std::string skipped_because) {
    auto& child = children_[at];
    std::scoped_lock const lock(child.mutex);
    if (std::exchange(child.has_ended, true)) return;
    auto const& record = *child.record;
    if (!skipped_because.empty()) {
      agent_result const skipped{.status = agent_status::skipped, .error = std::move(skipped_because)};
      return parent_.stream.emit(record.identity,
                                 events::agent_finished{with_totals(skipped, record.result)});
    }
    auto const instruction = [&] {
      if (!record.tasks.empty()) return std::string(); // The child goes on from where it was interrupted.
      return instruct_ ? instruct_(at, results()) : plan_.agents[at].instruction;
    };
    with_.activate(record,
                   {std::move(admitted_.children[at]), files_, child.stop.get_token(), std::move(slot),
                    may_check_attempts_, instruction, plan_.context,
                    proposal_ ? &proposal_->changes() : nullptr, plan_.background || parent_.in_background});
  }

  [[nodiscard]] std::vector<agent_result> results() const {
    std::vector<agent_result> all;
    for (std::size_t at = 0; at < plan_.agents.size(); ++at)
      all.push_back(!children_.empty()
                        ? with_.ledger.result_of(*children_[at].record)
                        : agent_result{{id_under(parent_.who(), plan_.agents[at].id),
                                        admitted_.children[at].spec->role, "", parent_.who().run_id},
                                       agent_status::skipped,
                                       proposal_refused});
    return all;
  }

  [[nodiscard]] transaction_result abandon(transaction_status status, std::string const& reason) const {
    parent_.emit(events::transaction_abandoned{reason});
    return {status, reason};
  }

  /// Commits the proposal if every child completed and none rejected it, and otherwise abandons it.
  transaction_result decide(transaction<stage::proposed> edits) const {
    auto const children = results();
    review_summary reviewed;
    for (auto const& child : children) {
      if (child.verdict == verdict::reject)
        return abandon(transaction_status::rejected, cat("'", child.agent.id, "' rejected it"));
      if (child.verdict) reviewed.reviews.push_back({child.agent.id, *child.verdict});
    }
    for (auto const& child : children)
      if (child.status != agent_status::completed)
        return abandon(transaction_status::skipped, cat("'", child.agent.id, "' did not complete"));
    return transaction_result_of([&] {
      return parent_.noting_denial(tool,
                                   [&] { return with_.edits.commit_or_keep(std::move(edits), reviewed); });
    });
  }

  delegation const& with_;
  agent_context const& parent_;
  instruction_writer instruct_;
  parent_files files_;
  dispatch_plan plan_; ///< It has one task for each attempt.
  admitted_plan admitted_;
  std::vector<child_state> children_;
  std::optional<transaction<stage::proposed>> proposal_;
  /// Says how the proposal ended. If that is known early, no child starts.
  std::optional<transaction_result> proposal_outcome_;
  bool may_check_attempts_ = false;
};

} // namespace remit::detail
