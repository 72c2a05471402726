#pragma once

#include <filesystem>

/// Commands that act on a recorded run: the one in `folder`, or if that is empty, the latest of `repository`.
/// Typing one is the approval. Each returns the exit code.
namespace cli {

int undo_run(std::filesystem::path const& folder, std::filesystem::path const& repository);
int apply_run(std::filesystem::path const& folder, std::filesystem::path const& repository);

} // namespace cli
