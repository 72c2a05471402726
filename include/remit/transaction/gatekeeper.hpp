#pragma once

#include <remit/core/config.hpp>
#include <remit/core/event.hpp>
#include <remit/policy/roster.hpp>
#include <remit/transaction/approver.hpp>
#include <remit/transaction/hook.hpp>
#include <remit/transaction/publish.hpp>
#include <remit/transaction/stages.hpp>
#include <remit/workspace/repository.hpp>

#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace remit::detail {

/// What the operator has put in the way of a run.
struct oversight {
  approval_facts terms{}; ///< The root's.
  approver ask{};
  std::vector<hook> hooks{};
  std::vector<edit_guard> guards{};
  std::vector<std::filesystem::path> protect{};
  checkout_place place{};
  std::string run_id{};
  std::string head{}; ///< Where the checkout must stay, as `describe_head` says it. By default, where it is.
};

/// What reviewers have said of a transaction, for its approver to see.
struct review_summary {
  std::vector<draft_review> reviews{};
  std::string overrule{};
};

class protected_paths;

/// The one way from a draft to the user's files, and the only maker of a `transaction`. Each step throws
/// `denied_error` or `conflict_error` to refuse. Thread-safe.
class gatekeeper {
public:
  REMIT_DECL gatekeeper(repository& files, oversight rules, event_stream& events, std::stop_source stop);
  REMIT_DECL ~gatekeeper();
  gatekeeper(gatekeeper const&) = delete;
  gatekeeper& operator=(gatekeeper const&) = delete;

  REMIT_DECL void run_hooks(agent_identity const& agent, std::string_view tool, json const& args,
                            cancellation const& cancel) const;

  /// Shows one step to the guards.
  REMIT_DECL void run_guards(agent_identity const& agent, drafted_step const& step) const;

  /// Returns if the root's policy, or its approver, allows the request: true if it was the approver.
  REMIT_DECL bool obtain(approval_request request);

  [[nodiscard]] REMIT_DECL transaction<stage::proposed> propose(transaction_state edits) const;
  [[nodiscard]] REMIT_DECL transaction<stage::guarded> guard(transaction<stage::proposed> edits);
  [[nodiscard]] REMIT_DECL transaction<stage::approved> approve(transaction<stage::guarded> edits,
                                                                review_summary reviewed = {});

  /// Runs its checks, publishes, and returns the author's view of the result.
  [[nodiscard]] REMIT_DECL file_view commit(transaction<stage::approved> edits);

  /// Returns the draft, unpublished, for an author that does not hold `modify`.
  [[nodiscard]] REMIT_DECL file_view keep(transaction<stage::guarded> edits) const;

  /// Notes that the run published this before it was resumed.
  REMIT_DECL void note_published(std::string_view path);
  /// Every path that has been published, in order.
  [[nodiscard]] REMIT_DECL std::vector<std::string> published() const;

  [[nodiscard]] std::string const& head() const { return rules_.head; }

private:
  REMIT_DECL void check_can_publish(agent_identity const& author);
  [[nodiscard]] REMIT_DECL bool is_allowed_for_run(approval_request const& request) const;

  template <class Stage>
  std::unique_ptr<transaction_state> spend(transaction<Stage>& edits) const;

  REMIT_DECL std::shared_ptr<ruling_box const> consult(approval_request const& request);

  repository& files_;
  oversight rules_;
  event_stream& events_;
  std::stop_source stop_;
  std::unique_ptr<protected_paths const> protected_;
  mutable std::mutex mutex_;
  std::set<std::string> allowed_for_run_;
  std::set<std::string> shown_checks_; ///< The checks whose commands the approver has seen and allowed.
  std::string moved_to_;               ///< Where the checkout went, once it has left `rules_.head`.
  std::set<std::string> published_;
};

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/transaction/impl/gatekeeper.ipp>
#endif
