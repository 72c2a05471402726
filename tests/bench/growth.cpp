// Each feature at two sizes, the second ten times the first.

#include "bench.hpp"

#include <remit/mcp/server.hpp>
#include <remit/trace/page.hpp>
#include <remit/trace/run_directory.hpp>
#include <remit/trace/trace.hpp>
#include <remit/transaction/state_folder.hpp>

#include <fstream>

namespace {

std::size_t size_of(benchmark::State const& state) { return static_cast<std::size_t>(state.range(0)); }

std::string numbered_lines(std::size_t count) {
  std::string text;
  for (std::size_t line = 0; line < count; ++line)
    text += "int value_" + std::to_string(line) + " = compute();\n";
  return text;
}

/// A child reads a file or, as an editor, changes its own line of it. A root reads `turns` pages, and first
/// starts `children`.
struct busy_model {
  [[nodiscard]] model_reply complete(model_request const& request) const {
    auto const turn = (request.messages.size() - 2) / 2;
    if (request.agent.id != "root") {
      if (turn > 0) return {"", {testing::yield("Done.")}};
      auto const line = "int value_" + request.agent.id + "0 ";
      return {"",
              {request.agent.role == "editor"
                   ? testing::call("replace_text",
                                   {{"path", "a"}, {"old_text", line}, {"new_text", line + "/* x */ "}})
                   : testing::call("read_file", {{"path", "a"}, {"limit", 20}})}};
    }
    if (turn == 0 && children > 0)
      return {"", {testing::call("dispatch_subagents", encode(plan_of(children)))}};
    if (turn >= turns) return {"Done."};
    return {"", {testing::call("read_file", {{"path", "a"}, {"offset", 1 + (turn % 100)}, {"limit", 50}})}};
  }

  /// Each child depends on `edges` earlier ones.
  static dispatch_plan plan_of(std::size_t count, std::string const& role = "scout", std::size_t edges = 0) {
    dispatch_plan plan;
    for (std::size_t at = 1; at <= count; ++at) {
      auto& task = plan.agents.emplace_back(child_task{std::to_string(at), role, "Work."});
      for (std::size_t edge = 1; edge <= edges && edge * 50 < at; ++edge)
        task.depends_on.push_back(std::to_string(at - (edge * 50)));
    }
    return plan;
  }

  std::size_t turns = 0;
  std::size_t children = 0;
};

struct small_repository : testing::scratch_repository {
  explicit small_repository(std::size_t lines = 200) : scratch_repository{{"a", numbered_lines(lines)}} {}

  /// Runs the model to its end, recorded in a new folder, which it returns.
  std::filesystem::path record(busy_model const& model) {
    auto folder = beside(std::to_string(++runs));
    auto options = options_for(*this);
    options.listeners = {record_in(folder)};
    if (auto const result = bench_team().run(model, options); !result.error.empty())
      throw error(result.error);
    return folder;
  }

