#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/event.hpp>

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

REMIT_DECL std::string format_time(std::chrono::system_clock::time_point time, char const* format) {
  auto const seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

} // namespace detail
} // namespace remit
