#pragma once

#include <remit/agent/impl/spell.ipp>
#include <remit/plan/schedule.hpp>

namespace remit::detail {

/// One dispatch: its children, and then the parent's transaction. Only `run_children` may be on another
/// thread than the parent's.
class dispatcher {
public:
  /// Throws, with no child started, if the plan is refused. With a `past`, it goes on with that dispatch.
  dispatcher(agent_state& parent, any_model const& model, dispatch_plan const& plan,
             instruction_writer instruct = {}, std::optional<past_dispatch> const& past = {})
      : parent_(parent), run_(parent.run), model_(model), given_(with_earlier_attempts(plan, parent.record)),
        plan_(with_attempts(given_, parent.limits.children)), instruct_(std::move(instruct)),
        admitted_(admit(parent, plan_)), handed_{admitted_.snapshot, parent.record.merged},
        children_(plan_.agents.size()), result_{std::vector<agent_result>(children_.size())} {
    auto drafted = plan_.proposed_transaction ? draft_proposal(*plan_.proposed_transaction) : std::nullopt;
    if (is_refused() && !past) {
      skip_all();
      return;
    }
    if (past)
      take_over(*past);
    else
      enrol();
    announce(given_, past.has_value());
    if (drafted) propose(std::move(*drafted), past ? past->diff : std::nullopt);
    if (!is_refused()) ask_approvals();
    // Nothing throws from here on, so each child that begins also ends.
    for (auto& child : children_)
      if (!child.ended) run_.agents.begin(*child.record);
  }

  void run_children() {
    std::stop_callback const with_parent(parent_.cancel.token, [this] { stop(); });
    auto const admit = [this](std::size_t at) { return slot_for(at); };
    auto const work = [this](std::size_t at, quota::loan slot) {
      run_once(at, std::move(slot), obstacle(at));
    };
    if (auto const& scheduler = run_.options.determinism.scheduler) {
      for (auto const& wave : admitted_.order.waves) {
        scheduler(wave.size(), [&](std::size_t at) { work(wave[at], admit(wave[at])); });
        for (auto const at : wave) run_once(at, nullptr, "the scheduler left it out");
      }
    } else {
      run_plan(admitted_.order, run_.options.schedule, run_.options.capacity->threads, admit, work);
    }
    if (!proposal_) announce_finish();
  }

  /// Runs the children on this thread, and then decides on the proposal.
  dispatch_result run() {
    if (has_children()) parent_.without_slot([this] { run_children(); });
    if (proposal_) {
      result_.transaction = decide(std::move(*proposal_));
      announce_finish();
    }
    return std::move(result_);
  }

  void stop() {
    for (auto& child : children_) child.stop.request_stop();
  }

  /// Returns once that child has ended, if it is one of these, and with it those that can now never start.
  void cancel(agent_record const& which) {
    auto const found = std::ranges::find(children_, &which, &child_state::record);
    if (found == children_.end()) return;
    found->stop.request_stop();
    auto const first = static_cast<std::size_t>(found - children_.begin());
    run_once(first, nullptr, "");
    if (found->ended->told.status == agent_status::completed) return;
    std::vector<char> is_lost(children_.size());
    is_lost[first] = 1;
    for (auto const& wave : admitted_.order.waves)
      for (auto const at : wave)
        for (auto const dependency : admitted_.order.dependencies[at])
          if (is_lost[dependency] != 0 && std::exchange(is_lost[at], 1) == 0)
            run_once(at, nullptr, lacks(*children_[dependency].record));
  }

  [[nodiscard]] dispatch_plan const& plan() const { return plan_; }

  /// False if the proposal was refused before any child was registered.
  [[nodiscard]] bool has_children() const { return children_.front().record != nullptr; }

private:
  static constexpr char const* tool = "dispatch_subagents";

  struct child_state {
    agent_record* record = nullptr;
    std::stop_source stop;
    std::mutex mutex; ///< Held while it runs.
    outcome_ptr ended;
  };

  static constexpr char const* refused_note = "the proposed transaction was refused, so no child started";

