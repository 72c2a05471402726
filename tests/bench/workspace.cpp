// What a run costs with no model latency, in a repository of all the Boost headers.

#include "bench.hpp"

#include <fstream>

namespace {

lead_session open_session() {
  auto options = options_for(boost_repository());
  options.checks = {{"nothing", "true"}};
  return bench_team().open(options);
}

/// Each child reads one file through its snapshot, and yields. An editor also writes one.
struct brief_model {
  static model_reply complete(model_request const& request) {
    if (request.messages.back().from == speaker::tool)
      return {"", {testing::yield(request.messages.back().text.substr(0, 2))}};
    model_reply reply{"", {testing::call("read_file", {{"path", "boost/version.hpp"}})}};
    if (request.agent.role == "editor")
      reply.calls.insert(reply.calls.begin(),
                         testing::call("write_file", {{"path", "new"}, {"content", "x"}}));
    return reply;
  }
};

/// Seconds taken.
double dispatch_children(lead_session& run, std::size_t count, std::string const& role = "scout") {
  dispatch_plan plan;
  for (std::size_t at = 0; at < count; ++at) plan.agents.push_back({std::to_string(at), role, "Look."});
  auto const start = std::chrono::steady_clock::now();
  if (run.dispatch(brief_model{}, plan).agents.back().summary != "1\t")
    throw error("a child did not read its file");
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// All that this process has passed to `write` and its like.
double bytes_written() {
  std::ifstream counters("/proc/self/io");
  std::string name;
  double count = 0;
  while (counters >> name >> count && name != "wchar:") {
  }
  return count;
}

void first_dispatch(benchmark::State& state) {
  for ([[maybe_unused]] auto const each : state) {
    auto run = open_session();
    state.SetIterationTime(dispatch_children(run, 1));
  }
}

void later_dispatch(benchmark::State& state) {
  auto run = open_session();
  dispatch_children(run, 1);
  for ([[maybe_unused]] auto const each : state) state.SetIterationTime(dispatch_children(run, 1));
}

/// An upper bound on another child's snapshot: a whole dispatch of 1,000 children, the shared scan and their
/// two turns included, divided by 1,000.
void another_child(benchmark::State& state) {
  double written = 0;
  for ([[maybe_unused]] auto const each : state) {
    auto run = open_session();
    auto const before = bytes_written();
    state.SetIterationTime(dispatch_children(run, 1000) / 1000);
    written += bytes_written() - before;
  }
  state.counters["bytes_written"] = written;
  auto run = open_session();
  look(run, [&](editable_workspace& files) {
    state.counters["files"] = static_cast<double>(files.list().size());
  });
}

void another_draft(benchmark::State& state) {
  auto run = open_session();
  for ([[maybe_unused]] auto const each : state)
    state.SetIterationTime(dispatch_children(run, 1000, "editor") / 1000);
}

void run_no_op(lead_session& run) { require(run.transact({{edit_step::run_check("nothing")}})); }

void first_check(benchmark::State& state) {
  boost_repository();
  for ([[maybe_unused]] auto const each : state) {
    auto run = open_session();
    run_no_op(run);
  }
}

void git_worktree_add(benchmark::State& state) {
  for ([[maybe_unused]] auto const each : state) {
    boost_repository().git({"worktree", "add", "--detach", "../worktree"});
    state.PauseTiming();
    boost_repository().git({"worktree", "remove", "../worktree"});
    state.ResumeTiming();
  }
}

void root_read(benchmark::State& state) {
  auto run = open_session();
  for ([[maybe_unused]] auto const each : state)
    look(run,
         [](editable_workspace& files) { benchmark::DoNotOptimize(files.read("boost/asio/buffer.hpp")); });
}

void root_edit(benchmark::State& state) {
  auto run = open_session();
  std::string from = "BOOST_VERSION_HPP\n#define";
  std::string to = "BOOST_VERSION_HPP\n# define";
  for ([[maybe_unused]] auto const each : state) {
    look(run, [&](editable_workspace& files) { files.replace("boost/version.hpp", from, to); });
    std::swap(from, to);
  }
  boost_repository().git({"checkout", "--", "."});
}

void root_diff(benchmark::State& state) {
  for ([[maybe_unused]] auto const each : state) {
    auto run = open_session();
    look(run, [](editable_workspace& files) { benchmark::DoNotOptimize(files.diff()); });
  }
}

BENCHMARK(first_dispatch)->UseManualTime()->Unit(benchmark::kMillisecond);
BENCHMARK(later_dispatch)->UseManualTime()->Unit(benchmark::kMillisecond);
BENCHMARK(another_child)->UseManualTime()->Iterations(10)->Unit(benchmark::kMillisecond);
BENCHMARK(another_draft)->UseManualTime()->Iterations(10)->Unit(benchmark::kMillisecond);
BENCHMARK(first_check)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(git_worktree_add)->UseRealTime()->Iterations(3)->Unit(benchmark::kMillisecond);
BENCHMARK(root_read)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(root_edit)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(root_diff)->UseRealTime()->Unit(benchmark::kMillisecond);

} // namespace
