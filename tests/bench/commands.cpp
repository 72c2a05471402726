// What a child's command costs, beside the same command outside remit.

#include "bench.hpp"

#include <remit/process/command.hpp>

namespace {

struct fixer : policy<role::editor, authority<cap::read, cap::draft, cap::shell>, isolation::worktree,
                      approval::allow<cap::shell>> {};
struct chief : policy<role::lead, authority<cap::read, cap::modify, cap::shell, cap::dispatch>,
                      isolation::checkout, approval::allow_all, wide> {};

/// Returns the headers of Boost.Asio and Boost.Beast for the argument 0, and otherwise all of Boost's.
testing::scratch_repository const& repository_for(benchmark::State const& state) {
  if (state.range(0) != 0) return boost_repository();
  static testing::scratch_repository const repo;
  if (!exists(repo.path() / "asio")) {
    for (auto const* const name : {"asio", "beast"})
      copy(std::filesystem::path(BOOST_HEADERS) / name, repo.path() / name,
           std::filesystem::copy_options::recursive);
    repo.commit();
  }
  return repo;
}

/// Runs a shell command, and throws if it fails.
using shell_function = std::function<void(std::string const&)>;

void require_success(command_result const& result) {
  if (result.exit_code != 0) throw error(result.output);
}

/// Calls `work` in a tool of an editor, with a function that runs that editor's commands.
void as_editor(testing::scratch_repository const& repo,
               std::function<void(shell_function const&)> const& work) {
  auto const measure = tool("measure", "", [&](workspace<cap::shell, cap::draft>& files) {
    work([&](std::string const& command) { require_success(files.run({"/bin/bash", "-c", command})); });
  });
  testing::scripted_model model({{"a", {testing::call("measure"), testing::yield("")}}});
  agent<chief>(child<fixer>(measure)).open(options_for(repo)).dispatch(model, {{{"a", "editor", "Go."}}});
  if (auto const said = model.tool_results("a").at(0); said.starts_with("error:")) throw error(said);
}

void first_command(benchmark::State& state) {
  auto const& repo = repository_for(state);
  for ([[maybe_unused]] auto const each : state)
    timed(state, [&] { as_editor(repo, [](auto& run) { run("true"); }); });
}

/// Times `command` after a first run of it. A `#` in it is replaced with a new number each time.
void repeat(benchmark::State& state, shell_function const& run, std::string const& command) {
  auto const at = command.find('#');
  auto next = [&, number = 0]() mutable {
    return at == std::string::npos ? command : std::string(command).replace(at, 1, std::to_string(++number));
  };
  run(next());
  for ([[maybe_unused]] auto const each : state) timed(state, [&] { run(next()); });
}

void later_command(benchmark::State& state, std::string const& command) {
  as_editor(repository_for(state), [&](shell_function const& run) { repeat(state, run, command); });
}

shell_function outside(std::filesystem::path const& folder, std::vector<std::string> const& prefix = {}) {
  return [=](std::string const& command) {
    auto arguments = prefix;
    arguments.insert(arguments.end(), {"/bin/bash", "-c", command});
    require_success(run_command({.arguments = arguments, .folder = folder}));
  };
}

void bubblewrap_alone(benchmark::State& state) {
  repeat(state,
         outside("/", {"bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"}),
         "true");
}

/// This needs `codex` on `PATH`.
void codex_sandbox(benchmark::State& state) try {
  auto const folder = repository_for(state).path();
  for ([[maybe_unused]] auto const each : state)
    timed(state, [&] {
      require_success(run_command({.arguments = {"codex", "sandbox", "--", "true"}, .folder = folder}));
    });
} catch (error const& failure) {
  state.SkipWithError(failure.what());
}

/// Edits one of a CMake project's twenty C++ files, and builds it again: outside for the argument 0, and
/// otherwise as an editor.
void incremental_build(benchmark::State& state) {
  testing::scratch_repository const repo{
      {".gitignore", "build/\n"},
      {"CMakeLists.txt", "project(p CXX)\nfile(GLOB all *.cpp)\nadd_executable(p ${all})\n"},
      {"main.cpp",
       "#include <iostream>\n#include <map>\nint main() { std::cout << std::map<int, int>{}.size(); }\n"}};
  for (int number = 1; number < 20; ++number)
    repo.commit({{std::to_string(number) + ".cpp", "#include <cstddef>\n"}});
  outside(repo.path())("cmake -G Ninja -B build && ninja -C build");
  std::string const command = "echo // # >>main.cpp && ninja -C build | grep -c Building | grep -x 1";
  if (state.range(0) == 0) return repeat(state, outside(repo.path()), command);
  as_editor(repo, [&](shell_function const& run) { repeat(state, run, command); });
}

BENCHMARK(first_command)->DenseRange(0, 1)->Apply(by_hand);
BENCHMARK_CAPTURE(later_command, nothing, "true")->DenseRange(0, 1)->Apply(by_hand);
BENCHMARK_CAPTURE(later_command, one_edit, "echo # >note")->DenseRange(0, 1)->Apply(by_hand);
BENCHMARK(bubblewrap_alone)->Apply(by_hand);
BENCHMARK(codex_sandbox)->DenseRange(0, 1)->Apply(by_hand);
BENCHMARK(incremental_build)->DenseRange(0, 1)->Iterations(10)->Apply(by_hand);

} // namespace
