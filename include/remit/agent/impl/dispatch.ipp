#pragma once

#include <remit/agent/impl/admission.ipp>
#include <remit/agent/impl/briefing.ipp>
#include <remit/agent/impl/conversation.ipp>
#include <remit/agent/impl/drafts.ipp>
#include <remit/agent/impl/reporting.ipp>

namespace remit::detail {

/// Equips an agent, and lets its model work on `task` to the end.
inline void run_agent(agent_state& self, any_model const& model, std::string_view task);

/// One dispatch: its children, wave by wave, and then the parent's transaction.
class dispatcher {
public:
  /// Throws, with no child started, if the plan is refused.
  dispatcher(agent_state& parent, any_model const& model, dispatch_plan const& plan,
             instruction_writer instruct = {})
      : parent_(parent), run_(parent.run), model_(model), plan_(with_attempts(plan, parent.limits.children)),
        instruct_(std::move(instruct)), admitted_(admit(parent, plan_)), told_(plan_.agents.size()),
        drafts_(told_.size()) {
    for (std::size_t at = 0; at < plan_.agents.size(); ++at) {
      auto const id = parent.is_root() ? plan_.agents[at].id : cat(parent.who().id, '/', plan_.agents[at].id);
      result_.agents.push_back(
          {{id, std::string(admitted_.children[at].spec->role), run_.next_run_id(), parent.who().run_id}});
    }
  }

  dispatch_result run() && {
    announce();
    if (plan_.proposed_transaction) draft_proposal(*plan_.proposed_transaction);
    if (!result_.transaction) request_grants();

    // A parent that waits holds no slot, so its children can always get one.
    bool const had_slot = std::exchange(parent_.slot, nullptr) != nullptr;
    for (auto const& wave : admitted_.order.waves) run_wave(wave);
    run_.record(result_.agents);
    for (std::size_t at = 0; at < told_.size(); ++at) {
      parent_.artifacts[plan_.agents[at].id] = told_[at];
      parent_.children[plan_.agents[at].id] = drafts_[at];
    }
    if (had_slot) parent_.slot = run_.slots.borrow(run_.cancel);

    if (proposal_) result_.transaction = decide(std::move(*proposal_));
    parent_.emit("dispatch_finished", {{"transaction", encode(result_.transaction)}});
    return std::move(result_);
  }

private:
  static constexpr char const* tool = "dispatch_subagents";

  void announce() const {
    auto agents = json::array();
    for (std::size_t at = 0; at < plan_.agents.size(); ++at)
      agents.push_back({{"id", plan_.agents[at].id},
                        {"role", plan_.agents[at].role},
                        {"run_id", result_.agents[at].agent.run_id},
                        {"depends_on", plan_.agents[at].depends_on}});
    auto waves = json::array();
    for (auto const& wave : admitted_.order.waves) {
      auto& ids = waves.emplace_back();
      for (auto const at : wave) ids.push_back(plan_.agents[at].id);
    }
    parent_.emit("dispatch_started", {{"agents", std::move(agents)}, {"waves", std::move(waves)}});
  }

  /// The edits are drafted first, so that the path rule has passed them before a reviewer sees them. If they
  /// do not apply, no child is paid to look at them.
  void draft_proposal(edit_plan const& edits) {
    auto outcome = outcome_of([&] {
      auto call = parent_.begin_call();
      parent_.noting_denial(tool, [&] { apply_steps(call, edits); });
      proposal_ = parent_.propose(tool, {}, std::move(call));
      return std::vector<std::string>();
    });
    if (!proposal_) result_.transaction = std::move(outcome);
  }

