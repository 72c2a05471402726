#pragma once

#include <remit/agent/detail/engine.hpp>
#include <remit/agent/detail/root_agent.hpp>

namespace remit::detail {

/// Names the tool in the events, hooks and approvals of a transaction that a program makes itself.
inline constexpr char const* program_tool = "transaction";

/// Runs one of a session's members as a call of `tool`. Inside a tool's body, the member gets only what that
/// tool's handles give.
auto session_call(root_agent& root, std::string_view tool, auto const& action) {
  auto& run = root.agent.run;
  if (root.is_in_call.exchange(true))
    throw denied_error(denial_cause::authority, "the session is in the middle of another call");
  auto const leave = [&, outside = run.enclosing](root_agent* left) {
    run.enclosing = outside;
    left->is_in_call = false;
  };
  std::unique_ptr<root_agent, decltype(leave)> const on_return(&root, leave);
  if (run.enclosing.capabilities.empty() && !enclosing_scope(*run.files).is_everything())
    throw denied_error(denial_cause::authority,
                       "the session reaches more files than the tool call that uses it");
  run.enclosing.add_current();
  return root.agent.context.noting_denial(tool, [&] { return action(root.agent); });
}

inline transaction<stage::proposed> propose_edit(active_agent& root, edit_function const& edit) {
  for (auto const name : {cap::read::name, cap::draft::name}) root.context.enclosing.require(name);
  auto call = root.edits.begin_call();
  edit(call);
  return root.edits.propose(program_tool, {}, std::move(call));
}

REMIT_DECL engine::engine(spec_ptr root, run_options options, resource_map resources)
    : root_(std::make_unique<root_agent>(std::move(root), std::move(options), std::move(resources))) {}

REMIT_DECL engine::engine(engine&&) noexcept = default;
REMIT_DECL engine& engine::operator=(engine&&) noexcept = default;
REMIT_DECL engine::~engine() = default;

REMIT_DECL run_result engine::run(spec_ptr root, any_model const& model, run_options options,
                                  resource_map resources) {
  return result_of_run([&] {
    auto task = options.instruction;
    if (trim(task).empty()) throw error("the instruction is empty");
    return root_agent(std::move(root), std::move(options), std::move(resources))
        .drive(model, std::move(task));
  });
}

REMIT_DECL dispatch_result engine::dispatch(any_model const& model, dispatch_plan const& plan,
                                            instruction_writer instruct) {
  return session_call(*root_, "dispatch_subagents", [&](active_agent& root) {
    if (plan.proposed_transaction && !root.context.spec.drafts)
      throw denied_error(denial_cause::authority, "a proposed transaction needs cap::read and cap::draft");
    if (plan.background)
      throw error("only a model dispatches in the background; a program has its own threads");
    return root.make_supervisor(model).dispatch(plan, std::move(instruct));
  });
}

REMIT_DECL agent_result engine::message(any_model const& model, std::string const& id,
                                        std::string const& text) {
  if (trim(text).empty()) throw error("the message is empty");
  return session_call(*root_, "message_agent", [&](active_agent& root) {
    auto const& child = root.context.record.child_named(id);
    root.make_supervisor(model).revive(child, text);
    return root.run.ledger->result_of(child);
  });
}

REMIT_DECL std::string const& engine::role_name(std::size_t child) const {
  return root_->agent.context.spec.children.at(child).name;
}

REMIT_DECL transaction_result engine::transact(edit_function const& edit) {
  return transaction_result_of([&] {
    return session_call(*root_, program_tool, [&](active_agent& root) {
      return root.edits.commit_or_keep(propose_edit(root, edit));
    });
  });
}

REMIT_DECL transaction_result engine::merge(std::vector<std::string> const& ids, std::string_view overrule) {
  return transaction_result_of([&] {
    return session_call(*root_, "merge_drafts", [&](active_agent& root) {
      return root.edits.merge(ids, overrule, *root.run.ledger);
    });
  });
}

REMIT_DECL transaction_result engine::apply(std::vector<file_change> const& changes) {
  return transact([&](invocation& call) {
    auto const conflicts = merge_layer(call.files, changes, "the patch");
    call.end_step("merge_draft", {{"id", "the patch"}});
    root_->agent.edits.finish_merge(call, conflicts);
  });
}

REMIT_DECL transaction<stage::proposed> engine::propose(edit_function const& edit) {
  return session_call(*root_, program_tool, [&](active_agent& root) { return propose_edit(root, edit); });
}

REMIT_DECL transaction<stage::guarded> engine::guard(transaction<stage::proposed> edits) {
  return session_call(*root_, program_tool,
                      [&](active_agent& root) { return root.edits.guard(std::move(edits)); });
}

REMIT_DECL transaction<stage::approved> engine::approve(transaction<stage::guarded> edits) {
  return session_call(*root_, program_tool,
                      [&](active_agent& root) { return root.edits.approve(std::move(edits)); });
}

REMIT_DECL void engine::commit(transaction<stage::approved> edits) {
  session_call(*root_, program_tool, [&](active_agent& root) { root.edits.commit(std::move(edits)); });
}

REMIT_DECL run_result engine::result() const { return root_->result(); }

} // namespace remit::detail
