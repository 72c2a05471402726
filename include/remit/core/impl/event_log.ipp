#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/error.hpp>
#include <remit/core/event_log.hpp>
#include <remit/core/text.hpp>

#include <fstream>

namespace remit {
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

} // namespace detail

REMIT_DECL event event_from_json(json stored) try {
  auto const text = [&](char const* name) {
    return stored.at(name).is_null() ? "" : stored[name].get<std::string>();
  };
  event happened{stored.at("seq"),
                 detail::parse_time(text("time")),
                 text("type"),
                 {text("agent"), "", text("run_id"), text("parent_run_id")},
                 std::move(stored.at("data"))};
  if (happened.data.contains("format") && happened.data["format"] != event_format)
    throw error("this version of remit cannot read that format");
  return happened;
} catch (error const&) {
  throw;
} catch (std::exception const& failure) {
  throw error(detail::cat("this is not an event: ", failure.what()));
}

REMIT_DECL std::uintmax_t read_events(std::filesystem::path const& log, event_listener const& listener) {
  std::ifstream file(log, std::ios::binary);
  if (!file) throw error("cannot read " + log.string(), error_kind::system);
  std::uintmax_t size = 0;
  std::string line;
  for (std::size_t number = 1; std::getline(file, line); ++number) {
    if (file.eof() && !json::accept(line)) break;
    size += line.size() + (file.eof() ? 0 : 1);
    try {
      // An event wraps values that were already as deep as they may be.
      if (!detail::trim(line).empty()) listener(event_from_json(parse_json(line, 2 * max_json_depth)));
    } catch (std::exception const& failure) {
      throw error(detail::cat(log.string(), ", line ", number, ": ", bounded(failure.what(), 300)));
    }
  }
  return size;
}

} // namespace remit
