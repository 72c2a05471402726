#pragma once

#include <remit/agent/events.hpp>
#include <remit/trace/run_directory.hpp>
#include <remit/trace/runs.hpp>
#include <remit/transaction/detail/publication.hpp>
#include <remit/transaction/detail/scratch.hpp>

namespace remit {
namespace detail {

/// Calls `visit(run, its id)` for each run. A run that is not going is locked, so that nobody resumes it
/// meanwhile.
template <class Visit>
void for_each_run(std::filesystem::path const& state, Visit visit) {
  auto entries = list_folder(state.empty() ? descriptor() : open_at(AT_FDCWD, state / "runs", O_DIRECTORY));
  std::ranges::sort(entries, {}, &folder_entry::name);
  for (auto const& entry : entries) {
    if (!entry.is_folder) continue;
    stored_run run{.folder = state / "runs" / entry.name, .status = "unreadable"};
    auto const log = open_at(AT_FDCWD, run.folder / "events.jsonl");
    bool const is_going = log && ::flock(log.get(), LOCK_SH | LOCK_NB) != 0;
    run_history history;
    try {
      read_events(log_in(run.folder), [&](event const& happened) {
        history.add(happened);
        run.last_active = happened.time;
        run.status = is_going ? "running" : "killed";
        if (happened.type == events::run_started::type)
          run.instruction = std::get<events::run_started>(decode_event(happened)).instruction;
        if (happened.type == events::run_finished::type)
          run.status = to_string(std::get<events::run_finished>(decode_event(happened)).status);
      });
      if (history.run_id().empty()) throw error("its log is empty");
      if (history.has_unpublished_work(state)) run.kept_because = "it has a draft that was not published";
      for (auto const* const phase : publication::phases)
        if (std::filesystem::exists(state / phase) && load_entry(state / phase).run_id == history.run_id())
          run.kept_because = "its journal is open";
    } catch (std::exception const& failure) {
      run.kept_because = failure.what();
    }
    if (is_going) run.kept_because = "it is still going";
    visit(std::move(run), history.run_id());
  }
}

} // namespace detail

REMIT_DECL std::vector<stored_run> list_runs(std::filesystem::path const& root) {
  std::vector<stored_run> runs;
  detail::for_each_run(state_folder(root),
                       [&](stored_run run, auto const& /*id*/) { runs.push_back(std::move(run)); });
  return runs;
}

REMIT_DECL std::vector<stored_run> prune_runs(std::filesystem::path const& root,
                                              std::chrono::system_clock::time_point time) {
  using namespace detail;
  auto const state = state_folder(root);
  std::vector<stored_run> pruned;
  for_each_run(state, [&](stored_run run, std::string const& id) {
    if (!run.kept_because.empty() || run.last_active >= time) return;
    remove_tree(AT_FDCWD, run.folder);
    auto const journal = open_inner(AT_FDCWD, state / "published");
    for (auto const& entry : list_folder(journal))
      if (entry.name == id || entry.name.starts_with(id + '~')) remove_tree(journal.get(), entry.name);
    if (read_link(AT_FDCWD, state / "latest") == run.folder) ::unlink((state / "latest").c_str());
    pruned.push_back(std::move(run));
  });
  return pruned;
}

} // namespace remit
