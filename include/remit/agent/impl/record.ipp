#pragma once

#include <remit/agent/detail/review_log.hpp>
#include <remit/agent/impl/draft_log.ipp>
#include <remit/agent/plan.hpp>
#include <remit/agent/result.hpp>

#include <list>
#include <set>

/// What lasts of an agent when it is not at work. A run keeps these to revive its children, and a history
/// rebuilds them to resume a run.
namespace remit::detail {

struct agent_record;

/// Roughly, in bytes.
inline std::size_t size_of(message const& entry) {
  auto size = entry.text.size() + 16;
  for (auto const& call : entry.calls) size += call.name.size() + call.arguments.size() + 16;
  return size;
}

/// The end of a child's spell of work, as other agents may know it.
struct outcome {
  agent_result told;
  draft_ptr draft; ///< Null if it has none, and built on none.
};
using outcome_ptr = std::shared_ptr<outcome const>;

struct past_dispatch {
  dispatch_plan plan{};
  std::vector<agent_record*> children{};
  std::optional<std::string> diff{}; ///< The proposal that its reviewers were shown.
};

/// What had become of the call in progress when a run's events stopped.
struct interruption {
  std::optional<past_dispatch> dispatch{};
  std::optional<std::vector<std::string>> changed{}; ///< Its transaction went through.
  std::set<std::string> merging{};                   ///< The drafts that its transaction brings.
  bool unapproved = false;                           ///< It was waiting for a yes.
  bool message_sent = false;                         ///< It had revived a child.
  bool cut_short = false;                            ///< The last reply was.
};

/// While the agent is at work only its own thread touches this, and otherwise only its parent's.
struct agent_record {
  child_task task{};
  agent_result result{};
  std::vector<message> messages{};     ///< Empty once it has ended.
  std::optional<std::size_t> ticket{}; ///< For those, at the `parking_lot`.
  std::vector<std::string> tasks{};    ///< Its instruction and each follow-up, which outlast a summary.
  std::size_t calls = 0;               ///< That have been answered.
  std::size_t spells = 0;

  read_log log{};
  draft_ptr draft{};
  std::vector<draft_ptr> given{}; ///< The drafts of its dependencies, as it last had them.
  std::string blocked{}; ///< Why an edit of its current task was refused, if that was a `blocked_error`.
  snapshot_ptr seen{};   ///< The files that it last worked on,
  std::optional<repository_mark> mark{}; ///< or their time, if that was before the run was resumed.

  std::vector<agent_record*> dependencies{};
  std::map<std::string, agent_record*> children{}; ///< The latest of each id.
  std::set<std::string> merged{};                  ///< The names of the drafts that its files have.
  std::vector<agent_record*> unheard{};            ///< Children whose reports it has yet to be given.
  std::vector<past_dispatch> background{};         ///< To take up again.
  interruption interrupted{};

  // These two belong to the `family`.
  outcome_ptr latest{};
  bool is_running = false;
};

/// Whether a child ended by its own doing, so that resuming has nothing to add.
inline bool is_settled(agent_record const& child) {
  using enum agent_status;
  return contains(std::array{completed, incomplete, step_limit, repeating}, child.result.status);
}

struct past_run {
  std::list<agent_record> records{}; ///< The root's, and then each child's.
  json opening{};                    ///< The data of `run_started`, and of each `run_resumed` over it.
  std::string instruction{};
  std::filesystem::path repository{};
  std::uint64_t next_seq = 0;
  review_log reviews{};
  std::vector<std::string> hidden{}; ///< Paths that stay hidden although their ignore rules were edited.
  std::string head{};
};

/// The records of one run. Thread-safe.
class family {
public:
  explicit family(std::list<agent_record> records) : records_(std::move(records)), root_(&records_.front()) {}

  [[nodiscard]] agent_record& root() const { return *root_; }

  agent_record& add(child_task task, agent_identity const& parent, std::string_view role) {
    std::scoped_lock const lock(mutex_);
    agent_identity who{id_under(parent, task.id), std::string(role),
                       cat(root_->result.agent.run_id, '-', records_.size()), parent.run_id};
    return records_.emplace_back(agent_record{std::move(task), {std::move(who)}});
  }

  void begin(agent_record& child) {
    std::scoped_lock const lock(mutex_);
    child.is_running = true;
  }

  void end(agent_record& child, outcome_ptr how) {
    std::scoped_lock const lock(mutex_);
    child.latest = std::move(how);
    child.is_running = false;
    ended_.notify_all();
  }

  [[nodiscard]] bool is_running(agent_record const& child) const {
    std::scoped_lock const lock(mutex_);
    return child.is_running;
  }

  /// A child that has yet to end has an empty `skipped` one.
  [[nodiscard]] outcome_ptr latest(agent_record const& child) const {
    std::scoped_lock const lock(mutex_);
    return child.latest;
  }

  void await(agent_record const& child, cancellation const& cancel) {
    std::unique_lock lock(mutex_);
    cancel.wait(ended_, lock, [&] { return !child.is_running; });
  }

  /// Returns the newest draft of the agent that made `layer`.
  [[nodiscard]] draft_ptr latest_draft_of(draft_record const& layer) const {
    std::scoped_lock const lock(mutex_);
    auto const run_id = layer.name.substr(0, layer.name.find('#'));
    for (auto const& each : records_)
      if (each.result.agent.run_id == run_id) return each.latest->draft;
    return nullptr;
  }

  /// Only while no agent is at work.
  [[nodiscard]] std::list<agent_record>& all() { return records_; }
  [[nodiscard]] std::list<agent_record> const& all() const { return records_; }

private:
  mutable std::mutex mutex_;
  std::condition_variable_any ended_;
  std::list<agent_record> records_;
  agent_record* root_;
};

} // namespace remit::detail
