#pragma once

#include <remit/core/config.hpp>
#include <remit/core/identity.hpp>
#include <remit/core/json.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace remit {

/// The version of the events' layout, which `run_started` carries.
inline constexpr int event_format = 1;

/// Something that happened in a run. docs/events.md lists the types and their data.
struct event {
  std::uint64_t seq = 0;
  std::chrono::system_clock::time_point time{};
  std::string type{};
  agent_identity agent{};
  json data{};
};

/// The event as one line of `events.jsonl`, without the newline.
REMIT_DECL std::string to_json_line(event const& happened);

/// Called for one event at a time, in order, from any of the run's threads. If it throws, the run fails.
using event_listener = std::function<void(event const&)>;

/// Gives each event its time. It is called for one event at a time.
using event_clock = std::function<std::chrono::system_clock::time_point()>;

namespace detail {

/// Numbers a run's events and hands them to its listeners.
class event_stream {
public:
  /// `stop` is requested when a listener throws, so that a run never goes on unrecorded.
  event_stream(std::vector<event_listener> listeners, event_clock clock, std::stop_source stop,
               std::uint64_t first_seq)
      : listeners_(std::move(listeners)),
        clock_(clock ? std::move(clock) : [] { return std::chrono::system_clock::now(); }),
        stop_(std::move(stop)), next_(first_seq) {}

  /// If not, there is no need to put an event together.
  [[nodiscard]] bool is_heard() const { return !listeners_.empty(); }

  REMIT_DECL void emit(agent_identity const& agent, std::string type, json data);

  /// Returns what the first listener to throw said. A listener may call this.
  [[nodiscard]] REMIT_DECL std::optional<std::string> failure() const;

private:
  std::vector<event_listener> listeners_;
  event_clock clock_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::uint64_t next_;
  std::string failure_; ///< It is written once, before `has_failed_` is set.
  std::atomic<bool> has_failed_ = false;
};

/// UTC time in a `strftime` format.
REMIT_DECL std::string format_time(std::chrono::system_clock::time_point time, char const* format);

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/core/impl/event.ipp>
#endif
