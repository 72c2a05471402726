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
  std::vector<std::pair<draft_ptr, bool>> pending; // each with whether those under it are done
  for (auto each = drafts.rbegin(); each != drafts.rend(); ++each) pending.emplace_back(*each, false);
  while (!pending.empty()) {
    auto const [draft, is_ready] = std::move(pending.back());
    pending.pop_back();
    if (is_ready) {
      for (auto const& [change, why] : merge_changes(call.files, draft->changes, draft->id))
        conflicts += cat('\n', quote_path(change.path), ", from ", draft->id, ": ", why);
      call.end_step("merge_draft", {{"id", draft->id}});
    } else if (draft && seen.insert(draft->name).second) {
      pending.emplace_back(draft, true);
      for (auto each = draft->under.rbegin(); each != draft->under.rend(); ++each)
        pending.emplace_back(*each, false);
    }
  }
  std::erase_if(call.steps, [](drafted_step const& step) { return step.changes.empty(); });
  if (!conflicts.empty())
    throw conflict_error("nothing was changed, and every draft is kept. The conflicts:" + conflicts);
  return seen;
}

/// One transaction, which runs every check. Returns the changed files.
inline std::vector<std::string> merge_children(agent_state& self, std::vector<std::string> const& ids) {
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
  auto merged = merge_drafts(call, drafts, self.record.merged);
  if (self.spec.executes) call.checks = self.run.check_names();
  auto paths = self.conclude(self.propose("merge_drafts", {{"ids", ids}}, std::move(call)));
  std::erase_if(merged, [&](std::string const& name) { return !self.record.merged.insert(name).second; });
  self.emit("drafts_merged", {{"drafts", merged}});
  return paths;
}

/// Makes an agent's earlier edits anew, on files that may have moved since, as the start of its draft.
/// Returns what to tell it of those that no longer fit, and so are left out.
inline std::string carry_over(agent_state& self, std::span<file_change const> edits,
                              std::span<draft_ptr const> under = {}) {
  std::vector<file_change> dropped;
  for (auto& conflict : merge_changes(self.files, edits, "your draft"))
    dropped.push_back(std::move(conflict.change));
  auto names = json::array();
  for (auto const& draft : under) names.push_back(draft->name);
  auto const made = net_effect(self.files.take_recent());
  if (self.record.draft || !under.empty())
    self.log_edits("draft_started", made, {{"under", std::move(names)}});
  if (dropped.empty()) return {};
  self.dropped = paths_of(dropped);
  return cat(
      "These edits of yours conflict with newer ones, and are no longer in your files. Make them again.\n",
      diff_within(dropped, self.files.scope()), '\n');
}

struct merge_args {
  BOOST_HANA_DEFINE_STRUCT(merge_args, (std::vector<std::string>, ids));
};

inline void add_merge_drafts(toolbox& tools, agent_state& self) {
  tools.add(
      "merge_drafts",
      "Merge children's drafts, and those that they built on, into your files as one transaction, after every "
      "check passes. A draft changes nothing until you do.",
      schema_of<merge_args>(), [&self](json const& args) {
        return cat("done", self.changes_note(merge_children(self, read_checked<merge_args>(args).ids)));
      });
}

inline void add_run_check(toolbox& tools, agent_state& self) {
  auto schema = schema_of<check_args>();
  schema["name"].choices = self.run.check_names();
  tools.add("run_check",
            "Run one of the operator's checks on your files, in a sandbox. Nothing that it writes is kept.",
            std::move(schema), [&self](json const& args) {
              std::vector const names{read_checked<check_args>(args).name};
              self.approve_checks(names);
              return require_passed(self.run_checks(self.files.draft(), names));
            });
}

} // namespace remit::detail
