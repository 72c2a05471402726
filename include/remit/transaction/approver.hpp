#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/identity.hpp>
#include <remit/core/json.hpp>
#include <remit/transaction/review.hpp>

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace remit {

enum class approval_subject {
  publish, ///< Change the user's files by `diff`.
  call,    ///< Call `tool` with `arguments`.
  grant,   ///< Let every child of the role named in `arguments` use the capability without asking. For
           ///< `shell`, `tool` and `arguments` are those of the first command.
};

/// Holds a question for the operator. It is a value, so an approver may keep it.
struct approval_request {
  approval_subject subject = approval_subject::publish;
  agent_identity agent{};
  std::string capability{};
  std::string tool{};
  json arguments{};
  std::string diff{}; ///< The exact diff, which must be escaped for a terminal or a page.
  std::vector<std::string> files{};
  std::vector<std::string> checks{};  ///< The checks that a yes also runs, in the sandbox.
  std::vector<std::string> signers{}; ///< Who has said yes so far, under a policy that wants several.
  cancellation cancel{};              ///< When the run stops waiting for the answer.
  std::map<std::string, std::string> commands{}; ///< The command of each check that a yes lets run, by name.
  std::vector<draft_review> reviews{};           ///< The verdicts on the proposal, or on the merged drafts.
  std::string overrule{}; ///< The agent's reason to merge despite a rejection, or a check that failed before.
  /// Lists the `files` that other programs later run or obey outside the sandbox, such as CI workflows.
  std::vector<std::string> sensitive_files{};
  bool unconfined = false; ///< The run's commands and checks have no sandbox around them.
};

namespace detail {

class approvals;

enum class decision { allow, allow_for_run, deny, nobody_to_ask, cancel_run };

/// Holds an answer until the waiting thread takes it.
struct decision_slot {
  std::mutex mutex;
  std::condition_variable_any filled;
  std::optional<decision> answer;
  std::string words; ///< Who said yes, or why it is no.
};

} // namespace detail

/// Gives the one answer to a request. It may be moved to any thread. The first answer counts, and dropping it
/// is a no.
class approval_answer final {
public:
  approval_answer(approval_answer&&) noexcept = default;
  approval_answer& operator=(approval_answer&&) = delete;
  ~approval_answer() { give(detail::decision::deny); }

  /// Allows the request. The signer's name matters to a policy that counts signers.
  void allow(std::string signer = {}) { give(detail::decision::allow, std::move(signer)); }
  /// Allows this request and every later request of this run for the same capability, if every signer says
  /// so. That never covers `sensitive_files`, an `overrule`, or a check whose command has not been shown.
  void allow_for_run(std::string signer = {}) { give(detail::decision::allow_for_run, std::move(signer)); }
  /// Refuses the request. The model is told the reason.
  void deny(std::string reason = {}) { give(detail::decision::deny, std::move(reason)); }
  /// Refuses because no person can be reached. A run that loses an edit to this ends as `incomplete`.
  void nobody_to_ask(std::string reason = {}) { give(detail::decision::nobody_to_ask, std::move(reason)); }

  void cancel_run() { give(detail::decision::cancel_run); }

private:
  friend class detail::approvals;

  explicit approval_answer(std::shared_ptr<detail::decision_slot> slot) : slot_(std::move(slot)) {}

  void give(detail::decision answer, std::string words = {}) {
    auto const slot = std::exchange(slot_, nullptr);
    if (!slot) return;
    std::scoped_lock const lock(slot->mutex);
    slot->answer = answer;
    slot->words = std::move(words);
    slot->filled.notify_all();
  }

  std::shared_ptr<detail::decision_slot> slot_;
};

/// Answers the requests of `approval::ask`, as a terminal prompt or a web callback does. It may answer at
/// once or later, and may be asked by several agents at the same time.
using approver = std::function<void(approval_request const&, approval_answer)>;

/// Allows every request.
inline void approve_everything(approval_request const& /*request*/, approval_answer answer) {
  answer.allow();
}

} // namespace remit
