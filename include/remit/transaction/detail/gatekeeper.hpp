#pragma once

#include <remit/core/config.hpp>
#include <remit/transaction/hook.hpp>
#include <remit/transaction/publish.hpp>
#include <remit/transaction/stages.hpp>
#include <remit/workspace/repository.hpp>

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace remit::detail {

/// Holds the operator's rules for a run's edits, and where those edits are published.
struct gate_config {
  std::vector<hook> hooks{};
  std::vector<edit_guard> guards{};
  std::vector<std::filesystem::path> protect{};
  checkout_place place{};
  std::string run_id{};
  std::string head{}; ///< Where the checkout must stay, as `describe_head` says it. By default, where it is.
};

class protected_paths;

/// Takes a draft to the user's files, which nothing else can do, and is the only maker of a `transaction`.
/// Each stage throws `denied_error` or `conflict_error` to refuse. It is thread-safe.
class gatekeeper {
public:
  /// Does the caller's part of a stage, and throws to refuse the transaction.
  using condition = std::function<void(transaction_state&)>;

  REMIT_DECL gatekeeper(repository& files, gate_config config);
  REMIT_DECL ~gatekeeper();
  gatekeeper(gatekeeper const&) = delete;
  gatekeeper& operator=(gatekeeper const&) = delete;

  REMIT_DECL void run_hooks(agent_identity const& agent, std::string_view tool, json const& args,
                            cancellation const& cancel) const;

  /// Shows one step of a transaction to the guards.
  REMIT_DECL void run_guards(agent_identity const& agent, drafted_step const& step) const;

  [[nodiscard]] REMIT_DECL static transaction<stage::proposed> propose(transaction_state edits);
  [[nodiscard]] REMIT_DECL transaction<stage::guarded> guard(transaction<stage::proposed> edits);

  /// Calls `is_allowed`, unless the transaction changes nothing.
  [[nodiscard]] REMIT_DECL transaction<stage::approved> approve(transaction<stage::guarded> edits,
                                                                condition const& is_allowed);

  /// Publishes if `passes` returns. Returns the author's view of the result.
  [[nodiscard]] REMIT_DECL file_view commit(transaction<stage::approved> edits, condition const& passes);

  /// Returns the edited view, unpublished, if `passes` returns. This is for an author that does not hold
  /// `modify`.
  [[nodiscard]] REMIT_DECL file_view keep(transaction<stage::guarded> edits, condition const& passes) const;

  /// Notes a path that the run published before it was resumed.
  REMIT_DECL void note_published(std::string_view path);

  /// Returns every path that the run has published, in order.
  [[nodiscard]] REMIT_DECL std::vector<std::string> published() const;

  [[nodiscard]] std::string const& head() const { return config_.head; }

private:
  REMIT_DECL void check_can_publish(agent_identity const& author);

  template <class Stage>
  std::unique_ptr<transaction_state> consume(transaction<Stage>& edits) const;

  repository& files_;
  gate_config config_;
  std::unique_ptr<protected_paths const> protected_;
  mutable std::mutex mutex_;
  std::string moved_to_; ///< Where the checkout went, once it has left `head()`.
  std::set<std::string> published_;
};

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/transaction/impl/gatekeeper.ipp>
#endif
