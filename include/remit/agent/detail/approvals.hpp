#pragma once

#include <remit/agent/detail/agent_context.hpp>
#include <remit/core/capacity.hpp>
#include <remit/transaction/approver.hpp>
#include <remit/transaction/detail/sensitive_files.hpp>

namespace remit::detail {

/// Holds what reviewers have said of a transaction, for its approver to see.
struct review_summary {
  std::vector<draft_review> reviews{};
  std::string overrule{};
};

/// Says how a run asks for the shell, and what a yes would mean.
struct shell_terms {
  bool asks_once = false;
  bool is_unconfined = false;
};

inline std::vector<std::string> names_of(std::span<check const> checks) {
  return map_to_vector(checks, &check::name);
}

/// This class is the one place that builds an `approval_request` and puts it to the root's policy and
/// approver. Each `require_` member returns if the action is allowed, and throws `denied_error` if not.
/// Thread-safe.
class approvals {
public:
  /// An approver that cancels the run does so through `stop`.
  approvals(approval_facts policy, approver ask, std::span<check const> checks, std::stop_source stop,
            shell_terms shell = {})
      : policy_(policy), ask_(std::move(ask)), checks_(checks), stop_(std::move(stop)), shell_(shell) {}

  /// Requires approval for one call. Each of the root's calls is asked about, and a child relies on its
  /// standing grant.
  void require_call(agent_context const& agent, std::string_view capability, std::string tool, json args,
                    std::span<std::string const> checks = {}) {
    agent.enclosing.require(capability);
    if (capability == cap::shell::name &&
        (agent.is_root() ? shell_.asks_once : agent.spec.approval.grant(capability)))
      require_shell_grant(agent, std::move(tool), std::move(args));
    else if (agent.is_root())
      require(agent, {.subject = approval_subject::call,
                      .capability = std::string(capability),
                      .tool = std::move(tool),
                      .arguments = std::move(args),
                      .commands = commands_of(checks)});
    else if (!is_granted(agent.spec, capability))
      throw denied_error(denial_cause::approval,
                         cat("'", capability, "' needs approval, which you were not granted"));
  }

  void require_checks(agent_context const& agent, std::span<std::string const> names) {
    require_call(agent, cap::execute::name, "run_check", commands_of(names), names);
  }

  /// Returns true if the approver was shown the diff, in which case its yes covers the `checks` too.
  bool require_publication(agent_context const& root, transaction_state const& edits,
                           std::vector<std::string> const& checks, review_summary const& reviewed) {
    approval_request request{.capability = std::string(cap::modify::name),
                             .tool = edits.tool,
                             .diff = edits.diff,
                             .files = paths_of(edits.changes),
                             .checks = checks,
                             .commands = commands_of(checks),
                             .reviews = reviewed.reviews,
                             .overrule = reviewed.overrule};
    // Links take a scan to find, and matter only where nobody would be asked.
    request.sensitive_files = sensitive_files(
        edits.changes, is_allowed_for_run(request) ? sensitive_link_targets(edits.draft.source())
                                                   : std::vector<std::string>());
    return require(root, std::move(request));
  }

  /// Asks for what a child's policy grants, apart from the shell, before the child starts. A grant
  /// that is refused does not stop the child, which is then refused each call that needs it.
  void request_grants(agent_context const& parent, agent_spec const& child) {
    auto const checks = child.executes ? names_of(checks_) : std::vector<std::string>();
    std::map<std::string, json> tools; // The key is the capability.
    for (auto const& each : child.tools)
      for (auto const& need : each->needs)
        if (need.needs_approval && need.name != cap::shell::name)
          tools[std::string(need.name)][each->spec.name] = each->spec.description;
    if (!checks.empty()) tools[std::string(cap::execute::name)]["run_check"] = commands_of(checks);

    for (auto const& [capability, described] : tools) {
      if (!child.approval.grant(capability) || is_granted(child, capability)) continue;
      auto const turn = one_grant_at_a_time_.borrow(parent.cancel); // Siblings may want the same grant.
      approval_request request{.subject = approval_subject::grant,
                               .capability = capability,
                               .tool = "dispatch_subagents",
                               .arguments = {{"role", child.role}, {"tools", described}}};
      if (capability == cap::execute::name) request.commands = commands_of(checks);
      if (!is_granted(child, capability) && is_allowed(parent, [&] { require(parent, request); }))
        add_grant(child, capability);
    }
  }

  /// Asks whether the drafts of rival attempts may be checked. That is done on their parent's authority.
  bool may_check_attempts(agent_context const& parent) {
    return parent.spec.executes && !checks_.empty() &&
           is_allowed(parent, [&] { require_checks(parent, names_of(checks_)); });
  }

  void add_grant(agent_spec const& kind, std::string_view capability) {
    std::scoped_lock const lock(mutex_);
    grants_.emplace(&kind, capability);
  }

