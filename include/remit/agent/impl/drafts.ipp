#pragma once

#include <remit/agent/impl/briefing.ipp>
#include <remit/agent/impl/toolbox.ipp>
#include <remit/workspace/merge.hpp>

#include <set>

/// Children's drafts, and their way into a parent's files.
namespace remit::detail {

/// Merges each draft once, after those that it was built on. Throws `conflict_error` with every conflict.
/// Returns `seen`, the names of the drafts that the files have already, with these added.
inline std::set<std::string> merge_drafts(invocation& call, std::span<draft_ptr const> drafts,
                                          std::set<std::string> seen = {}) {
  std::string conflicts;
  for (auto const& draft : layers_in(drafts, seen)) {
    for (auto const& [change, why] : merge_changes(call.files, draft->changes, draft->id))
      conflicts += cat('\n', quote_path(change.path), ", from ", draft->id, ": ", why);
    call.end_step("merge_draft", {{"id", draft->id}});
    seen.insert(draft->name);
  }
  std::erase_if(call.steps, [](drafted_step const& step) { return step.changes.empty(); });
  if (!conflicts.empty())
    throw conflict_error("nothing was changed, and every draft is kept. The conflicts:" + conflicts);
  return seen;
}

inline void check_not_rejected(review_summary const& reviewed) {
  std::vector<std::string> standing;
  for (auto const& each : reviewed.reviews)
    if (each.blocks) standing.push_back(to_string(each));
  if (!standing.empty() && reviewed.overrule.empty())
    throw rejected_error(
        cat("nothing was changed, because ", join(standing, ", and "),
            ". A rejection stands until a later version is accepted: have the author mend the "
            "draft, and the reviewer look again. If the rejection is wrong, say why in overrule"));
}

/// One transaction, which runs every check. Returns the changed files.
inline std::vector<std::string> merge_children(agent_state& self, std::vector<std::string> const& ids,
                                               std::string_view overrule) {
  if (ids.empty()) throw error("give the ids of the children whose drafts to merge");
  std::vector<draft_ptr> drafts;
  for (auto const& id : ids) {
    auto const& child = self.child_named(id);
    if (self.run.agents.is_running(child))
      throw error(cat("'", id, "' is still at work; call wait_agents first"));
    if (!drafts.emplace_back(self.run.agents.latest(child)->draft))
      throw error(cat("'", id, "' has no draft"));
  }
  auto call = self.begin_call();
  // To ask again for what has all been merged is to say that the files may have lost it.
  auto seen = self.record.merged;
  if (std::ranges::all_of(drafts, [&](draft_ptr const& draft) { return seen.contains(draft->name); }))
    for (auto const& draft : drafts) seen.erase(draft->name);
  auto merged = merge_drafts(call, drafts, seen);
  std::erase_if(merged, [&](std::string const& name) { return seen.contains(name); });
  if (self.spec.executes) call.checks = self.run.check_names();
  review_summary const reviewed{
      self.run.with_reviews([&](review_log& log) { return log.reviews_of({merged.begin(), merged.end()}); }),
      std::string(trim(overrule))};
  self.emit("merge_started", {{"drafts", merged}, {"overrule", reviewed.overrule}});
  auto proposed = self.propose("merge_drafts", {{"ids", ids}}, std::move(call), &reviewed);
  self.noting_abandonment([&] { check_not_rejected(reviewed); });
  auto paths = self.conclude(std::move(proposed), reviewed);
  self.record.merged.merge(merged);
  return paths;
}

/// Makes an agent's earlier edits anew, on files that may have moved since, as the start of its draft.
/// Returns what to tell it of those that no longer fit.
inline std::string carry_over(agent_state& self, std::span<file_change const> edits,
                              std::span<draft_ptr const> under = {}) {
  for (auto& conflict : merge_changes(self.files, edits, "your draft"))
    self.misfits.push_back(std::move(conflict.change));
  std::ignore = self.files.take_recent();
  if (self.record.draft || !under.empty() || !self.record.given.empty())
    self.log_edits("draft_changed", self.own_draft(),
                   {{"under", names_of(under)}, {"given", names_of(self.record.given)}});
  if (self.misfits.empty()) return {};
  return cat(
      "These edits of yours conflict with newer ones, and are not in your files. Make them again where they are still needed.\n",
      diff_within(self.misfits, self.files.scope()), '\n');
}

/// An agent that was told of its misfits, and completed without them, has given them up. Any other keeps them
/// in its draft, so that no work is lost.
inline void settle_misfits(agent_state& self) {
  if (self.misfits.empty() || self.result.status != agent_status::completed ||
      self.steps_left() == self.max_steps)
    return;
  auto given_up = std::exchange(self.misfits, {});
  for (auto& change : given_up) std::swap(change.before, change.after);
  self.log_edits("draft_changed", given_up, json::object());
  add_remark(self.result, "its earlier edits conflicted with newer ones, and are left out, in " +
                              join(paths_of(given_up), ", "));
}

struct merge_args {
  BOOST_HANA_DEFINE_STRUCT(merge_args, (std::vector<std::string>, ids), (std::string, overrule));
  static constexpr std::array descriptions{field_note{
      "overrule",
      "Only to merge despite a rejection, or a check that fails without the drafts too: your reason, which the operator reads",
      true}};
};

inline void add_merge_drafts(toolbox& tools, agent_state& self) {
  tools.add(
      "merge_drafts",
      "Merge children's drafts, and those that they built on, into your files as one transaction, after every "
      "check passes. A draft changes nothing until you do.",
      schema_of<merge_args>(), [&self](json const& given) {
        auto const args = read_checked<merge_args>(given);
        return cat("done", self.changes_note(merge_children(self, args.ids, args.overrule)));
      });
}

} // namespace remit::detail
