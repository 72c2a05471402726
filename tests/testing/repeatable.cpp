#include "support/world.hpp"

#include <remit/testing/repeatable.hpp>
#include <remit/testing/replay_model.hpp>
#include <remit/testing/unruly_model.hpp>
#include <remit/trace/run_directory.hpp>

#include <set>

namespace {

/// Returns the log of a run in a new repository.
std::string log_of(auto&& model, std::uint32_t seed, fs::path const& folder = {}) {
  world w;
  std::string log;
  w.options.determinism = repeatable(seed);
  w.options.listeners = {[&](event const& happened) { log += to_json_line(happened) + '\n'; }};
  if (!folder.empty()) w.options.listeners.push_back(record_in(folder));
  usual_team().run(model, w.options);
  return log;
}

unruly_model unruly(std::uint32_t seed) { return unruly_model({seed, {"a.txt"}, {"old", "value"}}); }

script job() {
  std::vector<turn> const looks{read_file("a.txt"), yield("ok")};
  return {{"root",
           {dispatch({task("a"), task("b"), task("c"), task("broken")}), dispatch({task("a", "editor")}),
            replace_text("a.txt", "old", "new"), "over"}},
          {"a", looks},
          {"b", looks},
          {"c", looks}};
}

} // namespace

TEST_CASE("one seed gives identical events, and other seeds give other orders") {
  std::set<std::string> orders;
  for (std::uint32_t seed = 0; seed < 8; ++seed) {
    auto const log = log_of(scripted_model(job()), seed);
    REQUIRE(log == log_of(scripted_model(job()), seed));
    REQUIRE(log_of(unruly(seed), seed) == log_of(unruly(seed), seed));
    std::string order;
    for (auto const& line : lines_in(log))
      if (auto const entry = parse_json(line); entry["type"] == "agent_started")
        order += entry["agent"].get<std::string>();
    orders.insert(order);
  }
  CHECK(orders.size() > 3);
}

TEST_CASE("the clock can be injected") {
  world w;
  std::string first;
  w.options.determinism.clock = [] {
    return std::chrono::sys_days(std::chrono::year(2030) / 1 / 2) + std::chrono::microseconds(3);
  };
  w.options.listeners = {[&](event const& happened) { first = to_json_line(happened); }};
  w.play({});
  CHECK_THAT(first, has("2030-01-02T00:00:00.000003Z"));
}

TEST_CASE("a recorded run replays to the same events") {
  scratch_repository const place;
  auto const recorded = log_of(scripted_model(job()), 1, place.beside("job"));
  CHECK(log_of(replay_model(place.beside("job")), 1) == recorded);
  for (std::uint32_t seed = 0; seed < 8; ++seed) {
    auto const folder = place.beside(std::to_string(seed));
    auto const wild = log_of(unruly(seed), seed, folder);
    REQUIRE(log_of(replay_model(folder), seed) == wild);
  }
}

TEST_CASE("a replay says where it left the recording") {
  world const w({{"a.txt", "old and different\n"}});
  auto const folder = w.repo.beside("run");
  auto const log = log_of(scripted_model(job()), 1, folder);
  CHECK(replay_model(folder).instruction() == "The task.");
  CHECK_THAT(usual_team().run(replay_model(folder), w.options).agents.at(1).error,
             has("'a' left the recording at message 4") && has("different"));
  CHECK(usual_team().run(replay_model(folder, divergence::ignore), w.options).changed_files ==
        strings{"a.txt"});

  w.repo.write({{"../run/events.jsonl", log.substr(0, log.rfind("\"over\"", log.rfind("run_finished")))}});
  CHECK_THAT(log_of(replay_model(folder), 1), has("the recording of 'root' ends here"));
  w.repo.write({{"../run/events.jsonl", lines_in(log).at(0) + "\n{}\n"}});
  CHECK_THROWS_WITH(replay_model(folder), has("events.jsonl, line 2"));
  CHECK_THROWS_WITH(replay_model(w.repo.path()), has("cannot read"));
}

TEST_CASE("a script or a recording that has run out fails as a model does") {
  world const w;
  auto options = w.options;
  options.listeners = {record_in(w.repo.beside("run"))};
  CHECK(usual_team().run(scripted_model(script{}), options).error_kind == error_kind::model);
  CHECK(usual_team().run(replay_model(w.repo.beside("run")), w.options).error_kind == error_kind::model);
}
