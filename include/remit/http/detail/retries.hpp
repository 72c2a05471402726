#pragma once

#include <remit/http/detail/status.hpp>
#include <remit/http/models.hpp>

#include <mutex>
#include <random>

namespace remit::detail {

/// Returns a random part of `span`, from `least` to `most` per cent.
inline std::chrono::milliseconds jittered(std::chrono::milliseconds span, int least, int most) {
  std::random_device source;
  return span * std::uniform_int_distribution(least, most)(source) / 100;
}

/// Holds back every request to an endpoint while that has a rate limit.
class shared_pause {
public:
  void extend(std::chrono::milliseconds pause) {
    std::scoped_lock const lock(mutex_);
    end_ = std::max(end_, cancellation::after(pause));
  }

  /// Returns once the pause is over. Each request waits a little longer, so that they do not all start at
  /// once.
  /// The wait is reported once, unless the caller `has_reported` a pause already.
  void wait(model_request const& turn, bool has_reported) {
    for (auto pause = left(); pause.count() > 0; pause = left()) {
      pause = jittered(pause, 100, 110);
      if (!std::exchange(has_reported, true))
        turn.report_retry("another request has met the server's rate limit", pause);
      turn.cancel.sleep_for(pause);
    }
  }

private:
  std::chrono::milliseconds left() {
    std::scoped_lock const lock(mutex_);
    return std::chrono::ceil<std::chrono::milliseconds>(end_ - cancellation::clock::now());
  }

  std::mutex mutex_;
  cancellation::clock::time_point end_;
};

/// Calls `attempt` until it returns without a `transient_error`, or until the policy gives up.
model_reply with_retries(http::retry_policy const& policy, shared_pause& shared, model_request const& turn,
                         auto attempt) {
  auto const longest_backoff =
      std::min(policy.longest_pause,
               std::max<std::chrono::milliseconds>(policy.first_pause, std::chrono::seconds(16)));
  auto backoff = policy.first_pause;
  std::chrono::milliseconds waited{}; // Only the pauses for a rate limit count.
  for (unsigned tries = 1, faults = 0;; ++tries, backoff = std::min(backoff * 2, longest_backoff)) {
    shared.wait(turn, tries > 1);
    try {
      return attempt();
    } catch (http::transient_error const& fault) {
      bool const is_limit = dynamic_cast<rate_limited const*>(&fault) != nullptr;
      bool const is_unreachable = dynamic_cast<unreachable const*>(&fault) != nullptr;
      bool const is_over =
          is_limit ? tries >= policy.attempts && waited >= policy.rate_limit_wait
                   : ++faults >= (is_unreachable ? std::min(policy.attempts, 2U) : policy.attempts);
      if (is_over || policy.attempts <= 1) throw error(cat(fault.what(), " (attempts: ", tries, ')'));
      auto pause = fault.retry_after().value_or(jittered(backoff, 50, 100));
      if (pause > policy.longest_pause)
        throw error(cat(fault.what(), " (the server asks for a pause of ", pause.count() / 1000, " s)"));
      if (is_limit) {
        // A server that keeps asking for no pause at all is not taken at its word.
        if (tries >= policy.attempts)
          pause = std::max({pause, policy.first_pause, std::chrono::milliseconds(1)});
        shared.extend(pause);
        waited += pause;
      }
      turn.report_retry(fault.what(), pause);
      turn.cancel.sleep_for(jittered(pause, 100, is_limit ? 110 : 100));
    }
  }
}

} // namespace remit::detail
