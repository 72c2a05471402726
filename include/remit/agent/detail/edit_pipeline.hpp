#pragma once

#include <remit/agent/detail/agent_checks.hpp>
#include <remit/agent/detail/draft_stack.hpp>
#include <remit/transaction/detail/gatekeeper.hpp>

namespace remit::detail {

/// Returns the exception that is being handled as the end of a transaction.
inline transaction_result current_refusal() {
  switch (current_kind()) {
  case error_kind::denied: return {transaction_status::denied, current_message()};
  case error_kind::rejected: return {transaction_status::rejected, current_message()};
  case error_kind::conflict: return {transaction_status::conflict, current_message()};
  default: return {transaction_status::failed, current_message()};
  }
}

/// Runs `action`, which returns the files that it changed, and gives its end as a value.
transaction_result transaction_result_of(auto action) try {
  return {transaction_status::committed, "", action()};
} catch (...) {
  return current_refusal();
}

/// Takes one agent's edits through the stages: propose, guard, approve, check, and then publish. An agent
/// that does not hold `modify` skips approval, and keeps the edits in its draft. Each stage throws to refuse.
class edit_pipeline {
public:
  edit_pipeline(agent_context const& agent, draft_stack& drafts, gatekeeper& gate, approvals& approver,
                agent_checks& checks, resource_map const& resources)
      : agent_(agent), drafts_(drafts), gate_(gate), approvals_(approver), checks_(checks),
        resources_(resources) {}

  /// Returns a private copy of the agent's files, for one tool call to read and edit.
  [[nodiscard]] invocation begin_call(std::size_t page = page_bytes) const {
    return {drafts_.files().fork(),
            {agent_.who(), agent_.cancel},
            resources_,
            agent_.limits.transaction_steps,
            page};
  }

  /// Makes a transaction of the call's edits. `args` are the call's arguments, as hooks have seen them.
  [[nodiscard]] transaction<stage::proposed> propose(std::string const& tool, json args,
                                                     invocation call) const {
    checks_.validate(call.checks);
    auto edits = gatekeeper::propose({agent_.who(), tool, std::move(args), std::move(call.steps),
                                      std::move(call.files), std::move(call.checks), agent_.cancel,
                                      agent_.record.answered_calls + 1});
    agent_.emit(events::transaction_proposed{tool, paths_of(edits.changes()), edits.diff()});
    return edits;
  }

  [[nodiscard]] transaction<stage::guarded> guard(transaction<stage::proposed> edits) const {
    return noting_abandonment([&] {
      agent_.enclosing.require(agent_.spec.publishes ? cap::modify::name : cap::draft::name);
      return gate_.guard(std::move(edits));
    });
  }

  [[nodiscard]] transaction<stage::approved> approve(transaction<stage::guarded> edits,
                                                     review_summary const& reviewed = {}) const {
    return noting_abandonment([&] {
      return gate_.approve(std::move(edits), [&](transaction_state& state) {
        auto pending = checks_.pending(state.draft, state.checks);
        if (approvals_.require_publication(agent_, state, pending, reviewed))
          state.approved_checks = std::move(pending);
      });
    });
  }

  /// Runs the transaction's checks and publishes it. Returns the changed files.
  std::vector<std::string> commit(transaction<stage::approved> edits, review_summary const& reviewed = {}) {
    return run_last_stage(std::vector(edits.changes()), [&] {
      agent_.enclosing.require(cap::modify::name);
      return gate_.commit(
          std::move(edits), [&](transaction_state& state) { prepare(state, reviewed); },
          [&] { agent_.emit(events::publication_waiting{}); });
    });
  }

  /// Takes a proposal through all the remaining stages. Returns the changed files.
  std::vector<std::string> commit_or_keep(transaction<stage::proposed> edits,
                                          review_summary const& reviewed = {}) {
    auto guarded = guard(std::move(edits));
    if (agent_.spec.publishes) return commit(approve(std::move(guarded), reviewed), reviewed);
    return run_last_stage(std::vector(guarded.changes()), [&] {
      return gate_.keep(std::move(guarded), [&](transaction_state& state) { prepare(state, reviewed); });
    });
  }

  /// Merges children's drafts, with those that they built on, as one transaction that runs every check.
  std::vector<std::string> merge(std::vector<std::string> const& ids, std::string_view overrule,
                                 run_ledger const& ledger) {
    auto const layers = layers_to_merge(ids, ledger);
    auto call = begin_call();
    std::string conflicts;
    for (auto const& layer : layers) {
      conflicts += merge_layer(call.files, layer->edits.changes(), layer->author->task.id);
      call.end_step("merge_draft", {{"id", layer->author->task.id}});
    }
    finish_merge(call, conflicts);

    auto names = names_of(layers);
    std::ranges::sort(names);
    review_summary const reviewed{
        ledger.with_reviews([&](review_log const& log) { return log.reviews_of(names); }),
        std::string(trim(overrule))};
    agent_.emit(events::merge_started{names, reviewed.overrule});
    auto proposed = propose(merge_tool, {{"ids", ids}}, std::move(call));
    noting_abandonment([&] { require_no_rejection(reviewed); });
    return commit_or_keep(std::move(proposed), reviewed);
  }

  /// Throws `conflict_error` if a merge into the call's files had `conflicts`. Otherwise adds every check to
  /// it.
  void finish_merge(invocation& call, std::string const& conflicts) const {
    if (!conflicts.empty())
      throw conflict_error("nothing was changed, and every draft is kept. The conflicts:" + conflicts);
    std::erase_if(call.steps, [](drafted_step const& step) { return step.changes.empty(); });
    if (agent_.spec.executes) call.checks = checks_.names();
  }

