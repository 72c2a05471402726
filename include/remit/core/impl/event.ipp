#pragma once

#include <remit/core/error.hpp>
#include <remit/core/event.hpp>
#include <remit/core/strings.hpp>

#include <array>
#include <ctime>

namespace remit {

REMIT_DECL std::string to_json_line(event const& happened) {
  using namespace std::chrono;
  auto const fraction = duration_cast<microseconds>(happened.time.time_since_epoch() % seconds(1)).count();
  auto const& agent = happened.agent;
  auto line = detail::cat(R"({"seq":)", happened.seq);
  auto const add = [&](std::string_view name, json const& value) {
    line += detail::cat(",\"", name, "\":", dump_json(value));
  };
  add("time",
      detail::format_time(happened.time, "%FT%T.") + std::to_string(1'000'000 + fraction).substr(1) + 'Z');
  add("type", happened.type);
  add("run_id", agent.run_id);
  add("parent_run_id", agent.parent_run_id.empty() ? json() : json(agent.parent_run_id));
  add("agent", agent.id);
  add("data", happened.data);
  return line + '}';
}

namespace detail {

REMIT_DECL void event_stream::emit(agent_identity const& agent, std::string type, json data) {
  if (listeners_.empty()) return;
  std::unique_lock lock(mutex_);
  auto const noting_failure = [this](auto const& action) {
    try {
      action();
    } catch (...) {
      if (!has_failed_) failure_ = "an event could not be recorded: " + current_message();
      has_failed_ = true;
    }
  };
  event happened{next_++, {}, std::move(type), agent, std::move(data)};
  noting_failure([&] { happened.time = clock_(); });
  for (auto const& listener : listeners_) noting_failure([&] { listener(happened); });
  lock.unlock();
  if (has_failed_) stop_.request_stop();
}

REMIT_DECL std::optional<std::string> event_stream::failure() const {
  return has_failed_ ? std::optional(failure_) : std::nullopt;
}

REMIT_DECL std::string format_time(std::chrono::system_clock::time_point time, char const* format) {
  auto const seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

} // namespace detail
} // namespace remit
