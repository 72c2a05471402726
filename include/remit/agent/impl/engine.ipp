#pragma once

#include <remit/agent/engine.hpp>
#include <remit/agent/impl/equipment.ipp>
#include <remit/agent/impl/resumption.ipp>

namespace remit::detail {

struct engine::state {
  /// What events, hooks and approvals call a transaction that a program makes itself.
  static constexpr char const* tool = "transaction";

  state(spec_ptr team, run_options options, resource_map resources, past_run past = {})
      : spec(std::move(team)), is_resumed(!past.records.empty()),
        run(*spec, std::move(options), std::move(resources), std::move(past)),
        root{run,
             *spec,
             spec->limits(default_limits).lowered_to(run.options.limits),
             run.options.budget.root_steps,
             first_view(),
             run.agents.root(),
             run.cancel} {
    auto const& given = run.options;
    json data{{"format", event_format},
              {"role", spec->role},
              {"instruction", given.instruction},
              {"allow", given.allow},
              {"revision", encode(given.revision)},
              {"base", given.base},
              {"metadata", given.metadata}};
    // A run with a fixed id is a test, whose events must not depend on where and when it ran.
    if (auto const mark = run.files->mark(); given.determinism.run_id.empty())
      data.update({{"repository", quote_path(run.files->root().native())},
                   {"mark", {{"time", mark.time}, {"tree", mark.tree}}}});
    published_so_far published;
    if (is_resumed) {
      adopt(run, *spec);
      check_resumable(root);
      if (run.files->is_checkout()) published = published_by(run.place, run.id);
      // Merged drafts are no longer in the files if the run has been undone.
      data["undone"] = spec->publishes && published.files.empty();
      if (data["undone"] == true) root.record.merged.clear();
      ++root.record.spells;
    }
    root.result.role_type = spec->role_type;
    root.emit(is_resumed ? "run_resumed" : "run_started", std::move(data));
    if (auto const& found = run.recovered)
      root.emit("recovered", {{"of", found->run_id}, {"files", found->files}, {"finished", found->finished}});
    if (is_resumed) moved = restore_root(root, published);
  }

  /// Lets the model drive the root. A run that had completed needs a `task` to go on.
  run_result drive(any_model const& model, std::string task) {
    if (root.record.tasks.empty()) task += scope_note(root.files.scope());
    if (auto& so_far = root.result; so_far.status != agent_status::completed || !task.empty()) {
      if (so_far.status == agent_status::completed) so_far.checks.clear();
      so_far.status = agent_status::running;
      so_far.error = so_far.summary = "";
      settle(so_far, [&] { run_agent(root, model, {std::move(task), moved}); });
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
    file_view view(run.files, path_scope().narrowed(run.options.allow));
    return spec->live ? view : view.frozen();
  }

  spec_ptr spec;
  bool is_resumed;
  run_state run;
  agent_state root;
  std::string moved; ///< What to tell a resumed root about its files.
};

REMIT_DECL engine::engine(spec_ptr root, run_options options, resource_map resources)
    : state_(std::make_unique<state>(std::move(root), std::move(options), std::move(resources))) {}

REMIT_DECL engine::engine(engine&&) noexcept = default;
REMIT_DECL engine& engine::operator=(engine&&) noexcept = default;
REMIT_DECL engine::~engine() = default;

REMIT_DECL run_result engine::run(spec_ptr root, any_model const& model, run_options options,
                                  resource_map resources, run_history* history) {
  std::optional<state> opened;
  agent_result opening;
  auto task = trim(options.instruction).empty() ? "" : options.instruction;
  settle(opening, [&] {
    past_run past;
    if (history != nullptr) {
      past = std::move(*history).take();
      keep_to_same_files(options, past);
      if (past.records.front().tasks.empty()) task = cat(past.instruction, task.empty() ? "" : "\n\n", task);
    } else if (task.empty()) {
      throw error("the instruction is empty");
    }
    opened.emplace(std::move(root), std::move(options), std::move(resources), std::move(past));
  });
  return opened ? opened->drive(model, std::move(task)) : run_result{opening.status, opening.error};
}

REMIT_DECL agent_result engine::message(any_model const& model, std::string const& id,
                                        std::string const& text) {
  if (trim(text).empty()) throw error("the message is empty");
  return revive(state_->root, model, state_->root.child_named(id), text);
}

REMIT_DECL dispatch_result engine::dispatch(any_model const& model, dispatch_plan const& plan,
                                            instruction_writer instruct) {
  auto& root = state_->root;
  return root.noting_denial("dispatch_subagents", [&] {
    if (plan.proposed_transaction && !root.spec.drafts)
      throw denied_error(denial_cause::authority, "a proposed transaction needs cap::read and cap::draft");
    if (plan.background)
      throw error("only a model dispatches in the background; a program has its own threads");
    return dispatcher(root, model, plan, std::move(instruct)).run();
  });
}

REMIT_DECL std::string const& engine::role_name(std::size_t child) const {
  return state_->spec->children.at(child).name;
}

REMIT_DECL transaction_result engine::transact(edit_function const& edit) {
  return outcome_of([&] {
    auto edits = propose(edit);
    return state_->root.noting_denial(state::tool, [&] { return state_->root.conclude(std::move(edits)); });
  });
}

REMIT_DECL transaction_result engine::merge(std::vector<std::string> const& ids) {
  auto& root = state_->root;
  return outcome_of(
      [&] { return root.noting_denial("merge_drafts", [&] { return merge_children(root, ids); }); });
}

REMIT_DECL transaction_result engine::apply(std::vector<file_change> const& changes) {
  return transact([&](invocation& call) {
    merge_drafts(call,
                 std::array{std::make_shared<draft_record const>(draft_record{"the patch", "", changes})});
    call.checks = state_->run.check_names();
  });
}

REMIT_DECL transaction<stage::proposed> engine::propose(edit_function const& edit) {
  auto& root = state_->root;
  auto call = root.begin_call();
  root.noting_denial(state::tool, [&] { edit(call); });
  return root.propose(state::tool, {}, std::move(call));
}

REMIT_DECL transaction<stage::guarded> engine::guard(transaction<stage::proposed> edits) {
  return state_->root.noting_denial(state::tool, [&] { return state_->run.gate.guard(std::move(edits)); });
}

REMIT_DECL transaction<stage::approved> engine::approve(transaction<stage::guarded> edits) {
  return state_->root.noting_denial(state::tool, [&] { return state_->run.gate.approve(std::move(edits)); });
}

REMIT_DECL void engine::commit(transaction<stage::approved> edits) {
  state_->root.files =
      state_->root.noting_denial(state::tool, [&] { return state_->run.gate.commit(std::move(edits)); });
}

REMIT_DECL run_result engine::result() const { return state_->result(state_->report()); }

} // namespace remit::detail
