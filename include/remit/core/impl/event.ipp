#pragma once

#include <remit/core/error.hpp>
#include <remit/core/event.hpp>
#include <remit/core/strings.hpp>
#include <remit/core/text.hpp>

#include <array>
#include <ctime>
#include <fstream>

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

/// Reads the form that `to_json_line` writes.
inline std::chrono::system_clock::time_point parse_time(std::string const& text) {
  using namespace std::chrono;
  auto const number = [&](std::size_t at, std::size_t size) { return std::stoi(text.substr(at, size)); };
  sys_days const date(year(number(0, 4)) / number(5, 2) / number(8, 2));
  if (number(0, 4) < 1970 || number(0, 4) > 2200) throw error("its time is out of range");
  return date + hours(number(11, 2)) + minutes(number(14, 2)) + seconds(number(17, 2)) +
         microseconds(number(20, 6));
}

inline event parse_event(std::string_view line) {
  // An event wraps values that were already as deep as they may be.
  auto stored = parse_json(line, 2 * max_json_depth);
  auto const text = [&](char const* name) {
    return stored.at(name).is_null() ? "" : stored[name].get<std::string>();
  };
  event happened{stored.at("seq"),
                 parse_time(text("time")),
                 text("type"),
                 {text("agent"), "", text("run_id"), text("parent_run_id")},
                 std::move(stored.at("data"))};
  if (happened.data.contains("format") && happened.data["format"] != event_format)
    throw error("this version of remit cannot read that format");
  return happened;
}

} // namespace detail

REMIT_DECL std::uintmax_t read_events(std::filesystem::path const& log, event_listener const& listener) {
  std::ifstream file(log, std::ios::binary);
  if (!file) throw error("cannot read " + log.string());
  std::uintmax_t size = 0;
  std::string line;
  for (std::size_t number = 1; std::getline(file, line); ++number) {
    if (file.eof() && !json::accept(line)) break;
    size += line.size() + (file.eof() ? 0 : 1);
    try {
      if (!detail::trim(line).empty()) listener(detail::parse_event(line));
    } catch (std::exception const& failure) {
      throw error(detail::cat(log.string(), ", line ", number, ": ", bounded(failure.what(), 300)));
    }
  }
  return size;
}

namespace detail {

REMIT_DECL void event_stream::emit(agent_identity const& agent, std::string type, json data) {
  if (listeners_.empty()) return;
  std::unique_lock lock(mutex_);
  event const happened{next_++, clock_(), std::move(type), agent, std::move(data)};
  for (auto const& listener : listeners_) {
    try {
      listener(happened);
    } catch (...) {
      if (!failure_) failure_ = "an event could not be recorded: " + current_message();
    }
  }
  if (!failure_) return;
  lock.unlock();
  stop_.request_stop();
}

REMIT_DECL std::optional<std::string> event_stream::failure() const {
  std::scoped_lock const lock(mutex_);
  return failure_;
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
