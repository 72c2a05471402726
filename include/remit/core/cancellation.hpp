#pragma once

#include <remit/core/error.hpp>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace remit {

/// Says when to give up: on request, or at a deadline. Every function in remit that waits takes one.
struct cancellation {
  using clock = std::chrono::steady_clock;

  std::stop_token token{};
  clock::time_point deadline = clock::time_point::max();

  /// Returns the time `span` from now. A span that is too long for the clock is clamped.
  static clock::time_point after(std::chrono::milliseconds span) {
    return clock::now() + std::min<std::chrono::milliseconds>(span, std::chrono::years(100));
  }

  /// Throws `stopped_error` if a stop was requested or the deadline has passed.
  void check() const {
    if (token.stop_requested()) throw stopped_error(stop_cause::cancelled, "the run was cancelled");
    if (clock::now() >= deadline) throw stopped_error(stop_cause::timeout, "the run reached its time limit");
  }

  /// Waits until `ready()`, or throws `stopped_error`.
  void wait(std::condition_variable_any& changed, std::unique_lock<std::mutex>& lock, auto ready) const {
    while (!changed.wait_until(lock, token, deadline, ready)) check();
  }

  /// Sleeps, or throws `stopped_error`.
  void sleep_for(clock::duration pause) const {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_until(lock, token, std::min(deadline, clock::now() + pause),
                                             [] { return false; });
    check();
  }
};

} // namespace remit
