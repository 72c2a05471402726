#pragma once

#include <remit/core/config.hpp>
#include <remit/core/identity.hpp>
#include <remit/core/json.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace remit {

/// This is the version of the events' layout, which `run_started` carries.
inline constexpr int event_format = 1;

/// Records something that happened in a run. docs/events.md lists the types and their data.
struct event {
  std::uint64_t seq = 0;
  std::chrono::system_clock::time_point time{};
  std::string type{};
  agent_identity agent{};
  json data{};
};

/// Returns the event as one line of `events.jsonl`, without the newline.
REMIT_DECL std::string to_json_line(event const& happened);

/// A listener is called for one event at a time, in order, from any of the run's threads. If it throws, the
/// run fails.
using event_listener = std::function<void(event const&)>;

/// Gives each event its time. It is called for one event at a time.
using event_clock = std::function<std::chrono::system_clock::time_point()>;

namespace detail {

/// Formats `time` as UTC, with a `strftime` format.
REMIT_DECL std::string format_time(std::chrono::system_clock::time_point time, char const* format);

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/core/impl/event.ipp>
#endif
