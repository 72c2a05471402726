#pragma once

#include <remit/agent/engine.hpp>
#include <remit/agent/impl/open_run.ipp>
#include <remit/core/share.hpp>

namespace remit::detail {

/// What events, hooks and approvals call a transaction that a program makes itself.
inline constexpr char const* own_tool = "transaction";

/// Holds a session for one of its calls. A call from inside a tool's body gets only what that tool's handles
/// give.
class session_call {
public:
  explicit session_call(open_run& opened) : opened_(opened), bounds_(opened.run.bounds.size()) {
    auto const* const outer = tool_call_scope::current();
    std::scoped_lock const lock(opened.mutex);
    if (opened.is_busy)
      throw denied_error(denial_cause::authority, "the session is in the middle of another call");
    if (outer != nullptr && outer->files.source().root() == opened.run.files->root() &&
        !outer->files.scope().is_everything() && opened.run.bounds.empty())
      throw denied_error(denial_cause::authority,
                         "the session reaches more files than the tool call that uses it");
    opened.before_call = opened.result(opened.report());
    opened.is_busy = true;
    if (outer != nullptr) opened.run.bounds.push_back(outer->capabilities);
  }

  session_call(session_call const&) = delete;
  session_call& operator=(session_call const&) = delete;

  ~session_call() {
    std::scoped_lock const lock(opened_.mutex);
    opened_.run.bounds.resize(bounds_);
    opened_.is_busy = false;
  }

private:
  open_run& opened_;
  std::size_t bounds_;
};

inline transaction<stage::proposed> propose_own(agent_state& root, edit_function const& edit) {
  auto call = root.begin_call();
  root.noting_denial(own_tool, [&] {
    for (auto const name : {cap::read::name, cap::draft::name}) root.run.check_bounds(name);
    edit(call);
  });
  return root.propose(own_tool, {}, std::move(call));
}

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
  session_call const held(*state_);
  return revive(state_->root, model, state_->root.child_named(id), text);
}

REMIT_DECL dispatch_result engine::dispatch(any_model const& model, dispatch_plan const& plan,
                                            instruction_writer instruct) {
  session_call const held(*state_);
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
    session_call const held(*state_);
    auto edits = propose_own(state_->root, edit);
    return state_->root.noting_denial(own_tool, [&] { return state_->root.conclude(std::move(edits)); });
  });
}

REMIT_DECL transaction_result engine::merge(std::vector<std::string> const& ids, std::string_view overrule) {
  auto& root = state_->root;
  return outcome_of([&] {
    session_call const held(*state_);
    return root.noting_denial("merge_drafts", [&] { return merge_children(root, ids, overrule); });
  });
}

REMIT_DECL transaction_result engine::apply(std::vector<file_change> const& changes) {
  return transact([&](invocation& call) {
    merge_drafts(call, std::array{share<draft_record const>(draft_record{"the patch", "", changes})});
    call.checks = state_->run.check_names();
  });
}

REMIT_DECL transaction<stage::proposed> engine::propose(edit_function const& edit) {
  session_call const held(*state_);
  return propose_own(state_->root, edit);
}

REMIT_DECL transaction<stage::guarded> engine::guard(transaction<stage::proposed> edits) {
  session_call const held(*state_);
  return take_stage(state_->root, [&] { return state_->run.gate.guard(std::move(edits)); });
}

REMIT_DECL transaction<stage::approved> engine::approve(transaction<stage::guarded> edits) {
  session_call const held(*state_);
  return take_stage(state_->root, [&] { return state_->run.gate.approve(std::move(edits)); });
}

REMIT_DECL void engine::commit(transaction<stage::approved> edits) {
  session_call const held(*state_);
  state_->root.files = take_stage(state_->root, [&] {
    state_->run.check_bounds(cap::modify::name);
    return state_->run.gate.commit(std::move(edits));
  });
}

REMIT_DECL run_result engine::result() const {
  std::scoped_lock const lock(state_->mutex);
  return state_->is_busy ? state_->before_call : state_->result(state_->report());
}

} // namespace remit::detail
