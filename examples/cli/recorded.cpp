#include "recorded.hpp"

#include "progress.hpp"
#include "run.hpp"
#include "team.hpp"

#include <remit/trace/page.hpp>
#include <remit/trace/report.hpp>
#include <remit/trace/run_directory.hpp>
#include <remit/trace/runs.hpp>
#include <remit/transaction/publish.hpp>
#include <remit/transaction/renamed_checkout.hpp>
#include <remit/transaction/state_folder.hpp>
#include <remit/workspace/diff.hpp>

#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>

#include <sys/stat.h>

namespace cli {
namespace {

std::filesystem::path folder_named(std::filesystem::path const& folder,
                                   std::filesystem::path const& repository) {
  return folder.empty() ? latest_run(repository_root(repository.empty() ? "." : repository)) : folder;
}

bool patch_is_edited(std::filesystem::path const& folder, std::vector<file_change> const& draft) {
  std::ifstream file(folder / "changes.patch", std::ios::binary);
  std::ostringstream patch;
  patch << file.rdbuf();
  return patch.view() != to_patch(draft);
}

int report(char const* verb, std::vector<std::string> const& paths, std::string const& if_none) {
  for (auto const& path : paths) std::cout << verb << ' ' << printable(path) << '\n';
  if (paths.empty()) std::cout << printable(if_none) << '\n';
  return 0;
}

} // namespace

std::filesystem::path checkout_of(run_history const& run, std::filesystem::path const& repository) {
  auto const named = repository.empty() ? repository : repository_root(repository);
  auto top = run.repository().empty() ? named : follow_checkout(run.repository(), run.run_id(), named);
  if (!top.empty()) return top;
  throw error(run.repository().empty() ? "that run does not name its repository; give --repo DIR"
                                       : "that run's checkout, " + run.repository().string() +
                                             ", is gone; if it was renamed, give --repo DIR");
}

int undo_run(std::filesystem::path const& folder, std::filesystem::path const& repository) {
  auto const run = read_run(folder_named(folder, repository));
  auto const own = checkout_of(run, repository);
  auto const top = repository.empty() ? own : repository_root(repository);
  auto const state = state_folder(top);
  auto const restored = undo({top, state}, run.run_id(), [] { note(waiting_to_publish); });
  if (restored.empty() && top != own && has_published({own, state_folder(own)}, run.run_id()))
    throw error("that run published in " + own.string() + ", and has nothing to undo in " + top.string());
  return report("restored", restored,
                "the journal in " + state.string() + " has nothing of that run to undo");
}

int apply_run(std::filesystem::path const& folder, std::filesystem::path const& repository) {
  auto const named = folder_named(folder, repository);
  auto const run = read_run(named);
  auto const draft = run.draft();
  if (draft.empty()) throw error("that run left no patch; --patch-only makes one");
  if (patch_is_edited(named, draft))
    throw error(
        "changes.patch is missing, or has been edited; resume a run that was killed, and use git apply for an edited patch");
  auto const own = checkout_of(run, repository);
  // The path rule passed these files when they were drafted. Publishing under the run's id lets undo find
  // them.
  auto const tell_of_wait = [](event const& happened) {
    if (happened.type == events::publication_waiting::type) note(waiting_to_publish);
  };
  run_options options{.repository = repository.empty() ? own : repository,
                      .expose = {"**"},
                      .approver = approve_everything,
                      .listeners = {tell_of_wait},
                      .determinism = {.run_id = run.run_id()}};
  auto const result = agent<lead>().open(std::move(options)).apply(draft);
  if (result.status != transaction_status::committed) throw error(result.reason);
  return report("changed", result.changed_files, "the files have that patch already");
}

int show_trace(std::filesystem::path const& folder, std::filesystem::path const& repository, bool as_json,
               std::filesystem::path const& html) {
  auto const run = folder_named(folder, repository);
  if (!html.empty()) {
    auto const page = trace_page(run);
    std::error_code unknown;
    if (std::filesystem::equivalent(html, log_in(run), unknown))
      throw error("the page would replace the run's log");
    // It has the transcripts, and so is as private as they are.
    ::umask(0077);
    if (!(std::ofstream(html, std::ios::binary) << page << std::flush))
      throw error("cannot write " + html.string());
  }
  if (as_json)
    std::cout << dump_json(to_report(trace_run(run))) << '\n';
  else
    std::cout << (html.empty() ? to_text(trace_run(run)) : printable_line("wrote " + html.string()) + '\n');
  return 0;
}

int show_runs(std::filesystem::path const& repository, std::optional<double> older_than, bool as_json) {
  using clock = std::chrono::system_clock;
  auto const root = repository_root(repository);
  auto const age = std::chrono::duration_cast<clock::duration>(
      std::chrono::duration<double, std::chrono::days::period>(older_than.value_or(0)));
  auto const pruned = older_than ? prune_runs(root, clock::now() - age) : std::vector<stored_run>();
  auto rows = json::array();
  for (auto const& run : list_runs(root)) {
    auto const seconds = clock::to_time_t(run.last_active);
    std::tm local{};
    ::localtime_r(&seconds, &local);
    rows.push_back({{"run_dir", run.folder.string()},
                    {"last_active", seconds},
                    {"status", run.status},
                    {"instruction", run.instruction},
                    {"kept_because", run.kept_because}});
    if (as_json) continue;
    std::cout << std::put_time(&local, "%F %R") << "  " << std::left << std::setw(11)
              << printable_line(run.status) << printable_line(shortened(run.instruction, 70)) << "\n    "
              << printable_line(run.folder.string() +
                                (run.kept_because.empty() ? "" : "  (kept: " + run.kept_because + ')'))
              << '\n';
  }
  if (as_json) std::cout << dump_json(rows) << '\n';
  if (older_than) std::cerr << "remit: runs pruned: " << pruned.size() << "; left: " << rows.size() << '\n';
  if (!older_than && rows.empty())
    std::cerr << printable_line("remit: no run is recorded for " + root.string()) << '\n';
  return 0;
}

} // namespace cli
