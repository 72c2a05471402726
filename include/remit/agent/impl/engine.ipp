#pragma once

#include <remit/agent/engine.hpp>
#include <remit/agent/impl/open_run.ipp>
#include <remit/core/share.hpp>

namespace remit::detail {

/// What events, hooks and approvals call a transaction that a program makes itself.
inline constexpr char const* own_tool = "transaction";

template <class Stage>
auto take_stage(agent_state const& root, Stage const& stage) {
  return root.noting_denial(own_tool, [&] { return root.noting_abandonment(stage); });
}

REMIT_DECL engine::engine(spec_ptr root, run_options options, resource_map resources)
    : state_(std::make_unique<open_run>(std::move(root), std::move(options), std::move(resources))) {
  state_->announce();
}

REMIT_DECL engine::engine(engine&&) noexcept = default;
REMIT_DECL engine& engine::operator=(engine&&) noexcept = default;
REMIT_DECL engine::~engine() = default;

REMIT_DECL run_result engine::run(spec_ptr root, any_model const& model, run_options options,
                                  resource_map resources) {
  return open_and_drive(model, [&](std::optional<open_run>& opened) {
    if (trim(options.instruction).empty()) throw error("the instruction is empty");
    opened.emplace(std::move(root), std::move(options), std::move(resources)).announce();
    return assignment{opened->run.options.instruction};
  });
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
    return state_->root.noting_denial(own_tool, [&] { return state_->root.conclude(std::move(edits)); });
  });
}

REMIT_DECL transaction_result engine::merge(std::vector<std::string> const& ids) {
  auto& root = state_->root;
  return outcome_of(
      [&] { return root.noting_denial("merge_drafts", [&] { return merge_children(root, ids); }); });
}

REMIT_DECL transaction_result engine::apply(std::vector<file_change> const& changes) {
  return transact([&](invocation& call) {
    merge_drafts(call, std::array{share<draft_record const>(draft_record{"the patch", "", changes})});
    call.checks = state_->run.check_names();
  });
}

REMIT_DECL transaction<stage::proposed> engine::propose(edit_function const& edit) {
  auto& root = state_->root;
  auto call = root.begin_call();
  root.noting_denial(own_tool, [&] { edit(call); });
  return root.propose(own_tool, {}, std::move(call));
}

REMIT_DECL transaction<stage::guarded> engine::guard(transaction<stage::proposed> edits) {
  return take_stage(state_->root, [&] { return state_->run.gate.guard(std::move(edits)); });
}

REMIT_DECL transaction<stage::approved> engine::approve(transaction<stage::guarded> edits) {
  return take_stage(state_->root, [&] { return state_->run.gate.approve(std::move(edits)); });
}

REMIT_DECL void engine::commit(transaction<stage::approved> edits) {
  state_->root.files = take_stage(state_->root, [&] { return state_->run.gate.commit(std::move(edits)); });
}

REMIT_DECL run_result engine::result() const { return state_->result(state_->report()); }

} // namespace remit::detail
