#pragma once

#include <remit/agent/impl/toolbox.ipp>
#include <remit/workspace/merge.hpp>

#include <set>

/// Children's drafts, and their way into a parent's files.
namespace remit::detail {

/// Merges each draft once, after those that it was built on. Throws `conflict_error` with every conflict.
/// Returns `seen`, the drafts that the files have already, with these added.
inline std::set<draft_ptr> merge_drafts(invocation& call, std::span<draft_ptr const> drafts,
                                        std::set<draft_ptr> seen = {}) {
  std::string conflicts;
  std::vector<std::pair<draft_ptr, bool>> pending; // each with whether those under it are done
  for (auto each = drafts.rbegin(); each != drafts.rend(); ++each) pending.emplace_back(*each, false);
  while (!pending.empty()) {
    auto const [draft, is_ready] = std::move(pending.back());
    pending.pop_back();
    if (is_ready) {
      conflicts += merge_changes(call.files, draft->changes, draft->id);
      call.end_step("merge_draft", {{"id", draft->id}});
    } else if (draft && seen.insert(draft).second) {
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
  std::vector<std::string_view> known;
  for (auto const& [id, draft] : self.children)
    if (draft) known.push_back(id);
  if (ids.empty()) throw error("give the ids of the children whose drafts to merge");
  std::vector<draft_ptr> drafts;
  for (auto const& id : ids) {
    if (!contains(known, id))
      throw error(cat("you have no child '", utf8_prefix(id, 80),
                      "' with a draft; those with one are: ", join(known, ", ")));
    drafts.push_back(self.children.at(id));
  }
  auto call = self.begin_call();
  auto merged = merge_drafts(call, drafts, self.merged);
  if (self.spec.executes) call.checks = self.run.check_names();
  auto paths = self.conclude(self.propose("merge_drafts", {{"ids", ids}}, std::move(call)));
  self.merged = std::move(merged);
  return paths;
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
