#pragma once

#include "catch.hpp"

#include <remit/agent/history.hpp>
#include <remit/remit.hpp>
#include <remit/testing/recording_approver.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/scripted_model.hpp>

#include <functional>
#include <memory>
#include <random>

using namespace remit;
using namespace remit::testing;
namespace fs = std::filesystem;

template <class Role>
struct reader : policy<Role, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct editor : policy<role::editor, authority<cap::read, cap::draft>, isolation::draft, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::modify, cap::dispatch>, isolation::checkout,
                     approval::ask> {};

inline auto usual_team() {
  return agent<lead>(tools::editing, child<reader<role::scout>>(tools::reading),
                     child<reader<role::analyst>>(tools::reading),
                     child<reader<role::reviewer>>(tools::reading), child<editor>(tools::editing));
}

tool_call read_file(std::string const& path);
tool_call search_for(std::string const& pattern, json more = json::object());
tool_call replace_text(std::string const& path, std::string const& old_text, std::string const& new_text);
tool_call write_file(std::string const& path, std::string const& content);
tool_call delete_file(std::string const& path);
tool_call apply_patch(std::string const& patch);
json steps_of(std::vector<tool_call> const& edits);
tool_call together(std::vector<tool_call> const& edits);
json task(std::string const& id, std::string const& role = "scout", json more = json::object());
tool_call dispatch(std::vector<json> const& tasks, json more = json::object());

tool_call in_background(std::vector<json> const& tasks);
tool_call wait_for(strings const& ids);
tool_call message_to(std::string const& id, std::string const& text);
tool_call merge(strings const& ids);

/// A turn that lasts until its agent is stopped.
turn hang();
/// A turn that first does something behind the agent's back.
turn after(std::function<void()> action, turn then);

/// A repository, options that approve everything, and the latest run.
struct world {
  explicit world(file_map const& files = {{"a.txt", "old value\n"}});
  world(std::initializer_list<file_map::value_type> files) : world(file_map(files)) {}

  template <class Team, class... Resources>
  run_result const& run(Team const& team, script turns, Resources... resources) {
    model = std::make_unique<scripted_model>(std::move(turns));
    return result = team.run(*model, options, resources...);
  }

  run_result const& run(script turns);

  /// What the root is told for each of its calls.
  strings play(std::vector<turn> turns);
  std::string ask(tool_call const& one);

  /// What a child is told for each of its calls.
  strings play_child(std::vector<turn> turns, json const& fields = task("a"));

  /// The root's result number `index`, parsed.
  [[nodiscard]] json report(std::size_t index = 0) const;
  [[nodiscard]] std::map<std::string, std::string> statuses(std::size_t index = 0) const;
  [[nodiscard]] strings tool_names(std::string const& id) const;

  scratch_repository repo;
  run_options options;
  std::unique_ptr<scripted_model> model;
  run_result result;
};

/// Returns the history that these events make, for `team::resume`.
run_history history_of(std::span<event const> log);

/// Seeded choices for property tests.
class dice {
public:
  explicit dice(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t bound) { return engine_() % bound; }
  std::string pick(strings const& choices) { return choices[below(choices.size())]; }

  /// From 1 to `most` picks, run together.
  std::string text(strings const& pieces, std::size_t most) {
    std::string made;
    for (auto count = 1 + below(most); count > 0; --count) made += pick(pieces);
    return made;
  }

private:
  std::mt19937 engine_;
};

/// Returns once `ready()`, or when `patience` is over. The caller then checks which it was.
void poll_until(std::function<bool()> const& ready, std::chrono::seconds patience);

/// Tells whether some process has this command line, whose words are separated by spaces.
bool is_running(std::string const& command_line);

strings lines_in(std::string const& text, char separator = '\n');
std::string repeated(std::string const& text, std::size_t times);
