#pragma once

#include <remit/agent/options.hpp>

namespace remit::detail {

/// Counts a run's spending against its budget. Everything is reserved first, so concurrent children cannot
/// overshoot the requests or the children. Tokens and cost are known only afterwards: a turn reserves an
/// estimate, and others wait while what is reserved could use up the rest.
class budget_tracker {
public:
  struct amount {
    std::uint64_t tokens = 0;
    double cost = 0;
  };

  /// `most_activations` is the policy's limit on children. A revived child counts against that too, and so no
  /// run passes its `worst_case`.
  budget_tracker(run_budget const& budget, std::size_t most_activations)
      : budget_(budget), activations_left_(most_activations) {}

  void reserve_children(std::size_t count, bool are_new) {
    std::scoped_lock const lock(mutex_);
    auto const left = are_new ? std::min(budget_.agents - children_, activations_left_) : activations_left_;
    if (count > left)
      throw error(cat("this run may start ", budget_.agents, " children in all, and has ", left, " left"));
    children_ += are_new ? count : 0;
    activations_left_ -= count;
  }

  /// Reserves one turn until the result is dropped. Call `add` with the turn's real cost before that.
  [[nodiscard]] std::shared_ptr<void> reserve_turn(amount estimate, cancellation const& cancel) {
    std::unique_lock lock(mutex_);
    cancel.wait(released_, lock, [&] {
      return in_flight_ == 0 || !is_used_up({spent_.tokens + reserved_.tokens, spent_.cost + reserved_.cost});
    });
    check_locked();
    ++requests_;
    ++in_flight_;
    reserved_ = {reserved_.tokens + estimate.tokens, reserved_.cost + estimate.cost};
    lock.unlock();
    return {this, [this, estimate](void* /*self*/) { release(estimate); }};
  }

  [[nodiscard]] bool limits_cost() const { return budget_.cost.has_value(); }

  void add(amount more) {
    std::scoped_lock const lock(mutex_);
    spent_ = {spent_.tokens + more.tokens, spent_.cost + more.cost};
  }

  /// Throws `stopped_error` if no turn can start any more.
  void check() const {
    std::scoped_lock const lock(mutex_);
    check_locked();
  }

private:
  void release(amount estimate) {
    std::scoped_lock const lock(mutex_);
    reserved_ = {reserved_.tokens - estimate.tokens, --in_flight_ == 0 ? 0 : reserved_.cost - estimate.cost};
    released_.notify_all();
  }

  [[nodiscard]] bool is_used_up(amount so_far) const {
    return so_far.tokens >= budget_.tokens || (budget_.cost && so_far.cost >= *budget_.cost);
  }

  void check_locked() const {
    if (requests_ >= budget_.requests)
      throw stopped_error(stop_cause::budget,
                          cat("the run has made its ", budget_.requests, " model requests"));
    if (is_used_up(spent_))
      throw stopped_error(stop_cause::budget, spent_.tokens >= budget_.tokens
                                                  ? cat("the run has used its ", budget_.tokens, " tokens")
                                                  : "the run has reached its limit on cost");
  }

  run_budget budget_;
  mutable std::mutex mutex_;
  std::condition_variable_any released_;
  std::size_t activations_left_;
  std::size_t children_ = 0;
  std::size_t requests_ = 0;
  std::size_t in_flight_ = 0;
  amount spent_;
  amount reserved_;
};

} // namespace remit::detail