  /// The children cost nothing of the budget, and their ids go on naming any earlier children.
  void skip_all() {
    for (std::size_t at = 0; at < children_.size(); ++at)
      result_.agents[at] = {{id_under(parent_.who(), plan_.agents[at].id), admitted_.children[at].spec->role,
                             "", parent_.who().run_id},
                            agent_status::skipped,
                            refused_note};
    announce_finish();
  }

  void enrol() {
    run_.spent.reserve_children(children_.size(), true);
    for (std::size_t at = 0; at < children_.size(); ++at) {
      auto const& task = plan_.agents[at];
      auto& record = run_.agents.add(task, parent_.who(), admitted_.children[at].spec->role);
      // It stands as this if the dispatch is stopped while it waits for an approval.
      record.result.status = agent_status::skipped;
      run_.agents.end(record, outcome_for_others(record, *admitted_.children[at].spec));
      parent_.record.children[task.id] = children_[at].record = &record;
      parent_.record.unheard.push_back(&record);
    }
    for (auto const& child : children_)
      for (auto const& id : child.record->task.depends_on)
        if (auto* const needed = &parent_.child_named(id); !contains(child.record->dependencies, needed))
          child.record->dependencies.push_back(needed);
  }

  /// A child that finished, or whose end the parent has been told of, is not run again.
  void take_over(past_dispatch const& past) {
    std::set<std::string> unheard;
    for (auto const* const child : parent_.record.unheard) unheard.insert(child->result.agent.run_id);
    std::size_t again = 0;
    for (std::size_t at = 0; at < children_.size(); ++at) {
      auto& record = *(children_[at].record = past.children.at(at));
      result_.agents[at] = record.result;
      if (is_settled(record) || !unheard.contains(record.result.agent.run_id))
        children_[at].ended = run_.agents.latest(record);
      else
        ++again;
    }
    run_.spent.reserve_children(again, false);
  }

  void announce(dispatch_plan as_given, bool resumed) const {
    if (!run_.events.is_heard()) return;
    auto agents = json::array();
    for (auto const& child : children_) {
      auto const& task = child.record->task;
      agents.push_back({{"id", task.id},
                        {"role", task.role},
                        {"run_id", child.record->result.agent.run_id},
                        {"depends_on", task.depends_on}});
    }
    auto waves = json::array();
    for (auto const& wave : admitted_.order.waves) {
      auto& ids = waves.emplace_back();
      for (auto const at : wave) ids.push_back(plan_.agents[at].id);
    }
    as_given.proposed_transaction.reset();
    parent_.emit("dispatch_started", {{"agents", std::move(agents)},
                                      {"waves", std::move(waves)},
                                      {"plan", encode(as_given)},
                                      {"resumed", resumed}});
  }

  void announce_finish() const {
    parent_.emit("dispatch_finished", {{"transaction", encode(result_.transaction)}});
  }

  /// The edits are drafted first, so that the path rule has passed them before a reviewer sees them. If they
  /// do not apply, no child is paid to look at them.
  std::optional<invocation> draft_proposal(edit_plan const& edits) {
    if (auto const& changed = parent_.record.interrupted.changed) {
      result_.transaction = {transaction_status::committed, "", *changed};
      return std::nullopt;
    }
    auto call = parent_.begin_call();
    auto outcome = outcome_of([&] {
      parent_.noting_denial(tool, [&] {
        run_.check_bounds(cap::draft::name);
        apply_steps(call, edits);
      });
      parent_.validate_checks(call);
      return std::vector<std::string>();
    });
    if (outcome.status == transaction_status::committed) return call;
    result_.transaction = std::move(outcome);
    return std::nullopt;
  }

  /// `reviewed` is the proposal's diff before an interruption.
  void propose(invocation call, std::optional<std::string> const& reviewed) {
    auto proposed = parent_.propose(tool, {}, std::move(call));
    if (reviewed && parse_json(dump_json(proposed.diff())) != parse_json(dump_json(*reviewed)))
      result_.transaction = {
          transaction_status::conflict,
          "the files changed while the run was interrupted, so this is not the diff that was reviewed"};
    else
      proposal_ = std::move(proposed);
  }

  [[nodiscard]] bool is_refused() const { return result_.transaction.has_value(); }

