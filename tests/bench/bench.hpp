#pragma once

#include <remit/remit.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/scripted_model.hpp>

#include <benchmark/benchmark.h>

using namespace remit;

struct wide : limits<100'000, 100, 10'000> {
  static constexpr std::size_t root_steps = limit_values::none;
  static constexpr std::size_t agents = limit_values::none;
};
struct scout : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct editor : policy<role::editor, authority<cap::read, cap::draft, cap::execute>, isolation::worktree,
                       approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::modify, cap::execute, cap::dispatch>,
                     isolation::checkout, approval::allow_all, wide> {};

inline auto bench_team() {
  return agent<lead>(tools::editing, child<scout>(tools::reading), child<editor>(tools::editing));
}

inline run_options options_for(testing::scratch_repository const& repo) {
  return {.repository = repo.path(),
          .instruction = "Go.",
          .budget = {.requests = limit_values::none, .tokens = limit_values::none}};
}

using lead_session = decltype(bench_team().open({}));

inline void require(transaction_result const& result) {
  if (!result.reason.empty()) throw error(result.reason);
}

inline void look(lead_session& run, std::function<void(editable_workspace&)> const& action) {
  require(run.transact(action));
}

/// All the Boost headers. It is made at the first call.
inline testing::scratch_repository const& boost_repository() {
  static testing::scratch_repository const repo;
  [[maybe_unused]] static bool const filled = [] {
    std::filesystem::copy(BOOST_HEADERS, repo.path() / "boost", std::filesystem::copy_options::recursive);
    repo.commit();
    repo.git({"gc", "--quiet"});
    return true;
  }();
  return repo;
}

/// Times only what is given to it, for a benchmark with `UseManualTime`.
inline void timed(benchmark::State& state, std::function<void()> const& action) {
  auto const start = std::chrono::steady_clock::now();
  action();
  state.SetIterationTime(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

inline void by_hand(benchmark::internal::Benchmark* added) {
  added->UseManualTime()->Unit(benchmark::kMillisecond);
}
