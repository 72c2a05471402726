// Search beside ripgrep, in the Boost headers. Each case first checks that the two find the same lines.

#include "bench.hpp"

#include <remit/process/command.hpp>

#include <set>
#include <sstream>

namespace {

std::array<search_query, 7> const queries{{{.pattern = "enable_shared_from_raw", .literal = true},
                                           {.pattern = R"(class \w+_error\s*:)"},
                                           {.pattern = "topological_sort|strong_components|kruskal_minimum"},
                                           {.pattern = "levenshtein", .ignore_case = true},
                                           {.pattern = R"(\p{Greek}|M[ü]ller)"},
                                           {.pattern = R"([A-Z]{3}\d{6,})"},
                                           {.pattern = R"(\d+\.\d+\.\d+\.\d+)"}}};

search_query query_of(benchmark::State& state) {
  auto query = queries.at(static_cast<std::size_t>(state.range(0)));
  query.max_matches = 100'000;
  state.SetLabel(query.pattern);
  return query;
}

std::string run_ripgrep(search_query const& query) {
  return run_command(
             {.arguments = {"rg", "--line-number", query.ignore_case ? "--ignore-case" : "--case-sensitive",
                            query.literal ? "--fixed-strings" : "--no-fixed-strings", query.pattern, "boost"},
              .folder = boost_repository().path()})
      .output;
}

void check_same_lines(search_query const& query) {
  std::set<std::string> theirs;
  std::istringstream output(run_ripgrep(query));
  for (std::string line; std::getline(output, line);)
    theirs.insert(line.substr(0, line.find(':', line.find(':') + 1)));
  std::set<std::string> ours;
  auto run = bench_team().open(options_for(boost_repository()));
  look(run, [&](editable_workspace& files) {
    for (auto const found = files.search(query); auto const& match : found.matches)
      ours.insert(match.path + ':' + std::to_string(match.line));
  });
  if (ours != theirs) throw error("remit and ripgrep find other lines for " + query.pattern);
}

void ripgrep(benchmark::State& state) {
  auto const query = query_of(state);
  check_same_lines(query);
  for ([[maybe_unused]] auto const each : state) timed(state, [&] { run_ripgrep(query); });
}

void search_anew(benchmark::State& state, capacity_limits limits) {
  auto const query = query_of(state);
  auto options = options_for(boost_repository());
  options.capacity = std::make_shared<capacity>(limits);
  for ([[maybe_unused]] auto const each : state) {
    std::optional<lead_session> run;
    timed(state, [&] {
      look(run.emplace(bench_team().open(options)),
           [&](editable_workspace& files) { benchmark::DoNotOptimize(files.search(query)); });
    });
  }
}

void first_search(benchmark::State& state) { search_anew(state, {}); }
void first_search_over_cap(benchmark::State& state) {
  search_anew(state, {.cache_bytes = std::size_t{16} << 20U});
}

/// On one snapshot, as a child's are.
void later_search(benchmark::State& state) {
  auto const query = query_of(state);
  auto run = bench_team().open(options_for(boost_repository()));
  look(run, [&](editable_workspace& files) {
    benchmark::DoNotOptimize(files.search(query));
    for ([[maybe_unused]] auto const each : state)
      timed(state, [&] { benchmark::DoNotOptimize(files.search(query)); });
  });
}

/// The root follows the disk, and so looks at every file's stat first.
void later_root_search(benchmark::State& state) {
  auto const query = query_of(state);
  auto run = bench_team().open(options_for(boost_repository()));
  auto const search = [&] {
    look(run, [&](editable_workspace& files) { benchmark::DoNotOptimize(files.search(query)); });
  };
  search();
  for ([[maybe_unused]] auto const each : state) timed(state, search);
}

BENCHMARK(ripgrep)->DenseRange(0, queries.size() - 1)->Apply(by_hand);
BENCHMARK(first_search)->DenseRange(0, queries.size() - 1)->Apply(by_hand);
BENCHMARK(first_search_over_cap)->DenseRange(0, queries.size() - 1)->Apply(by_hand);
BENCHMARK(later_search)->DenseRange(0, queries.size() - 1)->Apply(by_hand);
BENCHMARK(later_root_search)->DenseRange(0, queries.size() - 1)->Apply(by_hand);

} // namespace
