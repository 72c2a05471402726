#pragma once

#include <remit/agent/engine.hpp>
#include <remit/agent/impl/dispatch.ipp>

namespace remit::detail {

struct engine::state {
  /// What events, hooks and approvals call a transaction that a program makes itself.
  static constexpr char const* tool = "transaction";

  state(spec_ptr team, run_options options, resource_map resources)
      : spec(std::move(team)), run(*spec, std::move(options), std::move(resources)),
        root{run,
             *spec,
             spec->limits(default_limits).lowered_to(run.options.limits),
             run.options.budget.root_steps,
             first_view(),
             {{"root", std::string(spec->role), run.id}}} {
    json data{{"format", event_format}, {"role", spec->role}, {"instruction", run.options.instruction}};
    // A run with a fixed id is a test, whose events must not depend on where it ran.
    if (run.options.determinism.run_id.empty()) data["repository"] = quote_path(run.files->root().native());
    root.emit("run_started", std::move(data));
    if (auto const& found = run.recovered)
      root.emit("recovered", {{"of", found->run_id}, {"files", found->files}, {"finished", found->finished}});
  }

  [[nodiscard]] run_result result(agent_result const& report) const {
    auto all = run.result(report);
    all.draft = root.files.changes();
    return all;
  }

  [[nodiscard]] file_view first_view() const {
    file_view view(run.files, path_scope().narrowed(run.options.allow));
    return spec->live ? view : view.frozen();
  }

  spec_ptr spec;
  run_state run;
  agent_state root;
};

REMIT_DECL engine::engine(spec_ptr root, run_options options, resource_map resources)
    : state_(std::make_unique<state>(std::move(root), std::move(options), std::move(resources))) {}

REMIT_DECL engine::engine(engine&&) noexcept = default;
REMIT_DECL engine& engine::operator=(engine&&) noexcept = default;
REMIT_DECL engine::~engine() = default;

REMIT_DECL run_result engine::run(spec_ptr root, any_model const& model, run_options options,
                                  resource_map resources) {
  std::optional<state> opened;
  agent_result opening;
  settle(opening, [&] {
    if (trim(options.instruction).empty()) throw error("the instruction is empty");
    opened.emplace(std::move(root), std::move(options), std::move(resources));
  });
  if (!opened) return {opening.status, opening.error};

  auto& self = opened->root;
  run_agent(self, model, self.run.options.instruction + scope_note(self.files.scope()));
  auto report = self.report();
  self.leave_branch(report, self.files.changes());
  announce_end(self.run, "run_finished", report);
  return opened->result(report);
}

REMIT_DECL dispatch_result engine::dispatch(any_model const& model, dispatch_plan const& plan,
                                            instruction_writer instruct) {
  auto& root = state_->root;
  return root.noting_denial("dispatch_subagents", [&] {
    if (plan.proposed_transaction && !root.spec.drafts)
      throw denied_error(denial_cause::authority, "a proposed transaction needs cap::read and cap::draft");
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
    merge_drafts(call, std::array{std::make_shared<draft_record const>(draft_record{"the patch", changes})});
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

REMIT_DECL run_result engine::result() const { return state_->result(state_->root.report()); }

} // namespace remit::detail
