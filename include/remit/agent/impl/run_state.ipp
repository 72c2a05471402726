#pragma once

#include <remit/agent/options.hpp>
#include <remit/agent/result.hpp>
#include <remit/agent/spec.hpp>
#include <remit/core/random.hpp>
#include <remit/transaction/gatekeeper.hpp>
#include <remit/transaction/state_folder.hpp>

#include <atomic>
#include <set>

namespace remit::detail {

/// Counts a run's spending against its budget. What can be reserved is, so that concurrent children cannot
/// overshoot; tokens are known only afterwards.
class spending {
public:
  explicit spending(run_budget const& budget) : budget_(budget) {}

  void reserve_children(std::size_t count) {
    std::scoped_lock const lock(mutex_);
    if (count > budget_.agents - children_)
      throw error(cat("this run may start ", budget_.agents, " children in all, and has ",
                      budget_.agents - children_, " left"));
    children_ += count;
  }

  void reserve_request() {
    std::scoped_lock const lock(mutex_);
    if (requests_ >= budget_.requests)
      throw stopped_error(stop_cause::budget,
                          cat("the run has made its ", budget_.requests, " model requests"));
    if (usage_.input_tokens + usage_.output_tokens >= budget_.tokens)
      throw stopped_error(stop_cause::budget, cat("the run has used its ", budget_.tokens, " tokens"));
    ++requests_;
  }

  void add(token_usage const& more) {
    std::scoped_lock const lock(mutex_);
    usage_ += more;
  }

  [[nodiscard]] token_usage usage() const {
    std::scoped_lock const lock(mutex_);
    return usage_;
  }

private:
  run_budget budget_;
  mutable std::mutex mutex_;
  std::size_t children_ = 0;
  std::size_t requests_ = 0;
  token_usage usage_;
};

/// What all the agents of one run share. Thread-safe.
class run_state {
  struct stopper {
    std::stop_source source;
    void operator()() const { std::stop_source(source).request_stop(); }
  };

  static run_options checked(run_options given, agent_spec const& root) {
    auto const most = root.whole_run;
    if (!given.checks.empty() && (!root.executes || given.revision))
      throw error("checks need a checkout, and a root that holds cap::execute");
    if (!std::ranges::all_of(split(given.branch_prefix, '/'), is_safe_id))
      throw error("a branch prefix is letters, digits, _, - and /");
    for (auto const& each : given.checks)
      if (each.name.empty() || trim(each.script).empty() ||
          std::ranges::count(given.checks, each.name, &check::name) > 1)
        throw error(cat("the check '", each.name, "' needs a command, and a name of its own"));
    given.budget.root_steps = std::min(given.budget.root_steps, most.root_steps);
    given.budget.agents = std::min(given.budget.agents, most.agents);
    auto const& limits = given.limits;
    if (contains(std::array{limits.children, limits.child_steps, limits.transaction_steps,
                            given.budget.root_steps, given.budget.concurrent},
                 0U))
      throw error("the limits on children, steps and concurrency must be at least 1");
    if (!given.capacity) given.capacity = std::make_shared<capacity>();
    return given;
  }

  [[nodiscard]] cancellation::clock::time_point deadline() const {
    constexpr std::chrono::milliseconds forever = std::chrono::years(100);
    return cancellation::clock::now() + std::min(options.budget.time.value_or(forever), forever);
  }

  /// Deals with what a dead run left, before this one looks at the files.
  std::filesystem::path put_in_order(std::filesystem::path const& top) {
    place = {top, state_folder(top, options.state_home)};
    recovered = recover(place, cancel);
    reclaim_scratch(place.state);
    return place.state;
  }

public:
  run_state(agent_spec const& root, run_options given, resource_map bound)
      : options(checked(std::move(given), root)), resources(std::move(bound)),
        cancel{stop.get_token(), deadline()},
        files(std::make_shared<repository>(
            repository_settings{.place = options.repository,
                                .revision = options.revision,
                                .base = options.base,
                                .exposed = options.expose,
                                .closed = options.hide,
                                .on_open = [this](auto const& top) { return put_in_order(top); },
                                .capacity = options.capacity,
                                .cancel = cancel})),
        gate(*files, {root.approval, options.approver, options.hooks, options.guards, place, id}, events,
             stop) {}

  [[nodiscard]] std::vector<std::string> check_names() const {
    std::vector<std::string> names;
    for (auto const& each : options.checks) names.push_back(each.name);
    return names;
  }

  std::string next_run_id() { return cat(id, '-', ++children_named_); }

  void record(denial denied) {
    events.emit(denied.agent, "denied",
                {{"tool", denied.tool}, {"cause", to_string(denied.cause)}, {"reason", denied.reason}});
    std::scoped_lock const lock(mutex_);
    denials_.push_back(std::move(denied));
  }

  void record(std::span<agent_result const> finished) {
    std::scoped_lock const lock(mutex_);
    children_.insert(children_.end(), finished.begin(), finished.end());
  }

  /// Standing grants that the root's approval has allowed, by the child's kind and the capability.
  using grant = std::pair<agent_spec const*, std::string_view>;

  void allow(grant const& allowed) {
    std::scoped_lock const lock(mutex_);
    grants_.insert(allowed);
  }

  [[nodiscard]] bool allows(grant const& wanted) const {
    std::scoped_lock const lock(mutex_);
    return grants_.contains(wanted);
  }

  [[nodiscard]] run_result result(agent_result const& root) const {
    run_result all{root.status, root.error,    root.summary, gate.published(),
                   root.patch,  spent.usage(), {root}};
    if (auto failure = events.failure()) {
      all.status = agent_status::failed;
      all.error = std::move(*failure);
    }
    std::scoped_lock const lock(mutex_);
    all.agents.insert(all.agents.end(), children_.begin(), children_.end());
    all.denials = denials_;
    return all;
  }

  run_options const options;
  resource_map const resources;
  std::string const id = options.determinism.run_id.empty() ? random_name() : options.determinism.run_id;
  std::stop_source stop;
  std::stop_callback<stopper> const stop_with_caller{options.stop, stopper{stop}};
  cancellation const cancel;
  event_stream events{options.listeners, options.determinism.clock, stop};
  checkout_place place;
  std::optional<recovery> recovered;
  std::shared_ptr<repository> const files;
  gatekeeper gate;
  spending spent{options.budget};
  quota slots{options.budget.concurrent};

private:
  std::atomic<std::size_t> children_named_ = 0;
  mutable std::mutex mutex_;
  std::vector<agent_result> children_;
  std::vector<denial> denials_;
  std::set<grant> grants_;
};

} // namespace remit::detail
