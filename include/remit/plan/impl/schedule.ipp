#pragma once

#include <remit/plan/schedule.hpp>

#include <thread>

namespace remit::detail {

/// Tracks which nodes may start, as others end.
class ready_nodes {
public:
  ready_nodes(wave_plan const& plan, schedule when)
      : plan_(plan), when_(when), dependants_(plan.dependencies.size()) {
    for (std::size_t at = 0; at < dependants_.size(); ++at) {
      unmet_.push_back(plan.dependencies[at].size());
      for (auto const needed : plan.dependencies[at]) dependants_[needed].push_back(at);
    }
    open_wave();
  }

  [[nodiscard]] bool has_one() const { return taken_ < ready_.size(); }
  [[nodiscard]] bool all_taken() const { return taken_ == unmet_.size(); }

  std::size_t take() { return ready_[taken_++]; }

  void end(std::size_t at) {
    if (when_ == schedule::waves) {
      if (++ended_ == ready_.size()) open_wave();
      return;
    }
    for (auto const dependant : dependants_[at])
      if (--unmet_[dependant] == 0) ready_.push_back(dependant);
  }

private:
  void open_wave() {
    if (next_wave_ == plan_.waves.size()) return;
    for (auto const at : plan_.waves[next_wave_++]) ready_.push_back(at);
  }

  wave_plan const& plan_;
  schedule when_;
  std::vector<std::vector<std::size_t>> dependants_;
  std::vector<std::size_t> unmet_;
  std::vector<std::size_t> ready_; ///< The nodes in the order in which they became ready.
  std::size_t taken_ = 0;
  std::size_t next_wave_ = 0;
  std::size_t ended_ = 0;
};

/// Runs a plan's nodes on a pool that grows on demand. One thread at a time waits for a slot, and wakes
/// another thread before it starts its node. So there is one more thread than there are running nodes,
/// however the number of slots changes.
struct plan_runner {
  void serve() {
    std::unique_lock lock(mutex);
    for (;;) {
      ++idle;
      changed.wait(lock, [&] { return nodes.all_taken() || (!admitting && nodes.has_one()); });
      --idle;
      if (nodes.all_taken()) return changed.notify_all();
      auto const at = nodes.take();
      quota::loan slot;
      admitting = true;
      unlocked(lock, [&] { slot = admit(at); });
      admitting = false;
      if (nodes.has_one()) wake_worker();
      unlocked(lock, [&] { work(at, std::move(slot)); });
      nodes.end(at);
    }
  }

  void wake_worker() {
    if (idle > 0) return changed.notify_one();
    try {
      if (auto loan = threads.try_borrow()) helpers.emplace_back([this, held = std::move(loan)] { serve(); });
    } catch (std::system_error const&) {
      return; // The system has no more threads; those that started do the work.
    }
  }

  void unlocked(std::unique_lock<std::mutex>& lock, auto action) {
    lock.unlock();
    try {
      action();
      lock.lock();
    } catch (...) {
      lock.lock();
      if (!failure) failure = std::current_exception();
    }
  }

  ready_nodes nodes;
  quota& threads;
  std::function<quota::loan(std::size_t)> const& admit;
  std::function<void(std::size_t, quota::loan)> const& work;
  std::mutex mutex{};
  std::condition_variable changed{};
  std::size_t idle = 0;
  bool admitting = false;
  std::exception_ptr failure{};
  std::vector<std::jthread> helpers{};
};

REMIT_DECL void run_plan(wave_plan const& plan, schedule when, quota& threads,
                         std::function<quota::loan(std::size_t)> const& admit,
                         std::function<void(std::size_t, quota::loan)> const& work) {
  plan_runner runner{{plan, when}, threads, admit, work};
  runner.serve();
  runner.helpers.clear();
  if (runner.failure) std::rethrow_exception(runner.failure);
}

} // namespace remit::detail
