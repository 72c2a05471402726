#pragma once

#include <remit/agent/impl/admission.ipp>
#include <remit/agent/impl/conversation.ipp>
#include <remit/agent/impl/drafts.ipp>
#include <remit/agent/impl/reporting.ipp>
#include <remit/core/share.hpp>
#include <remit/workspace/compare.hpp>

namespace remit::detail {

/// Equips an agent, and lets its model work to the end.
inline void run_agent(agent_state& self, any_model const& model, assignment const& work);

/// The files that have changed since an agent's last turn, which was before the run was resumed.
inline std::set<std::string> changed_while_away(repository const& files, agent_record const& agent,
                                                file_table const& now) {
  if (!agent.mark) return {};
  auto const known = agent.log.paths();
  auto changed = files.changed_since(*agent.mark, now, known);
  // A file keeps its time when its folder is moved. An agent with a draft has read other bytes than these.
  for (auto const& path : known)
    if (auto const file = agent.draft ? nullptr : now.file_at(path);
        file && !changed.contains(path) && agent.log.is_outdated(path, *files.read(*file)))
      changed.insert(path);
  return changed;
}

/// The files that a parent hands down.
struct handed_files {
  file_view snapshot;
  std::set<std::string> merged; ///< The names of the drafts that are in it.
};

/// One spell of a child's work: its first, or one after a message or an interruption.
class spell {
public:
  spell(run_state& run, agent_record& record, admitted_child admitted, handed_files const& files,
        std::stop_token stop)
      : self_{run,
              *admitted.spec,
              admitted.limits,
              admitted.max_steps,
              std::move(admitted.files),
              record,
              {std::move(stop), run.cancel.deadline}},
        handed_(files) {
    auto& result = record.result;
    result.status = agent_status::running;
    result.role_type = admitted.spec->role_type;
    result.error = result.summary = "";
    result.data = nullptr;
    result.verdict.reset();
    result.judged.clear();
    result.checks.clear();
  }

  [[nodiscard]] agent_state& state() { return self_; }

  /// One of several attempts is then checked, if its parent `may_check`.
  void perform(any_model const& model, assignment const& work, bool may_check) {
    auto const& record = self_.record;
    auto const& options = self_.run.options;
    bool const is_attempt = record.task.attempts > 1 && !options.checks.empty();
    if (options.workers && !self_.dispatches())
      options.workers(self_, work, is_attempt && may_check);
    else
      run_agent(self_, model, work);

    bool const has_edits =
        !self_.files.changes().empty() || (record.draft && !own_part(record.draft).first.empty());
    if (!is_attempt || !has_edits || !self_.result.checks.empty()) return;
    if (may_check)
      self_.result.checks = self_.run_checks(self_.files, self_.run.check_names());
    else
      add_remark(self_.result, "its draft was not checked, because the checks were not approved");
  }

  void begin() {
    self_.cancel.check();
    self_.run.parked.fetch(self_.record);
    ++self_.record.spells;
    self_.emit("agent_started", {{"role", self_.who().role}});
  }

  /// Puts the drafts of its dependencies into its files. Returns what to tell it about them.
  std::string build_on() {
    auto note = take_given(dependencies_drafts());
    start_draft({});
    return note;
  }

  /// Puts its earlier draft into its files, which are now its parent's latest with its dependencies' latest
  /// drafts. Returns what to tell it.
  std::string take_up_again() {
    auto const& record = self_.record;
    auto const now = handed_.snapshot.beneath();
    std::set<std::string> changed;
    if (record.seen)
      changed = changed_between(*record.seen, *now);
    else
      changed = changed_while_away(*self_.run.files, record, *now);

    std::string news;
    std::vector<file_change> carried;
    auto latest = dependencies_drafts();
    if (!self_.run.with_reviews(
            [&](review_log& log) { return log.are_same(names_of(record.given), names_of(latest)); })) {
      for (auto const& [left, right] : {std::pair(record.given, latest), std::pair(latest, record.given)}) {
        auto const common = names_of(layers_in(right));
        for (auto const& layer : layers_in(left, {common.begin(), common.end()}))
          for (auto const& change : layer->changes) changed.insert(change.path);
      }
      if (record.draft) carried = own_part(record.draft).first;
      news = cat("The drafts that you depend on have changed since your last turn.\n\n", reports_note(self_));
      news += take_given(std::move(latest));
    } else if (record.draft && !lay({record.draft})) {
      auto [own, foundations] = own_part(record.draft);
      lay(foundations);
      carried = std::move(own);
    }
    auto const note = start_draft(carried);
    return news + moved_note(self_, changed) + note;
  }

