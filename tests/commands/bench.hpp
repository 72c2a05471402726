#pragma once

#include "support/world.hpp"

using namespace std::chrono_literals;

struct prober : policy<role::scout, authority<cap::read, cap::shell>, isolation::worktree,
                       approval::allow<cap::shell>> {};
struct fixer : policy<role::editor, authority<cap::read, cap::draft, cap::shell, cap::execute>,
                      isolation::worktree, approval::allow<cap::shell, cap::execute>> {};
struct roomy : limits<> {
  static constexpr std::size_t child_steps = 50;
};
struct chief : policy<role::lead, authority<cap::read, cap::modify, cap::shell, cap::execute, cap::dispatch>,
                      isolation::checkout, approval::ask, roomy> {};

inline tool_call shell(std::string const& command) { return call("shell", {{"command", command}}); }
inline tool_call run_check(std::string const& name = "t") { return call("run_check", {{"name", name}}); }

inline sandbox_kind each_sandbox() {
  auto const kind = GENERATE(sandbox_kind::overlay, sandbox_kind::copy, sandbox_kind::landlock);
  UNSCOPED_INFO("sandbox " << to_string(kind));
  return kind;
}

/// A small repository, and a team in which every role has the shell.
struct bench : world {
  explicit bench(sandbox_kind kind = sandbox_kind::automatic)
      : world{
            {"a.txt", "old value\n"}, {"src/b", "b\n"}, {"src/c", "c\n"}, {".gitignore", "build/\ndeps/\n"}} {
    options.sandbox.kind = kind;
  }

  /// Returns what the root is told for each of its calls.
  strings work(script turns) {
    run(agent<chief>(tools::editing, tools::shell, child<prober>(tools::reading, tools::shell),
                     child<fixer>(tools::editing, tools::shell)),
        std::move(turns));
    return model->tool_results();
  }

  strings as_root(std::vector<turn> turns) {
    turns.emplace_back("over");
    return work({{"root", std::move(turns)}});
  }

  /// Returns what a child is told for each of its calls. The root merges an editor's draft if it `merges`.
  strings as_child(std::string const& role, std::vector<turn> turns, json fields = json::object(),
                   bool merges = false) {
    turns.emplace_back(yield("ok"));
    std::vector<turn> root{dispatch({task("a", role, std::move(fields))}), "over"};
    if (merges) root.insert(root.begin() + 1, merge({"a"}));
    work({{"root", std::move(root)}, {"a", std::move(turns)}});
    return model->tool_results("a");
  }

  [[nodiscard]] strings drafted() const { return result.agents.at(1).changed_files; }

  /// Collects the events of one type in the runs that follow.
  std::shared_ptr<std::vector<json>> watch(std::string_view type) {
    auto seen = std::make_shared<std::vector<json>>();
    options.listeners.emplace_back([=](event const& happened) {
      if (happened.type == type) seen->push_back(happened.data);
    });
    return seen;
  }
};

/// Returns a command that sleeps for about `seconds`, and that no other test runs.
inline std::string own_sleep(std::string const& seconds) {
  return "sleep " + seconds + std::to_string(::getpid());
}
