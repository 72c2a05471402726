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
      : parent_(parent), run_(parent.run), model_(model), plan_(with_attempts(plan, parent.limits.children)),
        instruct_(std::move(instruct)), admitted_(admit(parent, plan_)),
        handed_{admitted_.snapshot, parent.record.merged}, children_(plan_.agents.size()),
        result_{std::vector<agent_result>(children_.size())} {
    if (past)
      take_over(*past);
    else
      enrol();
    announce(plan, past.has_value());
    if (plan_.proposed_transaction)
      draft_proposal(*plan_.proposed_transaction, past ? past->diff : std::nullopt);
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
    parent_.without_slot([this] { run_children(); });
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
            run_once(at, nullptr, lacks(dependency));
  }

  [[nodiscard]] dispatch_plan const& plan() const { return plan_; }

private:
  static constexpr char const* tool = "dispatch_subagents";

  struct child_state {
    agent_record* record = nullptr;
    std::stop_source stop;
    std::mutex mutex; ///< Held while it runs.
    outcome_ptr ended;
  };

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
    for (std::size_t at = 0; at < children_.size(); ++at)
      for (auto const dependency : admitted_.order.dependencies[at])
        children_[at].record->dependencies.push_back(children_[dependency].record);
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
  /// do not apply, no child is paid to look at them. `reviewed` is their diff before an interruption.
  void draft_proposal(edit_plan const& edits, std::optional<std::string> const& reviewed) {
    if (auto const& changed = parent_.record.interrupted.changed) {
      result_.transaction = {transaction_status::committed, "", *changed};
      return;
    }
    auto outcome = outcome_of([&] {
      auto call = parent_.begin_call();
      parent_.noting_denial(tool, [&] { apply_steps(call, edits); });
      auto proposed = parent_.propose(tool, {}, std::move(call));
      if (reviewed && parse_json(dump_json(proposed.diff())) != parse_json(dump_json(*reviewed)))
        throw conflict_error(
            "the files changed while the run was interrupted, so this is not the diff that was reviewed");
      proposal_ = std::move(proposed);
      return std::vector<std::string>();
    });
    if (!proposal_) result_.transaction = std::move(outcome);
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

  [[nodiscard]] std::string lacks(std::size_t dependency) const {
    return cat("it depends on '", plan_.agents[dependency].id, "', which did not complete");
  }

  /// Why the child at `at` cannot start; empty if it can.
  [[nodiscard]] std::string obstacle(std::size_t at) const {
    if (is_refused()) return "the proposed transaction was refused, so no child started";
    for (auto const dependency : admitted_.order.dependencies[at])
      if (children_[dependency].ended->told.status != agent_status::completed) return lacks(dependency);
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
      std::vector<draft_ptr> drafts;
      bool are_rivals = false;
      for (auto const dependency : admitted_.order.dependencies[at]) {
        if (auto const& draft = children_[dependency].ended->draft) drafts.push_back(draft);
        are_rivals = are_rivals || plan_.agents[dependency].attempts > 1;
      }
      auto const note = work.build_on(drafts, are_rivals);
      work.perform(model_, {brief(self, at, note)}, checks_attempts_);
    } else {
      work.perform(model_, {"", work.take_up_again()}, checks_attempts_);
    }
  }

  [[nodiscard]] std::string brief(agent_state const& child, std::size_t at,
                                  std::string_view drafts_note) const {
    auto text = plan_.context.empty() ? "" : cat("# Context\n", plan_.context, "\n\n");
    if (proposal_ && child.spec.reviews) text += proposal_note(proposal_->changes(), child.files.scope());
    for (auto const dependency : admitted_.order.dependencies[at])
      text +=
          cat("# Report from ", plan_.agents[dependency].id, '\n',
              dump_json(digest(children_[dependency].ended->told, run_.options.reports.to_dependant, false)),
              "\n\n");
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
    return outcome_of(
        [&] { return parent_.noting_denial(tool, [&] { return parent_.conclude(std::move(edits)); }); });
  }

  agent_state& parent_;
  run_state& run_;
  any_model const& model_;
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
