#pragma once

#include <remit/agent/impl/toolbox.ipp>
#include <remit/workspace/merge.hpp>

#include <set>

/// Children's drafts, and their way into a parent's files.
namespace remit::detail {

/// Merges each draft once, after those that it was built on. Throws `conflict_error` with every conflict.
inline void merge_drafts(invocation& call, std::span<draft_ptr const> drafts) {
  std::string conflicts;
  std::set<draft_record const*> seen;
  std::vector<std::pair<draft_ptr, bool>> pending; // each with whether those under it are done
  for (auto each = drafts.rbegin(); each != drafts.rend(); ++each) pending.emplace_back(*each, false);
  while (!pending.empty()) {
    auto const [draft, is_ready] = std::move(pending.back());
    pending.pop_back();
    if (is_ready) {
      conflicts += merge_changes(call.files, draft->changes, draft->id);
      call.end_step("merge_draft", {{"id", draft->id}});
    } else if (draft && seen.insert(draft.get()).second) {
      pending.emplace_back(draft, true);
      for (auto each = draft->under.rbegin(); each != draft->under.rend(); ++each)
        pending.emplace_back(*each, false);
    }
  }
  std::erase_if(call.steps, [](drafted_step const& step) { return step.changes.empty(); });
  if (!conflicts.empty())
    throw conflict_error("nothing was changed, and every draft is kept. The conflicts:" + conflicts);
}

/// A merge runs every check.
inline void merge_children(agent_state const& self, invocation& call, std::span<std::string const> ids) {
  if (ids.empty()) throw error("give the ids of the children whose drafts to merge");
  std::vector<draft_ptr> drafts;
  for (auto const& id : ids) {
    auto const found = self.children.find(id);
    if (found == self.children.end() || !found->second)
      throw error(cat("you have no child '", utf8_prefix(id, 80), "' with a draft"));
    drafts.push_back(found->second);
  }
  merge_drafts(call, drafts);
  if (self.spec.executes) call.checks = self.run.check_names();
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
        auto call = self.begin_call();
        merge_children(self, call, read_checked<merge_args>(args).ids);
        return "done" + self.changes_note(self.conclude(self.propose("merge_drafts", args, std::move(call))));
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
