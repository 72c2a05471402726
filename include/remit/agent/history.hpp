#pragma once

#include <remit/agent/team.hpp>
#include <remit/core/config.hpp>
#include <remit/core/event.hpp>
#include <remit/workspace/change.hpp>

#include <filesystem>
#include <memory>

namespace remit {

namespace detail {
class run_ledger;
} // namespace detail

/// Holds all that `team::resume` needs of a run, gathered from its events. Give it every one, in order, from
/// a listener or from wherever you have stored them; they may stop anywhere.
class run_history {
public:
  REMIT_DECL run_history();
  REMIT_DECL run_history(run_history&&) noexcept;
  REMIT_DECL run_history& operator=(run_history&&) noexcept;
  REMIT_DECL ~run_history();

  /// Throws for an event that is out of place, or is not as remit wrote it.
  REMIT_DECL void add(event const& happened);

  /// The id is empty until the first event.
  [[nodiscard]] REMIT_DECL std::string const& run_id() const;
  [[nodiscard]] std::filesystem::path const& repository() const { return repository_; }
  /// Returns the latest `run_options::metadata`.
  [[nodiscard]] REMIT_DECL json const& metadata() const;
  /// Returns the edits of a root that does not publish, for `session::apply`.
  [[nodiscard]] REMIT_DECL std::vector<file_change> draft() const;

  /// Tells whether some draft has edits that never reached the user's files. `state` is the checkout's
  /// `state_folder`.
  [[nodiscard]] REMIT_DECL bool has_unpublished_work(std::filesystem::path const& state) const;

private:
  template <agent_policy, class...>
  friend class team;
  REMIT_DECL run_result resume(detail::spec_ptr root, any_model const& model, run_options options,
                               detail::resource_map resources) &&;

  std::unique_ptr<detail::run_ledger> ledger_;
  std::filesystem::path repository_;
};

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/agent/impl/history.ipp>
#endif