  /// A child never prompts, so what its policy grants is put to the root's approval before it starts.
  void request_grants() {
    std::set<agent_spec const*> kinds;
    for (auto const& child : admitted_.children) {
      if (!kinds.insert(child.spec).second) continue;
      std::map<std::string_view, json> tools; // by capability
      for (auto const& each : child.spec->tools)
        for (auto const& need : each->needs)
          if (need.needs_approval) tools[need.name][each->spec.name] = each->spec.description;
      if (child.spec->executes && !run_.options.checks.empty())
        tools[cap::execute::name]["run_check"] = run_.check_names();
      for (auto const& [capability, uses] : tools) {
        run_state::grant const wanted{child.spec, capability};
        if (child.spec->approval.grant(capability) && !run_.allows(wanted) && is_allowed([&] {
              run_.gate.obtain({approval_subject::grant,
                                parent_.who(),
                                std::string(wanted.second),
                                tool,
                                {{"role", child.spec->role}, {"tools", tools[wanted.second]}}});
            }))
          run_.allow(wanted);
      }
    }
    // Attempts are checked on their parent's authority, whatever their own.
    checks_attempts_ =
        parent_.spec.executes && !run_.options.checks.empty() &&
        std::ranges::any_of(plan_.agents, [](child_task const& task) { return task.attempts > 1; }) &&
        is_allowed([&] { parent_.approve_checks(run_.check_names()); });
  }

  bool is_allowed(std::function<void()> const& ask) const {
    try {
      parent_.noting_denial(tool, ask);
      return true;
    } catch (denied_error const&) {
      return false;
    }
  }

  /// Why the child at `at` cannot start; empty if it can.
  [[nodiscard]] std::string obstacle(std::size_t at) const {
    if (result_.transaction) return "the proposed transaction was refused, so no child started";
    for (auto const dependency : admitted_.order.dependencies[at])
      if (result_.agents[dependency].status != agent_status::completed)
        return cat("it depends on '", plan_.agents[dependency].id, "', which did not complete");
    return {};
  }

  void run_wave(std::span<std::size_t const> wave) {
    auto const start = [&](std::size_t at) { run_child(wave[at]); };
    if (auto const& scheduler = run_.options.determinism.scheduler)
      scheduler(wave.size(), start);
    else
      parallel_for(run_.options.capacity->threads, run_.options.budget.concurrent, wave.size(), start);
    if (std::ranges::any_of(wave, [&](std::size_t at) { return !told_[at]; }))
      throw error("the scheduler left out a child");
  }

  void run_child(std::size_t at) {
    auto& result = result_.agents[at];
    result.error = obstacle(at);
    if (!result.error.empty()) result.status = agent_status::skipped;
    auto& [spec, limits, max_steps, files] = admitted_.children[at];
    agent_state child{run_, *spec, limits, max_steps, std::move(files), result};
    std::vector<draft_ptr> under;
    std::vector<file_change> inherited;
    if (result.status == agent_status::running)
      settle(child.result, [&] {
        child.slot = run_.slots.borrow(run_.cancel);
        run_.cancel.check();
        child.emit("agent_started", {{"role", child.who().role}});
        for (auto const dependency : admitted_.order.dependencies[at])
          child.artifacts[plan_.agents[dependency].id] = told_[dependency];
        auto const note = build_on_drafts(child, at, under, inherited);
        run_agent(child, model_, brief(child, at, note));
        if (plan_.agents[at].attempts <= 1 || child.files.changes().empty() || run_.options.checks.empty())
          return;
        if (checks_attempts_)
          child.result.checks = child.run_checks(child.files, run_.check_names());
        else
          child.result.error += cat(child.result.error.empty() ? "" : "; ",
                                    "its draft was not checked, because the checks were not approved");
      });
    result = child.report();
    keep_draft(child, at, std::move(under), inherited);
    told_[at] = std::make_shared<agent_result const>(spec->seal != nullptr ? without_text(result) : result);
    announce_end(run_, "agent_finished", result);
  }

  /// Puts the drafts of a child's dependencies into its files. Returns what to tell it about them.
  std::string build_on_drafts(agent_state& child, std::size_t at, std::vector<draft_ptr>& under,
                              std::vector<file_change>& inherited) const {
    std::vector<draft_ptr> drafts;
    bool rivals = false;
    for (auto const dependency : admitted_.order.dependencies[at]) {
      if (drafts_[dependency]) drafts.push_back(drafts_[dependency]);
      rivals = rivals || plan_.agents[dependency].attempts > 1;
    }
    if (drafts.empty()) return {};
    invocation merging{admitted_.snapshot.draft(), {child.who(), run_.cancel}, run_.resources, 0};
    try {
      if (!rivals) merge_drafts(merging, drafts);
    } catch (conflict_error const&) {
      rivals = true;
    }
    if (rivals) {
      std::string note = "These drafts cannot be combined, so none of them is in your files.\n";
      for (auto const& draft : drafts)
        note += cat("# Draft of ", draft->id, '\n', diff_within(draft->changes, child.files.scope()), '\n');
      return note;
    }
    under = std::move(drafts);
    inherited = merging.files.changes();
    child.files = merging.files.frozen().narrowed(plan_.agents[at].allowed_paths);
    return "Your files already have the edits of the agents that you depend on; diff shows them.\n\n";
  }

