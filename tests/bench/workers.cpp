// Children that wait for a model, on a pool of one worker and of four.

#include "bench.hpp"

#include <remit/process/command.hpp>
#include <remit/remote/workers.hpp>

#include <fstream>
#include <thread>

namespace {

using namespace std::chrono_literals;

/// Takes `latency` for each of a child's three turns.
struct slow_model {
  [[nodiscard]] model_reply complete(model_request const& request) const {
    request.cancel.sleep_for(latency);
    std::array const calls{testing::call("read_file", {{"path", "a"}}),
                           testing::call("write_file", {{"path", request.agent.id}, {"content", "New."}}),
                           testing::yield("Done.")};
    return {"", {calls.at((request.messages.size() - 2) / 2)}};
  }

  std::chrono::milliseconds latency;
};

/// The server writes that file once it listens.
std::string await_url(std::filesystem::path const& folder) {
  for (cancellation const limit{{}, cancellation::clock::now() + 10s};; limit.sleep_for(10ms))
    for (auto const& entry : std::filesystem::directory_iterator(folder))
      if (entry.path().extension() == ".ports" && entry.file_size() > 0)
        return json::parse(std::ifstream(entry.path())).at("nats").at(0);
}

/// 64 editors; the arguments are the workers, with two slots each, and the latency in ms.
void children_on_workers(benchmark::State& state) {
  testing::scratch_repository const repo{{"a", "Old."}};
  std::jthread const server([&](std::stop_token const& done) {
    try {
      run_command({.arguments = {REMIT_NATS_SERVER, "-js", "-a", "127.0.0.1", "-p", "-1", "-sd", ".",
                                 "--ports_file_dir", "."},
                   .folder = repo.beside(""),
                   .timeout = 10min},
                  {done});
    } catch (stopped_error const&) {
      return;
    }
  });
  remote::broker_settings const broker{await_url(repo.beside(""))};
  slow_model const model{std::chrono::milliseconds(state.range(1))};
  std::vector<std::jthread> workers;
  for (auto left = state.range(0); left > 0; --left)
    workers.emplace_back([&](std::stop_token const& done) {
      remote::serve(bench_team(), model,
                    {.broker = broker, .repository = repo.path(), .slots = 2, .stop = done});
    });

  auto options = options_for(repo);
  options.workers = remote::pool(broker);
  options.budget.concurrent = 64;
  dispatch_plan plan;
  for (int at = 0; at < 64; ++at) plan.agents.push_back({"c" + std::to_string(at), "editor", "Work."});
  for ([[maybe_unused]] auto const each : state)
    timed(state, [&] {
      for (auto const& child : bench_team().open(options).dispatch(testing::scripted_model({}), plan).agents)
        if (child.patch.empty()) throw error(child.error);
    });
}

BENCHMARK(children_on_workers)->Args({1, 100})->Args({4, 100})->Args({1, 0})->Iterations(2)->Apply(by_hand);

} // namespace
