#pragma once

#include <remit/core/config.hpp>
#include <remit/core/event.hpp>
#include <remit/model/message.hpp>
#include <remit/transaction/review.hpp>

#include <map>
#include <memory>
#include <optional>
#include <set>

/// A trace says what a run did, as its events tell it. The waves are those that were recorded, and are not
/// computed again.
namespace remit {

/// Times are in seconds from the run's start, less any time between an interruption and its resumption.
struct time_span {
  double start = 0;
  double end = 0;
};

struct traced_agent {
  std::string id{};
  std::string role{};
  std::string run_id{};
  std::string parent_run_id{};
  std::string status = "queued"; ///< `queued` or an `agent_status`; `running` if the log stops first.
  std::string error{};
  std::string verdict{};
  std::size_t wave = 0;                  ///< Its wave, counted from 1; 0 for the root.
  std::vector<std::size_t> depends_on{}; ///< A trace names each agent by its position in `run_trace::agents`.
  std::vector<time_span> spells{};       ///< The time of each activation.
  std::size_t steps = 0;
  token_usage usage{};
  double cost = 0;
  std::vector<draft_version> judged{}; ///< The drafts that its verdict is about.

  [[nodiscard]] double seconds() const {
    double all = 0;
    for (auto const& each : spells) all += each.end - each.start;
    return all;
  }
};

/// A dispatch's figures count each child's work up to the dispatch's end.
struct traced_dispatch {
  std::size_t parent = 0;
  std::vector<std::vector<std::size_t>> waves{};
  time_span time{};
  std::size_t most_at_once = 0;
  double overlap = 0;                       ///< Children at work, on average, while any was.
  std::vector<std::size_t> critical_path{}; ///< The chain of dependencies that took longest.
  double critical_seconds = 0;
};

/// Describes a change to the user's files, or a parent's proposal or merge. A child's own edits are in its
/// patch.
struct traced_transaction {
  std::uint64_t seq = 0; ///< The number of its `transaction_proposed` event, which has the diff.
  std::size_t agent = 0;
  std::string tool{};
  std::vector<std::string> files{};
  std::string status = "open"; ///< `open`, `published`, `drafted` or `abandoned`.
  std::string reason{};
  std::string approval = "not asked";            ///< `not asked`, `unanswered`, `allowed` or `denied`.
  std::map<std::string, std::string> verdicts{}; ///< The verdicts, by reviewer's id.
  std::vector<draft_review> reviews{};           ///< For a merge, the version that each verdict was about.
  std::string overrule{};
  std::optional<time_span> wait{}; ///< When its publication waited for the checkout, if it did.
};

struct traced_command {
  std::size_t agent = 0;
  std::string command{};
  int exit_code = 0;
  bool timed_out = false;
};

/// Describes one choice of a sandbox, with all the agents for which it was made.
struct traced_sandbox {
  std::string kind{};
  bool for_checks = false;                ///< It ran their checks, and not their commands.
  std::vector<std::string> passed_over{}; ///< Names each better sandbox, with the reason why it was not used.
  std::vector<std::string> bounds{};
  std::set<std::size_t> agents{};
};

struct traced_denial {
  std::size_t agent = 0;
  std::string tool{};
  std::string cause{};
  std::string reason{};
};

struct run_trace {
  /// A trace lists this many transactions, commands, sandboxes, denials and warnings each. It counts the rest
  /// in `left_out`.
  static constexpr std::size_t max_listed = 10'000;

  std::string instruction{};
  std::uint64_t events = 0;
  double seconds = 0;
  token_usage usage{};
  double cost = 0;
  std::vector<traced_agent> agents{}; ///< The agents, with the root first.
  std::vector<traced_dispatch> dispatches{};
  std::vector<traced_transaction> transactions{};
  std::vector<traced_denial> denials{};
  std::vector<std::string> warnings{};
  std::size_t left_out = 0;
  std::vector<traced_command> commands{};
  std::vector<traced_sandbox> sandboxes{};
};

/// Builds a trace from events as they come. It keeps no message, so its memory grows only with the agents.
class tracer {
public:
  REMIT_DECL tracer();
  REMIT_DECL tracer(tracer&&) noexcept;
  REMIT_DECL tracer& operator=(tracer&&) noexcept;
  REMIT_DECL ~tracer();

  REMIT_DECL void add(event const& happened);
  /// Returns the trace. Throws `error` if there was no event.
  [[nodiscard]] REMIT_DECL run_trace finish() &&;

private:
  class builder;
  std::unique_ptr<builder> builder_;
};

/// Returns the trace of a run directory, whether its run ended, was killed or is still going.
REMIT_DECL run_trace trace_run(std::filesystem::path const& folder);

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/trace/impl/trace.ipp>
#endif
