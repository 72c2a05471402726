#pragma once

#include <remit/agent/detail/activation.hpp>
#include <remit/agent/detail/notes_reader.hpp>

#include <atomic>

namespace remit::detail {

/// Drives a run and its root, from the opening event to the result.
class root_agent {
public:
  /// Opens the repository, and emits `run_started`. With the ledger of an earlier run, it emits `run_resumed`
  /// instead, or throws `error` if that run cannot go on under this team with these options.
  root_agent(spec_ptr team, run_options options, resource_map resources,
             std::unique_ptr<run_ledger> past = std::make_unique<run_ledger>(), std::string head = {})
      : team_(options.shell == shell_access::off || options.revision ? without_commands(team)
                                                                     : std::move(team)),
        run_(*team_, std::move(options), std::move(resources), std::move(past), std::move(head)),
        published_(run_.is_resumed && run_.files->is_checkout() ? published_by(run_.place, run_.id)
                                                                : published_state{}),
        agent(open(first_view())) {}

  /// Lets the model drive the root to its end. A run that had completed goes on only if it has a `task`.
  run_result drive(any_model const& model, std::string task) {
    auto const& root = agent.context;
    if (root.record.tasks.empty()) task += prompts::allowed_paths(agent.drafts.files().scope());
    auto ending = root.record.result;
    bool const had_completed = ending.status == agent_status::completed;
    assignment work{agent.system_prompt(), std::move(task), {}, run_.options.images};
    if (!had_completed || !work.task.empty())
      ending = {.checks = had_completed ? std::vector<check_result>() : ending.checks};
    capture_status(ending, [&] {
      if (run_.is_resumed)
        work.note = restore_files(had_completed, room_in(model.traits(root.who()).context_tokens));
      if (ending.status == agent_status::running) ending = agent.run_loop(model, work, ending);
    });

    ending = with_totals(std::move(ending), root.record.result);
    agent.drafts.drop_conflicting_edits(ending);
    agent.drafts.hand_in(ending, {}, run_.options.branch_prefix);
    if (team_->publishes) ending.changed_files = run_.gate.published();
    root.emit(events::run_finished{std::move(ending)});
    return result();
  }

  /// Returns what has happened so far. Any thread may call this, and so may a listener.
  [[nodiscard]] run_result result() const {
    auto all = run_.ledger->totals();
    auto& root = all.agents.front();
    all.changed_files = run_.gate.published();
    if (root.status == agent_status::running) {
      root.changed_files = team_->publishes ? all.changed_files : paths_of(all.draft);
      root.patch = to_patch(all.draft);
    }
    all.status = root.status;
    all.error = root.error;
    all.error_kind = root.error_kind;
    all.summary = root.summary;
    all.patch = root.patch;
    for (auto const* const child : run_.ledger->unmerged_children(agent.context.record))
      all.unmerged_drafts.push_back(child->task.id);
    if (auto const failure = run_.stream.failure()) {
      all.status = agent_status::failed;
      all.error = *failure;
      all.error_kind = error_kind::other;
    }
    return all;
  }

private:
  /// Tells whether any agent of the team reads files, and may read them here.
  [[nodiscard]] bool may_tell_of_files(agent_spec const& member) const {
    if (!run_.enclosing.give(cap::read::name) || !enclosing_scope(*run_.files).is_everything()) return false;
    return member.reads() || std::ranges::any_of(member.children, [&](child_spec const& child) {
             return may_tell_of_files(*child.spec);
           });
  }

  [[nodiscard]] file_view first_view() const {
    auto view = file_view(run_.files, enclosing_scope(*run_.files)).narrowed(run_.options.allow);
    return team_->live ? view : view.frozen();
  }

  /// Returns `metadata` with null in place of each member that has a secret in it. Redacting the text would
  /// not do, because a program that reads a command back to resume the run would then run another command.
  [[nodiscard]] json without_secrets(json metadata) const {
    auto const is_secret = [&](json const& value) {
      return value.is_string() && run_.files->find_secret("", value.get<std::string>()) != secret_kind::none;
    };
    if (!metadata.is_object()) return std::ranges::any_of(metadata.flatten(), is_secret) ? json() : metadata;
    for (auto& member : metadata) member = without_secrets(std::move(member));
    return metadata;
  }

