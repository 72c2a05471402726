#pragma once

#include <remit/agent/declared_plan.hpp>
#include <remit/agent/detail/engine.hpp>
#include <remit/policy/because.hpp>
#include <remit/policy/rules.hpp>
#include <remit/tool/editing.hpp>
#include <remit/tool/handles.hpp>

#include <concepts>
#include <utility>

namespace remit {

template <agent_policy Policy, class... Parts>
class team;

namespace rule {

template <class Policy, class... Caps>
concept root_holds =
    (may<Policy, Caps> && ...) || because<"this call needs authority that the root does not hold">();

} // namespace rule

/// Names the handle that a program's own transaction edits through.
using editable_workspace = workspace<cap::read, cap::draft>;

/// A session is a run in which the program is the root: it dispatches and edits itself, with no root model,
/// under the root's policy. Hooks, guards, approval and events work as they do for a model. It takes one call
/// at a time.
template <agent_policy Policy, class... Parts>
class session {
public:
  /// Runs the children, and then the plan's transaction. Throws `error`, with no child started, if the plan
  /// is refused.
  template <chat_model Model>
  dispatch_result dispatch(Model&& model, dispatch_plan const& plan)
    requires rule::root_holds<Policy, cap::dispatch>
  {
    return engine_.dispatch(model, plan);
  }

  /// Runs a plan that was checked as it compiled. The result has typed reports.
  template <chat_model Model, class... Steps>
  declare::plan_result<Steps...> dispatch(Model&& model, declare::checked_plan<Steps...> const& plan)
    requires declare::fits_team<outline::member<Policy, Parts...>, Steps...>
  {
    auto const tasks = plan.with_roles(
        {engine_.role_name(detail::child_position<typename Steps::policy_type, Parts...>)...});
    return {engine_.dispatch(model, tasks, detail::instructions_of(plan.steps_))};
  }

  /// Gives a child that has ended a follow-up. It keeps its conversation and its draft, on the latest files.
  template <chat_model Model>
  agent_result message(Model&& model, std::string const& id, std::string const& text)
    requires rule::root_holds<Policy, cap::dispatch>
  {
    return engine_.message(model, id, text);
  }

  /// Takes edits through every stage. They are an `edit_plan`, or a function of an `editable_workspace&`.
  template <class Edits = edit_plan>
  transaction_result transact(Edits const& edits)
    requires rule::root_holds<Policy, cap::read, cap::draft>
  {
    return engine_.transact(as_edit_function(edits));
  }

  /// Merges these children's drafts three ways, as one transaction that runs every check. A rejected
  /// draft merges only with an `overrule`: the reason, which the approver is shown. That also excuses a check
  /// which fails without the drafts too.
  transaction_result merge(std::vector<std::string> const& ids, std::string_view overrule = {})
    requires rule::root_holds<Policy, cap::read, cap::draft>
  {
    return engine_.merge(ids, overrule);
  }

  /// Merges the `draft` of an earlier run's result, as one transaction that runs every check.
  transaction_result apply(std::vector<file_change> const& draft)
    requires rule::root_holds<Policy, cap::read, cap::draft>
  {
    return engine_.apply(draft);
  }

  /// `propose`, `guard`, `approve` and `commit` take the stages one by one, for a program that does something
  /// between them. Each throws to refuse.
  template <class Edits = edit_plan>
  transaction<stage::proposed> propose(Edits const& edits)
    requires rule::root_holds<Policy, cap::read, cap::modify>
  {
    return engine_.propose(as_edit_function(edits));
  }

  transaction<stage::guarded> guard(transaction<stage::proposed> edits) {
    return engine_.guard(std::move(edits));
  }
  transaction<stage::approved> approve(transaction<stage::guarded> edits) {
    return engine_.approve(std::move(edits));
  }

  template <rule::approved Approved>
  void commit(Approved&& edits) {
    engine_.commit(std::forward<Approved>(edits));
  }

  /// Returns what has happened so far. Any thread may call this at any time, and so may a listener.
  [[nodiscard]] run_result result() const { return engine_.result(); }

private:
  template <agent_policy, class...>
  friend class team;

  explicit session(detail::engine engine) : engine_(std::move(engine)) {}

  static detail::edit_function as_edit_function(edit_plan const& plan) {
    return [&plan](detail::invocation& call) { detail::apply_steps(call, plan); };
  }

  static detail::edit_function as_edit_function(std::invocable<editable_workspace&> auto const& edit) {
    return [&edit](detail::invocation& call) {
      auto files = detail::handle_maker::make<editable_workspace>(call);
      edit(files);
    };
  }

  detail::engine engine_;
};

} // namespace remit
