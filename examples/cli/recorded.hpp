#pragma once

#include <filesystem>
#include <optional>

/// Commands that act on a recorded run: the one in `folder`, or if that is empty, the latest of `repository`.
/// Typing undo or apply is the approval. Each returns the exit code.
namespace cli {

int undo_run(std::filesystem::path const& folder, std::filesystem::path const& repository);
int apply_run(std::filesystem::path const& folder, std::filesystem::path const& repository);

/// Writes a page to `html` unless that is empty.
int show_trace(std::filesystem::path const& folder, std::filesystem::path const& repository, bool as_json,
               std::filesystem::path const& html);

/// Lists the repository's runs, or prunes those that have been left for more days than `older_than`.
int show_runs(std::filesystem::path const& repository, std::optional<double> older_than, bool as_json);

} // namespace cli
