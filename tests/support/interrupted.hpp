#pragma once

#include "world.hpp"

#include <remit/trace/run_directory.hpp>

/// A run whose events stop where a kill would have stopped them.
struct interrupted : world {
  using world::world;

  /// Keeps each event as a log would, until `is_fatal` picks one. False if it never did.
  template <class Team>
  bool run_until(Team const& team, script const& turns, std::function<bool(event const&)> const& is_fatal) {
    bool dead = false;
    options.listeners = {[&](event const& happened) {
      dead = dead || is_fatal(happened);
      if (dead) throw error("killed");
      log += to_json_line(happened) + '\n';
    }};
    model = std::make_unique<scripted_model>(turns);
    if (log.empty()) {
      result = team.run(*model, options);
    } else {
      repo.write({{"../run/events.jsonl", log}});
      result = team.resume(*model, read_run(repo.beside("run")), options);
    }
    options.instruction.clear();
    return dead;
  }

  template <class Team>
  void finish(Team const& team, script const& turns) {
    run_until(team, turns, [](event const&) { return false; });
  }

  [[nodiscard]] std::size_t turns_logged(std::string const& id) const {
    return static_cast<std::size_t>(std::ranges::count_if(lines_in(log), [&](std::string const& line) {
      auto const entry = parse_json(line);
      return entry["agent"] == id && entry["type"] == "message" && entry["data"]["from"] == "assistant";
    }));
  }

  std::string log;
};

inline auto at_type(std::string type) {
  return [type = std::move(type)](event const& happened) { return happened.type == type; };
}
