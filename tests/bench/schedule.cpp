// How near each schedule comes to a plan's critical path, with a scripted model whose latency is uneven.

#include "bench.hpp"

#include <random>

using std::chrono::milliseconds;

namespace {

/// 64 children, each after up to two earlier ones. Most take 10 to 50 ms, and one in six 100 to 300.
struct uneven_plan {
  explicit uneven_plan(unsigned seed) {
    std::mt19937 roll(seed);
    std::vector<milliseconds> ends;
    for (std::size_t at = 0; at < 64; ++at) {
      auto& task = plan.agents.emplace_back(child_task{std::to_string(at), "scout", "Look."});
      milliseconds start{};
      for (auto count = at == 0 ? 0 : roll() % 3; count > 0; --count) {
        auto const earlier = roll() % at;
        task.depends_on.push_back(std::to_string(earlier));
        start = std::max(start, ends[earlier]);
      }
      latency[task.id] = milliseconds(roll() % 6 == 0 ? 100 + (roll() % 200) : 10 + (roll() % 40));
      critical_path = std::max(critical_path, ends.emplace_back(start + latency[task.id]));
    }
  }

  [[nodiscard]] model_reply complete(model_request const& request) const {
    request.cancel.sleep_for(latency.at(request.agent.id));
    return {"", {testing::yield("Seen.")}};
  }

  dispatch_plan plan;
  std::map<std::string, milliseconds> latency;
  milliseconds critical_path{};
};

/// Each iteration is another plan. The counter is the worst of their times over their critical paths.
void run_plans(benchmark::State& state, schedule when) {
  testing::scratch_repository const repo;
  auto run = bench_team().open({.repository = repo.path(), .budget = {.concurrent = 64}, .schedule = when});
  unsigned seed = 0;
  double worst = 0;
  for ([[maybe_unused]] auto const each : state) {
    uneven_plan const model(++seed);
    auto const start = std::chrono::steady_clock::now();
    if (run.dispatch(model, model.plan).agents.back().summary != "Seen.")
      throw error("a child did not report");
    worst = std::max(worst, std::chrono::duration<double>(std::chrono::steady_clock::now() - start) /
                                model.critical_path);
  }
  state.counters["over_critical_path"] = worst;
}

BENCHMARK_CAPTURE(run_plans, waves, schedule::waves)->Iterations(5)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(run_plans, eager, schedule::eager)->Iterations(5)->Unit(benchmark::kMillisecond);

} // namespace