  active_agent open(file_view files) {
    auto const& given = run_.options;
    auto const mark = run_.files->mark();
    events::run_opening opening{event_format,
                                team_->role,
                                run_.files->settings().secrets.redact(given.instruction),
                                given.allow,
                                given.revision,
                                given.base,
                                without_secrets(given.metadata)};
    // A run with a fixed id is a test, whose events must not depend on where and when it ran.
    if (given.determinism.run_id.empty()) {
      opening.repository = quote_path(run_.files->root().native());
      opening.head = run_.gate.head();
      opening.mark = {mark.time, mark.tree};
    }

    if (may_tell_of_files(*team_))
      run_.notes = read_project_notes(run_.files, given, run_.gate.head(), published_.originals);

    agent_identity const who{"root", team_->role, run_.id};
    run_.ledger->bind(*team_);
    if (run_.is_resumed) {
      require_resumable(files.scope());
      run_.stream.emit(who,
                       events::run_resumed{std::move(opening), team_->publishes && published_.files.empty()});
    } else {
      run_.stream.emit(who, events::run_started{std::move(opening)});
    }
    if (auto const& found = run_.recovered)
      run_.stream.emit(who, events::recovered{{}, found->run_id, found->files, found->finished});
    return {run_,
            {run_.ledger->root(), *team_, team_->limits(default_limits).lowered_to(given.limits),
             given.budget.root_steps, run_.cancel, run_.stream, run_.enclosing},
            std::move(files)};
  }

  /// Throws `error` if work that is still open cannot go on under this root, within `scope`.
  void require_resumable(path_scope const& scope) const {
    auto const& root = run_.ledger->root();
    if (team_->publishes && !root.newest_edits().empty())
      throw error("that run left a draft, and so cannot go on under a root that publishes");
    auto open = root.pending_reports;
    open.push_back(&root);
    for (auto const* const each : open)
      for (auto const& change : each->newest_edits())
        if (!scope.contains(change.path))
          throw error(cat("the draft of ", each->identity.id, " changes ", quote_path(change.path),
                          ", which is no longer allowed"));
  }

  [[nodiscard]] bool is_as_published(file_ptr const& file, file_content const& content) const {
    if (!file || !content) return !file && !content;
    return file->stamp.value_or(file_stamp{}).size <= max_file_bytes &&
           *run_.files->read(*file) == *content.bytes;
  }

  /// Gives a resumed root back its draft, or the list of what it has published. Returns what to tell it.
  std::string restore_files(bool had_completed, std::size_t room) {
    auto const& record = agent.context.record;
    auto const now = agent.drafts.files().fork().table();
    auto changed = changed_while_away(*run_.files, record, *now);
    // The journal is ahead of the events if the run was killed while it published.
    if (published_.last_call == record.answered_calls + 1 && !record.call.changed)
      agent.context.emit(events::transaction_committed{published_.last_files, true});
    for (auto const& [path, content] : published_.files) {
      if (team_->publishes) run_.gate.note_published(path);
      if (is_as_published(now->file_at(path), content))
        changed.erase(path);
      else if (!now->file_at(path))
        changed.insert(path);
    }

    // Edits that `remit apply` has published since are no longer part of the draft.
    auto edits = record.newest_edits();
    std::erase_if(edits, [&](file_change const& edit) { return published_.has(edit); });
    agent.drafts.files().log() = record.reads;
    agent.drafts.open_layer(edits);
    agent.edits.has_unchecked_changes = !had_completed && (!published_.files.empty() || record.draft);
    return prompts::changed_files(agent.context, agent.drafts, changed, room);
  }

  spec_ptr team_;
  run_context run_;
  published_state published_; ///< What the journal has of this run from before it was resumed.

public:
  active_agent agent;
  std::atomic<bool> is_in_call = false; ///< One of a session's members is running.
};

/// Calls `open_and_drive`, and turns a failure to open the run into its result.
run_result result_of_run(auto open_and_drive) {
  run_result result;
  agent_result failure;
  capture_status(failure, [&] { result = open_and_drive(); });
  if (failure.status == agent_status::running) return result;
  return {.status = failure.status, .error = failure.error, .error_kind = failure.error_kind};
}

} // namespace remit::detail