  [[nodiscard]] bool is_granted(agent_spec const& kind, std::string_view capability) const {
    std::scoped_lock const lock(mutex_);
    return grants_.contains({&kind, std::string(capability)});
  }

private:
  /// Asks for the shell at a role's first command, so that a person is asked only if it is used, and sees
  /// what for. The answer stands for that role or, if the run asks once, for every agent.
  void require_shell_grant(agent_context const& agent, std::string tool, json args) {
    auto const* const kind = shell_.asks_once ? nullptr : &agent.spec;
    if (is_granted(agent.spec, cap::shell::name)) return;
    auto const turn = one_grant_at_a_time_.borrow(agent.cancel);
    if (!shell_answers_.contains(kind)) {
      try {
        require(agent, {.subject = approval_subject::grant,
                        .capability = std::string(cap::shell::name),
                        .tool = std::move(tool),
                        .arguments = std::move(args)});
        shell_answers_[kind] = std::nullopt;
      } catch (denied_error const& refusal) {
        shell_answers_[kind] = refusal;
      }
    }
    if (auto const& refusal = shell_answers_[kind]) throw denied_error(*refusal);
    add_grant(agent.spec, cap::shell::name);
  }

  [[nodiscard]] std::map<std::string, std::string> commands_of(std::span<std::string const> names) const {
    std::map<std::string, std::string> commands;
    for (auto const& each : checks_)
      if (contains(names, each.name)) commands[each.name] = each.script;
    return commands;
  }

  static bool is_allowed(agent_context const& parent, std::function<void()> const& action) try {
    parent.noting_denial("dispatch_subagents", action);
    return true;
  } catch (denied_error const&) {
    return false;
  }

  /// Tells whether an earlier "always" covers the request. When it covers a diff, nobody sees the diff's
  /// checks, so those get a request of their own later.
  [[nodiscard]] bool is_allowed_for_run(approval_request const& request) const {
    std::scoped_lock const lock(mutex_);
    return allowed_for_run_.contains(request.capability) && request.sensitive_files.empty() &&
           request.overrule.empty() &&
           (request.subject == approval_subject::publish ||
            std::ranges::all_of(request.commands,
                                [&](auto const& each) { return shown_checks_.contains(each.first); }));
  }

  /// Throws unless the request is allowed. Returns whether the approver was asked.
  bool require(agent_context const& agent, approval_request request) {
    if (policy_.grant(request.capability) || is_allowed_for_run(request)) return false;
    auto const refusal = [&](auto const&... why) {
      return cat("'", request.capability, "' needs approval, and ", why...);
    };
    if (!policy_.asks)
      throw denied_error(denial_cause::approval, refusal("the policy '", policy_.name, "' does not give it"));
    if (!ask_)
      throw blocked_error(denial_cause::approval,
                          refusal("there is nobody to ask: this run has no approver"));
    request.agent = agent.who();
    request.cancel = agent.cancel;
    request.unconfined = shell_.is_unconfined;

    bool for_run = true;
    for (bool enough = false; !enough;) {
      auto const [answer, words] = consult(agent, request);
      auto const reason = words.empty() ? "" : ": " + words;
      if (answer == decision::nobody_to_ask)
        throw blocked_error(denial_cause::approval, refusal("there is nobody to ask", reason));
      if (!is_yes(answer))
        throw denied_error(denial_cause::approval, "the operator did not approve" + reason);
      for_run = for_run && answer == decision::allow_for_run;
      if (policy_.is_enough == nullptr) break;
      if (words.empty() || contains(request.signers, words))
        throw denied_error(denial_cause::approval, refusal("each yes must come from a new, named signer"));
      request.signers.push_back(words);
      enough =
          policy_.is_enough(std::vector<std::string_view>(request.signers.begin(), request.signers.end()));
    }
    std::scoped_lock const lock(mutex_);
    if (for_run) allowed_for_run_.insert(request.capability);
    for (auto const& each : request.commands) shown_checks_.insert(each.first);
    return true;
  }

  static bool is_yes(decision answer) {
    return answer == decision::allow || answer == decision::allow_for_run;
  }

  /// Asks the approver once, and waits. Returns its decision, with the signer's name or the reason.
  std::pair<decision, std::string> consult(agent_context const& agent, approval_request const& request) {
    agent.emit(events::approval_requested{request.capability, request.tool, request.files});
    agent.cancel.check();
    auto const slot = share<decision_slot>();
    try {
      ask_(request, approval_answer(slot));
    } catch (...) {
      agent.cancel.check();
      throw denied_error(denial_cause::approval, "the approver failed: " + current_message());
    }
    std::unique_lock lock(slot->mutex);
    agent.cancel.wait(slot->filled, lock, [&] { return slot->answer.has_value(); });
    lock.unlock();

    auto const answer = slot->answer.value_or(decision::deny);
    events::approval_answered answered{is_yes(answer)};
    (answered.allowed ? answered.signer : answered.reason) = slot->words;
    agent.emit(std::move(answered));
    if (answer == decision::cancel_run) stop_.request_stop();
    agent.cancel.check();
    return {answer, slot->words};
  }

  approval_facts policy_;
  approver ask_;
  std::span<check const> checks_;
  std::stop_source stop_;
  shell_terms shell_;
  quota one_grant_at_a_time_{1};
  /// Holds each answer about the shell, which is empty for a yes. `one_grant_at_a_time_` guards it.
  std::map<agent_spec const*, std::optional<denied_error>> shell_answers_;
  mutable std::mutex mutex_;
  std::set<std::string> allowed_for_run_; ///< The capabilities for which the answer was "always".
  std::set<std::string> shown_checks_;    ///< The checks whose commands the approver has seen and allowed.
  std::set<std::pair<agent_spec const*, std::string>> grants_;
};

} // namespace remit::detail
