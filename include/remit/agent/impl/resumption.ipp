#pragma once

#include <remit/agent/impl/spell.ipp>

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

/// Gives the root back its draft, or the list of what it has published. Returns what to tell it.
inline std::string restore_root(agent_state& root) {
  auto& run = root.run;
  auto& record = root.record;
  adopt(run, root.spec);
  std::set<std::string> changed;
  auto const now = root.files.draft().table();
  if (record.mark) changed = run.files->changed_since(*record.mark, *now, record.log.paths());

  auto const published =
      root.spec.publishes && run.files->is_checkout() ? published_by(run.place, run.id) : published_so_far{};
  if (published.last_call == record.calls + 1) record.interrupted.changed = published.last_files;
  for (auto const& [path, content] : published.files) {
    run.gate.note_published(path);
    auto const file = now->file_at(path);
    bool const is_as_left = file ? content && file->stamp.value_or(file_stamp{}).size <= max_file_bytes &&
                                       *run.files->read(*file) == *content.bytes
                                 : !content;
    if (is_as_left)
      changed.erase(path);
    else if (!file)
      changed.insert(path);
  }

  if (record.draft && root.spec.publishes)
    throw error("that run left a draft, and so cannot go on under a root that publishes");
  root.files.log() = record.log;
  auto const note = carry_over(root, record.draft ? record.draft->changes : std::vector<file_change>());
  root.has_unchecked_changes =
      record.result.status != agent_status::completed && (!published.files.empty() || record.draft);
  return moved_note(root, changed) + note;
}

} // namespace remit::detail
