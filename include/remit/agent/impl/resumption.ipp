#pragma once

#include <remit/agent/impl/open_run.ipp>

#include <ranges>

/// What a resumed run does before its root goes on.
namespace remit::detail {

/// Where the options leave them open, the run stays on the files that it had.
inline void keep_to_same_files(run_options& options, past_run const& past) {
  if (options.repository == "." && !past.repository.empty()) options.repository = past.repository;
  if (options.allow.empty()) options.allow = past.opening.at("allow");
  if (options.base == "HEAD") options.base = past.opening.at("base");
  if (!options.revision) options.revision = decode<std::optional<std::string>>(past.opening.at("revision"));
}

/// Fits the recorded children onto the team. Throws `error` if it lacks one's role.
inline void adopt(run_state& run, agent_spec const& root) {
  std::map<std::string_view, agent_spec const*> specs{{run.id, &root}};
  for (auto& child : run.agents.all() | std::views::drop(1)) {
    auto& result = child.result;
    auto const& spec = role_named(*specs.at(result.agent.parent_run_id), child.task.role);
    specs[result.agent.run_id] = &spec;
    result.agent.role = spec.role;
    result.role_type = spec.role_type;
    if (result.status == agent_status::running) {
      result.status = agent_status::cancelled;
      result.error = "the run was interrupted";
      if (child.draft) result.changed_files = paths_of(child.draft->changes);
    }
    run.agents.end(child, outcome_for_others(child, spec));
  }
}

/// Throws `error` if work that is still open cannot go on under this root, with these paths.
inline void check_resumable(agent_state const& root) {
  if (root.record.draft && root.spec.publishes)
    throw error("that run left a draft, and so cannot go on under a root that publishes");
  auto open = root.record.unheard;
  open.push_back(&root.record);
  for (auto const* const agent : open)
    for (auto const& change :
         agent->draft ? std::span(agent->draft->changes) : std::span<file_change const>())
      if (!root.files.scope().contains(change.path))
        throw error(cat("the draft of ", agent->result.agent.id, " changes ", quote_path(change.path),
                        ", which is no longer allowed"));
}

inline bool is_as_left(repository const& files, file_ptr const& file, file_content const& left) {
  if (!file || !left) return !file && !left;
  return file->stamp.value_or(file_stamp{}).size <= max_file_bytes && *files.read(*file) == *left.bytes;
}

/// Gives the root back its draft, or the list of what it has published. Returns what to tell it.
inline std::string restore_root(agent_state& root, published_so_far const& published) {
  auto& run = root.run;
  auto& record = root.record;
  auto const now = root.files.draft().table();
  auto changed = changed_while_away(*run.files, record, *now);
  if (auto& past = record.interrupted; published.last_call == record.calls + 1 && !past.changed) {
    past.changed = published.last_files;
    record.merged.merge(past.merging);
    root.emit("transaction_committed", {{"files", published.last_files}, {"published", true}});
  }
  for (auto const& [path, content] : published.files) {
    if (root.spec.publishes) run.gate.note_published(path);
    if (is_as_left(*run.files, now->file_at(path), content))
      changed.erase(path);
    else if (!now->file_at(path))
      changed.insert(path);
  }

  // What has been applied since is no longer a draft.
  auto edits = record.draft ? record.draft->changes : std::vector<file_change>();
  std::erase_if(edits, [&](file_change const& edit) { return published.has(edit); });
  root.files.log() = record.log;
  auto const note = carry_over(root, edits);
  root.has_unchecked_changes =
      record.result.status != agent_status::completed && (!published.files.empty() || record.draft);
  return moved_note(root, changed) + note;
}

/// Records that the run goes on, once it is sure that it can. Returns what to tell the root.
inline std::string restore(open_run& opened) {
  auto const& spec = opened.spec;
  auto& run = opened.run;
  auto& root = opened.root;
  adopt(run, *spec);
  check_resumable(root);
  auto const published = run.files->is_checkout() ? published_by(run.place, run.id) : published_so_far{};
  // Merged drafts are no longer in the files if the run has been undone.
  bool const is_undone = spec->publishes && published.files.empty();
  if (is_undone) root.record.merged.clear();
  ++root.record.spells;
  opened.announce("run_resumed", {{"undone", is_undone}});
  return restore_root(root, published);
}

} // namespace remit::detail