  void ask_approvals() {
    std::set<std::string> roles;
    bool has_attempts = false;
    for (std::size_t at = 0; at < children_.size(); ++at) {
      if (children_[at].ended) continue;
      has_attempts = has_attempts || plan_.agents[at].attempts > 1;
      if (roles.insert(plan_.agents[at].role).second) request_grants(parent_, *admitted_.children[at].spec);
    }
    checks_attempts_ = has_attempts && may_check_attempts(parent_);
  }

  static std::string lacks(agent_record const& dependency) {
    return cat("it depends on '", dependency.task.id, "', which did not complete");
  }

  /// Why the child at `at` cannot start; empty if it can.
  [[nodiscard]] std::string obstacle(std::size_t at) const {
    if (is_refused()) return refused_note;
    for (auto const* const each : children_[at].record->dependencies)
      if (run_.agents.latest(*each)->told.status != agent_status::completed) return lacks(*each);
    return {};
  }

  /// Null for a child that will not work.
  quota::loan slot_for(std::size_t at) {
    auto& child = children_[at];
    if (std::scoped_lock const lock(child.mutex); child.ended || !obstacle(at).empty()) return nullptr;
    try {
      return run_.options.slots->borrow({child.stop.get_token(), run_.cancel.deadline});
    } catch (stopped_error const&) {
      return nullptr;
    }
  }

  void run_once(std::size_t at, quota::loan slot, std::string why_not) {
    auto& child = children_[at];
    std::scoped_lock const lock(child.mutex);
    if (child.ended) return;
    spell work(run_, *child.record, std::move(admitted_.children[at]), handed_, child.stop.get_token());
    auto& self = work.state();
    self.slot = std::move(slot);
    if (why_not.empty()) {
      settle(self.result, [&] { run_child(work, at); });
    } else {
      self.result.status = agent_status::skipped;
      self.result.error = std::move(why_not);
    }
    child.ended = std::move(work).finish(&result_.agents[at]);
  }

  void run_child(spell& work, std::size_t at) {
    auto& self = work.state();
    work.begin();
    if (self.record.tasks.empty()) {
      auto const note = work.build_on();
      work.perform(model_, {brief(self, at, note)}, checks_attempts_);
    } else {
      work.perform(model_, {"", work.take_up_again()}, checks_attempts_);
    }
  }

  [[nodiscard]] std::string brief(agent_state const& child, std::size_t at,
                                  std::string_view drafts_note) const {
    auto text = plan_.context.empty() ? "" : cat("# Context\n", plan_.context, "\n\n");
    if (proposal_ && child.spec.reviews) text += proposal_note(proposal_->changes(), child.files.scope());
    text += reports_note(child);
    return cat(text, drafts_note, "# Your instruction\n",
               instruct_ ? instruct_(at, result_.agents) : plan_.agents[at].instruction,
               scope_note(child.files.scope()),
               "\n\nSteps that you have, the one for yield included: ", child.max_steps);
  }

  transaction_result decide(transaction<stage::proposed> edits) {
    auto const abandon = [&](transaction_status status, std::string reason) {
      parent_.emit("transaction_abandoned", {{"reason", reason}});
      return transaction_result{status, std::move(reason)};
    };
    for (auto const& child : result_.agents)
      if (child.verdict == verdict::reject)
        return abandon(transaction_status::rejected, cat("'", child.agent.id, "' rejected it"));
    for (auto const& child : result_.agents)
      if (child.status != agent_status::completed)
        return abandon(transaction_status::skipped, cat("'", child.agent.id, "' did not complete"));
    review_summary reviewed;
    for (auto const& child : result_.agents)
      if (child.verdict) reviewed.reviews.push_back({child.agent.id, *child.verdict});
    return outcome_of([&] {
      return parent_.noting_denial(tool,
                                   [&] { return parent_.conclude(std::move(edits), std::move(reviewed)); });
    });
  }

  agent_state& parent_;
  run_state& run_;
  any_model const& model_;
  dispatch_plan given_;
  dispatch_plan plan_;
  instruction_writer instruct_;
  admitted_plan admitted_;
  handed_files handed_;
  std::vector<child_state> children_;
  std::optional<transaction<stage::proposed>> proposal_;
  bool checks_attempts_ = false;
  dispatch_result result_;
};

} // namespace remit::detail
