#pragma once

#include <remit/workspace/repository.hpp>

#include <filesystem>
#include <fstream>
#include <string>

namespace remit::detail {

/// Says where the checkout is, in words such as `the branch main`. A commit on a branch does not change this.
inline std::string describe_head(repository const& files) {
  auto const folder = files.git_folders().first;
  std::error_code unknown;
  if (std::filesystem::exists(folder / "rebase-merge", unknown) ||
      std::filesystem::exists(folder / "rebase-apply", unknown))
    return "a rebase";
  std::string line;
  std::getline(std::ifstream(folder / "HEAD"), line);
  auto head = trim(line);
  return consume_prefix(head, "ref: refs/heads/") ? cat("the branch ", to_utf8(head))
                                                  : cat("the commit ", to_utf8(head));
}

} // namespace remit::detail
