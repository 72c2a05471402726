#pragma once

#include <remit/core/share.hpp>
#include <remit/core/text.hpp>
#include <remit/transaction/detail/checkout_head.hpp>
#include <remit/transaction/detail/sensitive_files.hpp>
#include <remit/transaction/gatekeeper.hpp>
#include <remit/transaction/impl/protection.ipp>
#include <remit/transaction/publish.hpp>
#include <remit/workspace/diff.hpp>

namespace remit::detail {

/// Runs a user's check. Whatever goes wrong in it, short of the run's end, is a refusal.
template <class Check>
void heed(denial_cause cause, std::string_view tool, api_keys const& keys, Check check) {
  objection refusal;
  try {
    refusal = check();
  } catch (stopped_error const&) {
    throw;
  } catch (denied_error const&) {
    throw;
  } catch (...) {
    refusal = "it failed: " + current_message();
  }
  if (refusal)
    throw denied_error(cause, cat(cause == denial_cause::hook ? "a hook" : "a guard", " denied ", tool, ": ",
                                  keys.taken_out_of(*refusal)));
}

/// A step's arguments with the files that it really changes, so that no link or spelling gets past a hook.
inline json with_real_paths(drafted_step const& step) {
  auto args = step.args;
  auto const paths = paths_of(step.changes);
  if (args.contains("path")) args["path"] = paths.back();
  if (!args.contains("path") || paths.size() > 1) args["paths"] = paths;
  return args;
}

REMIT_DECL gatekeeper::gatekeeper(repository& files, oversight rules, event_stream& events,
                                  std::stop_source stop)
    : files_(files), rules_(std::move(rules)), events_(events), stop_(std::move(stop)),
      protected_(std::make_unique<protected_paths const>(files, rules_.hooks, rules_.protect)) {
  if (rules_.head.empty()) rules_.head = describe_head(files);
}

REMIT_DECL gatekeeper::~gatekeeper() = default;

REMIT_DECL void gatekeeper::run_hooks(agent_identity const& agent, std::string_view tool, json const& args,
                                      cancellation const& cancel) const {
  for (auto const& check : rules_.hooks)
    heed(denial_cause::hook, tool, files_.settings().keys,
         [&] { return check({agent, tool, args, files_.root(), cancel}); });
}

REMIT_DECL void gatekeeper::run_guards(agent_identity const& agent, drafted_step const& step) const {
  for (auto const& change : step.changes)
    if (protected_->contains(change.path))
      throw denied_error(denial_cause::guard,
                         quote_path(change.path) +
                             " belongs to a hook or to remit's configuration, which agents cannot change");
  for (auto const& check : rules_.guards)
    heed(denial_cause::guard, step.op, files_.settings().keys, [&] { return check(agent, step); });
}

[[noreturn]] inline void throw_nobody_to_ask(approval_request const& request, std::string_view why) {
  throw blocked_error(denial_cause::approval,
                      cat("'", request.capability, "' needs approval, and there is nobody to ask",
                          why.empty() ? "" : ": ", why));
}

/// A yes to a diff does not run its checks by itself: without one, they are asked for apart.
REMIT_DECL bool gatekeeper::is_allowed_for_run(approval_request const& request) const {
  std::scoped_lock const lock(mutex_);
  return allowed_for_run_.contains(request.capability) && request.sensitive_files.empty() &&
         request.overrule.empty() &&
         (request.subject == approval_subject::publish ||
          std::ranges::all_of(request.commands,
                              [&](auto const& each) { return shown_checks_.contains(each.first); }));
}

REMIT_DECL bool gatekeeper::obtain(approval_request request) {
  auto const& terms = rules_.terms;
  if (terms.grant(request.capability)) return false;
  auto const deny = [&](std::string_view why) {
    throw denied_error(denial_cause::approval, cat("'", request.capability, "' needs approval, and ", why));
  };
  if (!terms.asks) deny(cat("the policy '", terms.name, "' does not give it"));
  if (!rules_.ask) throw_nobody_to_ask(request, "this run has no approver");
  if (is_allowed_for_run(request)) return false;
  bool for_run = true;
  for (bool enough = false; !enough;) {
    auto const yes = consult(request);
    for_run = for_run && yes->answer == ruling::allow_for_run;
    if (terms.is_enough == nullptr) break;
    if (yes->words.empty() || contains(request.signers, yes->words))
      deny("each yes must come from a new, named signer");
    request.signers.push_back(yes->words);
    enough = terms.is_enough(std::vector<std::string_view>(request.signers.begin(), request.signers.end()));
  }
  std::scoped_lock const lock(mutex_);
  if (for_run) allowed_for_run_.insert(request.capability);
  for (auto const& each : request.commands) shown_checks_.insert(each.first);
  return true;
}

/// Returns a yes, and throws for anything else.
REMIT_DECL std::shared_ptr<ruling_box const> gatekeeper::consult(approval_request const& request) {
  events_.emit(request.agent, "approval_requested",
               {{"capability", request.capability}, {"tool", request.tool}, {"files", request.files}});
  request.cancel.check();
  auto box = share<ruling_box>();
  try {
    rules_.ask(request, approval_answer(box));
  } catch (...) {
    request.cancel.check();
    throw denied_error(denial_cause::approval, "the approver failed: " + current_message());
  }
  std::unique_lock lock(box->mutex);
  request.cancel.wait(box->filled, lock, [&] { return box->answer.has_value(); });
  lock.unlock();

  bool const allowed = box->answer == ruling::allow || box->answer == ruling::allow_for_run;
  events_.emit(request.agent, "approval_answered",
               {{"allowed", allowed}, {allowed ? "signer" : "reason", box->words}});
  if (box->answer == ruling::cancel_run) stop_.request_stop();
  request.cancel.check();
  if (box->answer == ruling::nobody_to_ask) throw_nobody_to_ask(request, box->words);
  if (!allowed)
    throw denied_error(denial_cause::approval,
                       cat("the operator did not approve", box->words.empty() ? "" : ": ", box->words));
  return box;
}

template <class Stage>
std::unique_ptr<transaction_state> gatekeeper::spend(transaction<Stage>& edits) const {
  if (&edits.state().draft.source() != &files_)
    throw denied_error(denial_cause::approval, "the transaction belongs to another session");
  return std::move(edits.state_);
}

REMIT_DECL transaction<stage::proposed> gatekeeper::propose(transaction_state edits) const {
  // The draft may hold earlier edits too; this transaction is the net effect of its own steps.
  for (auto const& step : edits.steps)
    edits.changes.insert(edits.changes.end(), step.changes.begin(), step.changes.end());
  edits.changes = net_effect(edits.changes);
  edits.diff = to_patch(edits.changes);
  events_.emit(edits.agent, "transaction_proposed",
               {{"tool", edits.tool}, {"files", paths_of(edits.changes)}, {"diff", edits.diff}});
  return transaction<stage::proposed>(std::make_unique<transaction_state>(std::move(edits)));
}

REMIT_DECL transaction<stage::guarded> gatekeeper::guard(transaction<stage::proposed> edits) {
  auto state = spend(edits);
  for (auto const& step : state->steps) {
    run_guards(state->agent, step);
    // A lone edit is its own step, and hooks saw it as a call.
    if (auto const args = with_real_paths(step); step.op != state->tool || args != state->arguments)
      run_hooks(state->agent, step.op, args, state->cancel);
  }
  for (auto const& name : state->checks)
    run_hooks(state->agent, "run_check", {{"name", name}}, state->cancel);
  return transaction<stage::guarded>(std::move(state));
}

/// The types let no child get here. This holds the same promise against a fault in the engine.
REMIT_DECL void gatekeeper::check_can_publish(agent_identity const& author) {
  if (!author.parent_run_id.empty()) throw denied_error(denial_cause::authority, "only the root publishes");
  auto const now = describe_head(files_);
  std::scoped_lock const lock(mutex_);
  if (moved_to_.empty() && now != rules_.head) moved_to_ = now;
  if (!moved_to_.empty())
    throw blocked_error(
        denial_cause::guard,
        cat("the checkout went from ", rules_.head, " to ", moved_to_,
            " during the run, so nothing more is published; the operator can go back and resume "
            "the run, or resume it with a message to go on there"));
}

REMIT_DECL transaction<stage::approved> gatekeeper::approve(transaction<stage::guarded> edits,
                                                            review_summary reviewed) {
  auto state = spend(edits);
  if (!files_.is_checkout())
    throw denied_error(denial_cause::guard, "this run works on a revision, which is never changed");
  if (!state->changes.empty()) {
    check_can_publish(state->agent);
    check_unchanged(files_.root(), state->changes);
    approval_request request{.agent = state->agent,
                             .capability = "modify",
                             .tool = state->tool,
                             .diff = state->diff,
                             .files = paths_of(state->changes),
                             .checks = state->checks,
                             .cancel = state->cancel,
                             .commands = state->commands,
                             .reviews = std::move(reviewed.reviews),
                             .overrule = std::move(reviewed.overrule)};
    // Links take a scan to find, and matter only where nobody would be asked.
    request.sensitive_files =
        sensitive_files(state->changes, is_allowed_for_run(request) ? sensitive_link_targets(files_)
                                                                    : std::vector<std::string>());
    state->checks_approved = obtain(std::move(request));
  }
  return transaction<stage::approved>(std::move(state));
}

REMIT_DECL file_view gatekeeper::commit(transaction<stage::approved> edits) {
  auto const state = spend(edits);
  auto const& cancel = files_.settings().cancel;
  if (!state->checks.empty()) state->verify(state->draft, state->checks_approved);
  cancel.check();
  if (!state->changes.empty()) check_can_publish(state->agent);
  if (auto hidden = files_.hidden_before(state->changes); !hidden.empty()) {
    files_.keep_ignoring(hidden);
    for (auto& path : hidden) path = quote_path(path);
    events_.emit(state->agent, "paths_hidden", {{"paths", hidden}});
    cancel.check(); // A listener that could not record them has stopped the run.
  }
  publish(rules_.place, rules_.run_id, state->call, state->changes, cancel);

  auto const paths = paths_of(state->changes);
  {
    std::scoped_lock const lock(mutex_);
    published_.insert(paths.begin(), paths.end());
  }
  events_.emit(state->agent, "transaction_committed", {{"files", paths}, {"published", true}});
  state->draft.forget_edits();
  return std::move(state->draft);
}

REMIT_DECL file_view gatekeeper::keep(transaction<stage::guarded> edits) const {
  auto const state = spend(edits);
  if (!state->checks.empty()) state->verify(state->draft, false);

  return std::move(state->draft);
}

REMIT_DECL void gatekeeper::note_published(std::string_view path) {
  std::scoped_lock const lock(mutex_);
  published_.insert(quote_path(path));
}

REMIT_DECL std::vector<std::string> gatekeeper::published() const {
  std::scoped_lock const lock(mutex_);
  return {published_.begin(), published_.end()};
}

} // namespace remit::detail