  /// A draft is kept whatever became of its child. After this the record is the parent's.
  outcome_ptr finish(agent_result* copy = nullptr) && {
    auto& run = self_.run;
    auto& record = self_.record;
    auto& result = record.result;
    if (result.status == agent_status::cancelled && !run.stop.stop_requested())
      result.error = "its parent cancelled it, or ended first";
    // Dependants and the parent wait for the outcome, so a failure here must not skip the rest.
    settle(result, [&] {
      if (has_draft_) keep_draft();
    });
    run.with_reviews([&](review_log& log) {
      result.draft_version = log.latest_version(self_.who().run_id);
      if (result.verdict) result.judged = log.add_verdict(self_.who(), *result.verdict);
    });
    self_.room = nullptr;
    announce_end(run, "agent_finished", result);
    if (copy != nullptr) *copy = result;
    auto ended = outcome_for_others(record, self_.spec);
    run.parked.leave(record);
    run.agents.end(record, ended);
    // Only now, so that whoever sees the next child start knows that this one has ended.
    self_.slot = nullptr;
    return ended;
  }

private:
  /// Returns the latest drafts of its dependencies, and of the agents that those built on.
  [[nodiscard]] std::vector<draft_ptr> dependencies_drafts() const {
    std::vector<draft_ptr> drafts;
    for (auto const* const each : self_.record.dependencies)
      if (auto const draft = self_.run.agents.latest(*each)->draft) drafts.push_back(draft);
    auto const layers = layers_in(drafts);
    for (auto const& layer : layers)
      if (auto const newer = layer->changes.empty() ? nullptr : self_.run.agents.latest_draft_of(*layer);
          newer && !contains(layers, newer) && !contains(drafts, newer))
        drafts.push_back(newer);
    return drafts;
  }

  /// Applies its dependencies' drafts if they can be combined. Returns what to tell it about them.
  std::string take_given(std::vector<draft_ptr> latest) {
    auto const& drafts = self_.record.given = std::move(latest);
    if (drafts.empty()) return {};
    auto const diff_of = [&](std::span<draft_ptr const> some) {
      std::vector<file_change> edits;
      for (auto const& layer : layers_in(some))
        edits.insert(edits.end(), layer->changes.begin(), layer->changes.end());
      return diff_within(net_effect(edits), self_.files.scope());
    };
    bool const are_rivals = std::ranges::count_if(self_.record.dependencies, [](auto const* each) {
                              return each->task.attempts > 1;
                            }) > 1;
    if (are_rivals || !lay(drafts)) {
      std::string note = "These drafts cannot be combined, so none of them is in your files.\n";
      for (auto const& draft : drafts)
        note += cat("# Draft of ", draft->id, '\n', diff_of({&draft, 1}), '\n');
      return note;
    }
    if (!self_.spec.reviews)
      return "Your files already have the edits of the agents that you depend on; diff shows them.\n\n";
    // Drafts that have been merged add nothing to the parent's files.
    return cat(
        "# The change to review\nYour files already have it, and your verdict is on this diff. The diff tool "
        "also shows the user's own uncommitted work.\n",
        inherited_.empty() ? diff_of(drafts) : diff_within(inherited_, self_.files.scope()), "\n\n");
  }

  /// False, with nothing changed, if they conflict.
  bool lay(std::vector<draft_ptr> const& drafts) {
    if (drafts.empty()) return true;
    invocation merging{handed_.snapshot.draft(), {self_.who(), self_.cancel}, self_.run.resources, 0};
    try {
      merge_drafts(merging, drafts, handed_.merged);
    } catch (conflict_error const&) {
      return false;
    }
    under_ = drafts;
    inherited_ = merging.files.changes();
    self_.files = merging.files.frozen().narrowed(self_.record.task.allowed_paths);
    return true;
  }

  std::string start_draft(std::span<file_change const> carried) {
    self_.files.log() = self_.record.log;
    auto note = carry_over(self_, carried, under_);
    has_draft_ = true;
    return note;
  }

  /// The edits of this child's own spells that its parent does not have yet, and the drafts below those.
  [[nodiscard]] std::pair<std::vector<file_change>, std::vector<draft_ptr>>
  own_part(draft_ptr const& top) const {
    std::vector<file_change> edits;
    std::vector below{top};
    while (below.size() == 1 && below[0]->id == top->id && !handed_.merged.contains(below[0]->name)) {
      auto const layer = below[0];
      edits.insert(edits.begin(), layer->changes.begin(), layer->changes.end());
      below = layer->under;
    }
    return {net_effect(edits), std::move(below)};
  }

  void keep_draft() {
    auto& record = self_.record;
    auto& result = record.result;
    settle_misfits(self_);
    auto const edits = self_.own_draft();
    record.log = std::move(self_.files.log());
    record.seen = handed_.snapshot.beneath();
    record.draft = nullptr;
    result.changed_files.clear();
    result.patch.clear();
    if (!edits.empty() || !under_.empty()) {
      record.draft =
          share<draft_record const>(draft_record{record.task.id, self_.draft_name(), edits, under_});
      result.changed_files = paths_of(own_part(record.draft).first);
    }
    if (result.changed_files.empty()) return;
    inherited_.insert(inherited_.end(), edits.begin(), edits.end());
    auto whole = net_effect(inherited_);
    result.patch = to_patch(whole);
    self_.leave_branch(result, std::move(whole));
  }

  agent_state self_;
  handed_files const& handed_;
  std::vector<draft_ptr> under_;
  std::vector<file_change> inherited_;
  bool has_draft_ = false; ///< Until it does, the one in its record stands.
};

} // namespace remit::detail