  /// A draft is kept whatever became of its child.
  void keep_draft(agent_state const& child, std::size_t at, std::vector<draft_ptr> under,
                  std::vector<file_change> const& inherited) {
    auto own = child.files.changes();
    if (!own.empty()) {
      auto whole = inherited;
      whole.insert(whole.end(), own.begin(), own.end());
      whole = net_effect(whole);
      result_.agents[at].patch = to_patch(whole);
      child.leave_branch(result_.agents[at], std::move(whole));
    }
    if (child.spec.seal == nullptr && (!own.empty() || !under.empty()))
      drafts_[at] = std::make_shared<draft_record const>(
          draft_record{plan_.agents[at].id, std::move(own), std::move(under)});
  }

  [[nodiscard]] std::string brief(agent_state const& child, std::size_t at,
                                  std::string_view drafts_note) const {
    auto text = plan_.context.empty() ? "" : cat("# Context\n", plan_.context, "\n\n");
    if (proposal_ && child.spec.reviews) text += proposal_note(proposal_->changes(), child.files.scope());
    for (auto const dependency : admitted_.order.dependencies[at])
      text += cat("# Report from ", plan_.agents[dependency].id, '\n',
                  dump_json(digest(*told_[dependency], run_.options.reports.to_dependant, false)), "\n\n");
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
  std::optional<transaction<stage::proposed>> proposal_;
  std::vector<std::shared_ptr<agent_result const>> told_; ///< Each result, as other agents may know it.
  std::vector<draft_ptr> drafts_; ///< Null for a child that has none, and built on none.
  bool checks_attempts_ = false;
  dispatch_result result_;
};

inline json_schema dispatch_schema(agent_state const& self) {
  auto schema = schema_of<dispatch_plan>();
  auto& task = schema["agents"].members.at(0);
  for (auto const& child : self.spec.children) task["role"].choices.push_back(child.name);
  task["max_steps"].minimum = 1;
  task["max_steps"].maximum = self.limits.child_steps;
  if (!self.spec.merges()) task.members.pop_back(); // attempts
  // A model reaches only the tools that it was given, so a proposal takes the editing ones.
  if (contains(self.spec.tools, editing_tools().back()))
    schema["proposed_transaction"].members = edit_plan_schema().members;
  else
    schema.members.pop_back();
  return schema;
}

inline std::string dispatch_for_model(agent_state& self, any_model const& model, json const& args) {
  auto const plan = read_checked<dispatch_plan>(args);
  auto const result = dispatcher(self, model, plan).run();
  json text;
  for (auto const& child : result.agents)
    text["agents"].push_back(
        digest(*self.artifacts.at(std::string(name_of(child.agent.id))), self.run.options.reports.to_parent));
  if (result.transaction) text["transaction"] = encode(*result.transaction);
  return dump_json(text);
}

inline void run_agent(agent_state& self, any_model const& model, std::string_view task) {
  toolbox tools(self);
  bool const dispatches = !self.spec.children.empty() && self.limits.depth > 0;
  if (dispatches)
    tools.add("dispatch_subagents", dispatch_description(self), dispatch_schema(self),
              [&](json const& args) { return dispatch_for_model(self, model, args); });
  if (dispatches && self.spec.merges()) add_merge_drafts(tools, self);
  if (self.spec.executes && !self.run.options.checks.empty()) add_run_check(tools, self);
  if (!self.is_root()) add_yield(tools, self);
  if (dispatches || !self.artifacts.empty()) add_read_artifact(tools, self);
  conversation(self, tools, model).hold(system_prompt(self), task);
}

} // namespace remit::detail
