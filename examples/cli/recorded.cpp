#include "recorded.hpp"

#include "team.hpp"

#include <remit/trace/run_directory.hpp>
#include <remit/transaction/publish.hpp>
#include <remit/transaction/state_folder.hpp>
#include <remit/workspace/diff.hpp>

#include <fstream>
#include <iostream>
#include <sstream>

namespace cli {
namespace {

std::filesystem::path folder_named(std::filesystem::path const& folder,
                                   std::filesystem::path const& repository) {
  return folder.empty() ? latest_run(repository_root(repository)) : folder;
}

run_history run_in(std::filesystem::path const& folder) {
  auto run = read_run(folder);
  if (run.repository().empty()) throw error("that run does not name its repository");
  return run;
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

int undo_run(std::filesystem::path const& folder, std::filesystem::path const& repository) {
  auto const run = run_in(folder_named(folder, repository));
  auto const state = state_folder(run.repository());
  return report("restored", undo({run.repository(), state}, run.run_id()),
                "the journal in " + state.string() + " has nothing of that run to undo");
}

int apply_run(std::filesystem::path const& folder, std::filesystem::path const& repository) {
  auto const run = run_in(folder_named(folder, repository));
  auto const draft = run.draft();
  if (draft.empty()) throw error("that run left no patch; --patch-only makes one");
  if (patch_is_edited(folder_named(folder, repository), draft))
    throw error(
        "changes.patch is missing, or has been edited; resume a run that was killed, and use git apply for an edited patch");
  // The path rule passed these files when they were drafted. Publishing under the run's id lets undo find
  // them.
  run_options options{.repository = run.repository(),
                      .expose = {"**"},
                      .approver = approve_everything,
                      .determinism = {.run_id = run.run_id()}};
  auto const result = agent<lead>().open(std::move(options)).apply(draft);
  if (result.status != transaction_status::committed) throw error(result.reason);
  return report("changed", result.changed_files, "the files have that patch already");
}

} // namespace cli