  /// Runs every check on the root's files, if those have changed since this was last called. Returns nothing
  /// if they have not. Throws `denied_error` if the checks are not approved.
  std::optional<std::vector<check_result>> check_changes() {
    auto const names = checks_.names();
    if (!std::exchange(has_unchecked_changes, false) || names.empty()) return std::nullopt;
    return agent_.noting_denial("run_check", [&] { return checks_.run(drafts_.files(), names); });
  }

  bool has_unchecked_changes = false;

private:
  static constexpr char const* merge_tool = "merge_drafts";

  /// Runs one stage, and records that the transaction ended there if the stage throws.
  auto noting_abandonment(auto const& stage) const -> decltype(stage()) try {
    return stage();
  } catch (blocked_error const& blocked) {
    agent_.emit(events::transaction_abandoned{blocked.what(), true});
    throw;
  } catch (...) {
    agent_.emit(events::transaction_abandoned{current_message()});
    throw;
  }

  /// Runs the last stage. That uses up the transaction, so `changes` must be a copy of its changes.
  std::vector<std::string> run_last_stage(std::span<file_change const> changes,
                                          std::function<file_view()> const& last_stage) {
    drafts_.accept(noting_abandonment(last_stage), changes);
    has_unchecked_changes = has_unchecked_changes || !changes.empty();
    return paths_of(changes);
  }

  [[nodiscard]] std::vector<layer_ptr> layers_to_merge(std::vector<std::string> const& ids,
                                                       run_ledger const& ledger) const {
    if (ids.empty()) throw error("give the ids of the children whose drafts to merge");
    std::vector<layer_ptr> drafts;
    for (auto const& id : ids) {
      auto const& child = agent_.record.child_named(id);
      if (ledger.is_running(child)) throw error(cat("'", id, "' is still at work; call wait_agents first"));
      if (!drafts.emplace_back(ledger.draft_of(child))) throw error(cat("'", id, "' has no draft"));
    }
    require_no_open_review(layers_in(drafts, agent_.record.merged), ledger);
    // Merged layers are normally skipped. If every named draft is merged already, the agent must want it back
    // after undoing it, so those top layers are merged again.
    auto merged = agent_.record.merged;
    if (std::ranges::all_of(drafts, [&](layer_ptr const& draft) { return merged.contains(draft->name); }))
      for (auto const& draft : drafts) merged.erase(draft->name);
    return layers_in(drafts, std::move(merged));
  }

  /// Throws `error` if a reviewer that is queued or at work depends on one of the layers, directly or not,
  /// and so may yet reject it.
  void require_no_open_review(std::span<layer_ptr const> layers, run_ledger const& ledger) const {
    for (auto const& [id, child] : agent_.record.children) {
      if (!child->spec->reviews || !ledger.is_running(*child)) continue;
      record_list needed{child};
      for (std::size_t at = 0; at < needed.size(); ++at)
        for (auto const* const each : ledger.dependencies_of(*needed[at]))
          if (!contains(needed, each)) needed.push_back(each);
      if (std::ranges::any_of(layers,
                              [&](layer_ptr const& layer) { return contains(needed, layer->author); }))
        throw error(cat("'", id, "' has yet to give its verdict; call wait_agents first"));
    }
  }

  static void require_no_rejection(review_summary const& reviewed) {
    std::vector<std::string> standing;
    for (auto const& each : reviewed.reviews)
      if (each.blocks) standing.push_back(to_string(each));
    if (!standing.empty() && reviewed.overrule.empty())
      throw error(cat("nothing was changed, because ", join(standing, ", and "),
                      ". A rejection stands until a later version is accepted: have the author mend the "
                      "draft, and the reviewer look again. If the rejection is wrong, say why in overrule"),
                  error_kind::rejected);
  }

  /// Does what must come just before a transaction is published or kept.
  void prepare(transaction_state const& edits, review_summary const& reviewed) const {
    require_passing_checks(edits, reviewed);
    if (agent_.is_root()) keep_ignored_files_hidden(edits.changes);
  }

  /// Throws `error` unless the transaction's checks pass. In a merge, a check that fails is also run without
  /// the drafts. An overrule excuses it if it fails there too.
  void require_passing_checks(transaction_state const& edits, review_summary const& reviewed) const {
    if (edits.checks.empty()) return;
    auto results = checks_.run(edits.draft, edits.checks, edits.approved_checks);
    if (all_passed(results)) return;
    // What the drafts have built must not be there when the checks run without them.
    if (edits.tool == merge_tool) checks_.close();
    std::vector<std::string> old_failures;
    for (auto const& each : results)
      if (edits.tool == merge_tool && !each.passed() && !checks_.passes(drafts_.files(), each.name))
        old_failures.push_back(each.name);
    if (!reviewed.overrule.empty()) {
      std::erase_if(results, [&](check_result const& each) { return contains(old_failures, each.name); });
      old_failures.clear();
    }
    if (all_passed(results)) return;
    throw error(
        cat(old_failures.empty()
                ? "nothing was changed, because "
                : cat("nothing was changed. These checks fail without the draft too, so overrule would excuse them: ",
                      join(old_failures, ", "), ". With the draft, "),
            describe(results)),
        error_kind::check);
  }

  /// Keeps ignored files hidden if the changes edit the ignore rules, both in this process and after a
  /// resumption.
  void keep_ignored_files_hidden(std::span<file_change const> changes) const {
    auto& source = drafts_.files().source();
    auto const hidden = source.hidden_before(changes);
    if (hidden.empty()) return;
    source.keep_ignoring(hidden);
    agent_.emit(events::paths_hidden{map_to_vector(hidden, quote_path)});
  }

  agent_context const& agent_;
  draft_stack& drafts_;
  gatekeeper& gate_;
  approvals& approvals_;
  agent_checks& checks_;
  resource_map const& resources_;
};

} // namespace remit::detail
