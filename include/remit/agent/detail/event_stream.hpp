#pragma once

#include <remit/agent/detail/run_ledger.hpp>

#include <atomic>
#include <mutex>
#include <stop_token>

namespace remit::detail {

/// Puts a live run's events in one order, applies each to the ledger, and hands it to the listeners.
/// Thread-safe.
class event_stream {
public:
  /// `stop` is requested when a listener throws, so that a run never goes on unrecorded.
  event_stream(run_ledger& ledger, std::vector<event_listener> listeners, event_clock clock,
               std::stop_source stop)
      : ledger_(ledger), listeners_(std::move(listeners)), clock_(std::move(clock)), stop_(std::move(stop)) {}

  void emit(agent_identity const& agent, typed_event data) {
    if (listeners_.empty()) return ledger_.apply(agent, std::move(data));
    auto happened = encode_event(data);
    happened.agent = agent;
    std::unique_lock lock(mutex_);
    happened.seq = ledger_.event_count();
    ledger_.apply(agent, std::move(data));
    noting_failure([&] { happened.time = clock_ ? clock_() : std::chrono::system_clock::now(); });
    for (auto const& listener : listeners_) noting_failure([&] { listener(happened); });
    lock.unlock();
    if (has_failed_) stop_.request_stop();
  }

  /// Returns what the first listener to throw said. A listener may call this.
  [[nodiscard]] std::optional<std::string> failure() const {
    return has_failed_ ? std::optional(failure_) : std::nullopt;
  }

private:
  void noting_failure(auto const& action) try { action(); } catch (...) {
    if (!has_failed_) failure_ = "an event could not be recorded: " + current_message();
    has_failed_ = true;
  }

  run_ledger& ledger_;
  std::vector<event_listener> listeners_;
  event_clock clock_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::string failure_; ///< It is written once, before `has_failed_` is set.
  std::atomic<bool> has_failed_ = false;
};

} // namespace remit::detail
