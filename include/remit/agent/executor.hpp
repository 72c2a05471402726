#pragma once

#include <remit/agent/result.hpp>
#include <remit/core/cancellation.hpp>
#include <remit/core/identity.hpp>

#include <functional>

namespace remit {

namespace detail {
class activation;
class child_proxy;
} // namespace detail

/// Describes one activation of a child, ready to run: its first, or one after a message or an interruption.
/// It is valid only while its executor is being called.
class child_job final {
public:
  agent_identity const& agent;
  cancellation const& cancel;

private:
  friend class detail::activation;
  friend class detail::child_proxy;
  friend struct local_executor;

  child_job(agent_identity const& who, cancellation const& stop, detail::activation& work,
            std::function<agent_result()> run)
      : agent(who), cancel(stop), activation_(work), run_here_(std::move(run)) {}

  detail::activation& activation_;
  std::function<agent_result()> run_here_;
};

/// Decides where a child that has no children of its own runs, and returns when it has ended.
/// `local_executor` and `remote::pool` are the two places. An executor of your own can choose between them,
/// queue jobs, or return an earlier result.
///
/// Laws: it is called from several threads at once. It ends soon after `job.cancel` says so. What it throws
/// fails that one child. Of its result, only `status`, `error`, `error_kind`, `summary`, `data`, `verdict`
/// and `checks` count, and the report must fit the child's role.
using child_executor = std::function<agent_result(child_job const&)>;

/// Runs the child in this process, on the calling thread, with the run's model.
struct local_executor {
  agent_result operator()(child_job const& job) const { return job.run_here_(); }
};

} // namespace remit
