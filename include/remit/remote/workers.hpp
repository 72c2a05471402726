#pragma once

#include <remit/agent/team.hpp>
#include <remit/core/config.hpp>
#include <remit/remote/settings.hpp>

#include <memory>

namespace remit::detail {

struct pool_state;

REMIT_DECL void serve_jobs(spec_ptr team, any_model const& model, remote::worker_options options,
                           resource_map resources);

} // namespace remit::detail

/// Runs children on other machines, through NATS JetStream. docs/workers.md has the protocol.
namespace remit::remote {

/// A pool is a `child_executor` for `run_options::workers`. Copies share one connection, and any number of
/// runs may use it at once.
class pool {
public:
  /// Throws `error`, with the cause, if it cannot reach JetStream.
  REMIT_DECL explicit pool(broker_settings const& settings);

  /// Tells whether any worker answers now.
  [[nodiscard]] REMIT_DECL bool has_worker() const;

  /// Tells whether any worker answers within `patience`. Throws `stopped_error` on cancellation.
  [[nodiscard]] REMIT_DECL bool wait_for_worker(std::chrono::milliseconds patience,
                                                cancellation const& cancel = {}) const;

  /// Runs the child on a worker, and returns when it has ended.
  REMIT_DECL agent_result operator()(child_job const& job) const;

private:
  std::shared_ptr<detail::pool_state> state_;
};

/// Runs the children of `served` for any parent in the pool, until `options.stop`. Children that are at work
/// then go to other workers. Throws `error` if it cannot start.
template <class Policy, class... Parts, chat_model Model, class... Bound>
  requires rule::resources_provided<typename team<Policy, Parts...>::outline, Bound...>
void serve(team<Policy, Parts...> const& served, Model&& model, worker_options options,
           provided<Bound>... resources) {
  detail::serve_jobs(detail::assembler::compiled(served), model, std::move(options),
                     {{typeid(Bound), resources.resource}...});
}

} // namespace remit::remote

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/remote/impl/workers.ipp>
#endif
