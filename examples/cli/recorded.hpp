#pragma once

#include <remit/agent/history.hpp>

#include <filesystem>
#include <optional>

/// These commands act on a recorded run: the one in `folder`, or if that is empty, the latest of
/// `repository`. An empty `repository` means that `--repo` was not given. Typing undo or apply is the
/// approval. Each returns the exit code.
namespace cli {

/// Returns the top of the checkout that the run worked in. If that was renamed, `repository` is taken for its
/// new name. Throws `remit::error` if it is gone and `repository` is empty.
std::filesystem::path checkout_of(remit::run_history const& run, std::filesystem::path const& repository);

int undo_run(std::filesystem::path const& folder, std::filesystem::path const& repository);
int apply_run(std::filesystem::path const& folder, std::filesystem::path const& repository);

/// Prints the run's trace, and writes it as a page to `html` unless that is empty.
int show_trace(std::filesystem::path const& folder, std::filesystem::path const& repository, bool as_json,
               std::filesystem::path const& html);

/// Lists the repository's runs, or prunes those that have been left for more days than `older_than`.
int show_runs(std::filesystem::path const& repository, std::optional<double> older_than, bool as_json);

} // namespace cli
