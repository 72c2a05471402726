#pragma once

#include <remit/core/config.hpp>

#include <filesystem>
#include <initializer_list>
#include <map>
#include <string>
#include <vector>

namespace remit::testing {

/// Maps each file's path to its bytes.
using file_map = std::map<std::string, std::string>;

/// Makes a git repository in a temporary folder, and removes it when it is destroyed. It uses the `git`
/// command, with none of the user's settings.
class scratch_repository {
public:
  /// Commits `files`, if there are any.
  REMIT_DECL explicit scratch_repository(file_map const& files = {});
  scratch_repository(std::initializer_list<file_map::value_type> files)
      : scratch_repository(file_map(files)) {}
  REMIT_DECL ~scratch_repository();
  scratch_repository(scratch_repository const&) = delete;
  scratch_repository& operator=(scratch_repository const&) = delete;

  [[nodiscard]] std::filesystem::path path() const { return top_ / "repo"; }

  /// Returns a path beside the repository, for clones, links and run directories.
  [[nodiscard]] std::filesystem::path beside(std::string const& name) const { return top_ / name; }

  REMIT_DECL void write(file_map const& files) const;
  /// Writes `files`, and commits everything.
  REMIT_DECL void commit(file_map const& files = {}) const;
  [[nodiscard]] REMIT_DECL std::string read(std::string const& name) const;

  /// Returns git's output. Throws `error` if it fails.
  REMIT_DECL std::string git(std::vector<std::string> const& arguments) const;

  /// Returns every file, link and folder with its mode and contents, `.git` included: equal states mean that
  /// nothing was touched.
  [[nodiscard]] REMIT_DECL file_map state() const;

private:
  struct only_the_folder {
    explicit only_the_folder() = default;
  };
  REMIT_DECL explicit scratch_repository(only_the_folder /*unused*/);

  std::filesystem::path top_;
};

} // namespace remit::testing

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/testing/impl/scratch_repository.ipp>
#endif