  std::size_t runs = 0;
};

void files_scanned_and_searched(benchmark::State& state) {
  static std::map<std::size_t, testing::scratch_repository> made;
  auto const [place, is_new] = made.try_emplace(size_of(state));
  auto const& repo = place->second;
  for (std::size_t at = 0; is_new && at < size_of(state); ++at)
    repo.write({{"d" + std::to_string(at / 400) + "/e" + std::to_string(at / 20) + "/f" + std::to_string(at),
                 numbered_lines(30 + (at % 7))}});
  if (is_new) repo.commit();
  for ([[maybe_unused]] auto const each : state)
    timed(state, [&] {
      auto run = bench_team().open(options_for(repo));
      look(run, [](editable_workspace& files) { benchmark::DoNotOptimize(files.search({"absent_\\w+"})); });
    });
}

void children_recorded(benchmark::State& state) {
  small_repository repo;
  for ([[maybe_unused]] auto const each : state)
    timed(state, [&] { repo.record({.children = size_of(state)}); });
}

void turns_recorded(benchmark::State& state) {
  small_repository repo;
  for ([[maybe_unused]] auto const each : state)
    timed(state, [&] { repo.record({.turns = size_of(state)}); });
}

void plan_nodes_with_three_edges(benchmark::State& state) {
  small_repository const repo;
  auto const plan = busy_model::plan_of(size_of(state), "scout", 3);
  for ([[maybe_unused]] auto const each : state)
    timed(state, [&] { bench_team().open(options_for(repo)).dispatch(busy_model{}, plan); });
}

void patch_hunks(benchmark::State& state) {
  small_repository const repo(size_of(state) * 10);
  std::string patch = "--- a/a\n+++ b/a\n";
  for (std::size_t at = 0; at < size_of(state); ++at)
    patch += "@@\n-int value_" + std::to_string(at * 10) + " = compute();\n+int changed;\n";
  auto run = bench_team().open(options_for(repo));
  for ([[maybe_unused]] auto const each : state)
    timed(state, [&] { benchmark::DoNotOptimize(run.propose({{edit_step::apply_patch(patch)}})); });
}

void drafts_merged_in_one_file(benchmark::State& state) {
  auto const plan = busy_model::plan_of(size_of(state), "editor");
  std::vector<std::string> ids;
  for (auto const& task : plan.agents) ids.push_back(task.id);
  for ([[maybe_unused]] auto const each : state) {
    small_repository const repo(2000);
    auto run = bench_team().open(options_for(repo));
    run.dispatch(busy_model{}, plan);
    timed(state, [&] { require(run.merge(ids)); });
  }
}

void files_published_and_undone(benchmark::State& state) {
  small_repository const repo;
  for ([[maybe_unused]] auto const each : state)
    timed(state, [&] {
      auto run = bench_team().open(options_for(repo));
      look(run, [&](editable_workspace& files) {
        for (std::size_t at = 0; at < size_of(state); ++at)
          files.write("d" + std::to_string(at / 20) + '/' + std::to_string(at), numbered_lines(50));
      });
      undo({repo.path(), state_folder(repo.path())}, run.result().agents.at(0).agent.run_id);
    });
}

template <class Use>
void on_recorded_children(benchmark::State& state, Use use) {
  small_repository repo;
  auto const folder = repo.record({.children = size_of(state)});
  std::ifstream log(log_in(folder));
  state.counters["events"] = static_cast<double>(std::count(std::istreambuf_iterator(log), {}, '\n'));
  for ([[maybe_unused]] auto const each : state) timed(state, [&] { benchmark::DoNotOptimize(use(folder)); });
}

void children_resumed(benchmark::State& state) {
  on_recorded_children(state, [](auto const& folder) {
    return bench_team().resume(busy_model{}, read_run(folder), {.instruction = "More."});
  });
}
void children_traced(benchmark::State& state) { on_recorded_children(state, trace_run); }
void children_on_a_page(benchmark::State& state) { on_recorded_children(state, trace_page); }

struct caller : policy<role::lead, authority<cap::mcp>, isolation::snapshot, approval::allow_all, wide> {};

void mcp_calls(benchmark::State& state) {
  small_repository const repo;
  auto const team = agent<caller>(
      mcp::server({"s", {"python3", REMIT_TESTS "/mcp/scripted.py", "refuses"}}).tools<cap::mcp>());
  std::vector<testing::turn> turns;
  for (std::size_t turn = 0; turn < size_of(state) / 100; ++turn) {
    std::vector<tool_call> calls;
    for (int at = 0; at < 100; ++at) calls.push_back(testing::call("mcp__s__do", {{"what", at}}));
    turns.emplace_back(calls);
  }
  turns.emplace_back("Done.");
  for ([[maybe_unused]] auto const each : state)
    timed(state, [&] { team.run(testing::scripted_model({{"root", turns}}), options_for(repo)); });
}

BENCHMARK(files_scanned_and_searched)->Arg(14'000)->Arg(140'000)->Apply(by_hand);
BENCHMARK(children_recorded)->Arg(500)->Arg(5000)->Apply(by_hand);
BENCHMARK(turns_recorded)->Arg(20)->Arg(200)->Arg(2000)->Apply(by_hand);
BENCHMARK(plan_nodes_with_three_edges)->Arg(1000)->Arg(10'000)->Apply(by_hand);
BENCHMARK(patch_hunks)->Arg(1000)->Arg(10'000)->Apply(by_hand);
BENCHMARK(drafts_merged_in_one_file)->Arg(10)->Arg(100)->Iterations(5)->Apply(by_hand);
BENCHMARK(files_published_and_undone)->Arg(100)->Arg(1000)->Apply(by_hand);
BENCHMARK(children_resumed)->Arg(500)->Arg(5000)->Apply(by_hand);
BENCHMARK(children_traced)->Arg(500)->Arg(5000)->Apply(by_hand);
BENCHMARK(children_on_a_page)->Arg(500)->Arg(5000)->Apply(by_hand);
BENCHMARK(mcp_calls)->Arg(100)->Arg(1000)->Apply(by_hand);

} // namespace
