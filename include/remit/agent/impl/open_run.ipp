#pragma once

#include <remit/agent/impl/equipment.ipp>

namespace remit::detail {

/// A run and its root.
struct open_run {
  /// Call `announce` next.
  open_run(spec_ptr team, run_options options, resource_map resources, past_run past = {})
      : spec(std::move(team)), run(*spec, std::move(options), std::move(resources), std::move(past)),
        root{run,
             *spec,
             spec->limits(default_limits).lowered_to(run.options.limits),
             run.options.budget.root_steps,
             first_view(),
             run.agents.root(),
             run.cancel} {
    root.result.role_type = spec->role_type;
  }

  void announce(std::string type = "run_started", json data = json::object()) const {
    auto const& given = run.options;
    data.update({{"format", event_format},
                 {"role", spec->role},
                 {"instruction", run.without_keys(given.instruction)},
                 {"allow", given.allow},
                 {"revision", encode(given.revision)},
                 {"base", given.base},
                 {"metadata", given.metadata}});
    // A run with a fixed id is a test, whose events must not depend on where and when it ran.
    if (auto const mark = run.files->mark(); given.determinism.run_id.empty())
      data.update({{"repository", quote_path(run.files->root().native())},
                   {"head", run.gate.head()},
                   {"mark", {{"time", mark.time}, {"tree", mark.tree}}}});
    root.emit(std::move(type), std::move(data));
    if (auto const& found = run.recovered)
      root.emit("recovered", {{"of", found->run_id}, {"files", found->files}, {"finished", found->finished}});
  }

  /// Lets the model drive the root. A run that had completed needs a task to go on.
  run_result drive(any_model const& model, assignment work) {
    if (root.record.tasks.empty()) work.task += scope_note(root.files.scope());
    if (auto& so_far = root.result; so_far.status != agent_status::completed || !work.task.empty()) {
      if (so_far.status == agent_status::completed) so_far.checks.clear();
      so_far.status = agent_status::running;
      so_far.error = so_far.summary = "";
      settle(so_far, [&] { run_agent(root, model, work); });
    }
    settle_misfits(root);
    auto last = report();
    root.leave_branch(last, root.own_draft());
    announce_end(run, "run_finished", last);
    return result(last);
  }

  /// The root's result so far, with the files that it has changed.
  [[nodiscard]] agent_result report() const {
    auto all = root.result;
    auto const drafted = root.own_draft();
    all.changed_files = spec->publishes ? run.gate.published() : paths_of(drafted);
    all.patch = to_patch(drafted);
    return all;
  }

  [[nodiscard]] run_result result(agent_result const& of_root) const {
    auto all = run.result(of_root);
    all.draft = root.own_draft();
    return all;
  }

  [[nodiscard]] file_view first_view() const {
    auto const* const outer = tool_call_scope::current();
    bool const shares_files = outer != nullptr && outer->files.source().root() == run.files->root();
    auto view =
        file_view(run.files, shares_files ? outer->files.scope() : path_scope()).narrowed(run.options.allow);
    return spec->live ? view : view.frozen();
  }

  spec_ptr spec;
  run_state run;
  agent_state root;
  std::mutex mutex;
  bool is_busy = false;
  run_result before_call;
};

/// `open` fills in the run, and returns the root's assignment. Every failure is in the result.
template <class Open>
run_result open_and_drive(any_model const& model, Open open) {
  std::optional<open_run> opened;
  assignment work;
  agent_result opening;
  settle(opening, [&] { work = open(opened); });
  if (opened && opening.status == agent_status::running) return opened->drive(model, std::move(work));
  return {opening.status, opening.error};
}

} // namespace remit::detail
