#pragma once

#include <remit/core/detail/posix.hpp>
#include <remit/core/environment.hpp>
#include <remit/process/command.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/transaction/state_folder.hpp>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace remit::testing {

REMIT_DECL scratch_repository::scratch_repository(only_the_folder /*unused*/) {
  auto name = (std::filesystem::temp_directory_path() / "remit-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr) detail::throw_errno("cannot make a temporary folder");
  top_ = std::filesystem::canonical(name);
}

// This constructor delegates, so that the destructor runs if git fails.
REMIT_DECL scratch_repository::scratch_repository(file_map const& files)
    : scratch_repository(only_the_folder{}) {
  std::filesystem::create_directory(path());
  git({"init", "--quiet", "--template=", "--initial-branch=main"});
  if (!files.empty()) commit(files);
}

REMIT_DECL scratch_repository::~scratch_repository() {
  std::error_code ignored;
  std::filesystem::remove_all(state_folder(path()), ignored);
  std::filesystem::remove_all(top_, ignored);
}

REMIT_DECL void scratch_repository::write(file_map const& files) const {
  for (auto const& [name, bytes] : files) {
    std::filesystem::create_directories((path() / name).parent_path());
    if (!(std::ofstream(path() / name, std::ios::binary) << bytes << std::flush))
      throw error("cannot write " + name, error_kind::system);
  }
}

REMIT_DECL void scratch_repository::commit(file_map const& files) const {
  write(files);
  git({"add", "--all"});
  git({"commit", "--quiet", "--allow-empty", "--message=files"});
}

REMIT_DECL std::string scratch_repository::read(std::string const& name) const {
  std::ifstream const file(path() / name, std::ios::binary);
  if (!file) throw error("cannot read " + name, error_kind::system);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

REMIT_DECL std::string scratch_repository::git(std::vector<std::string> const& arguments) const {
  command git{.arguments = {"git", "-c", "user.name=scratch", "-c", "user.email=scratch@example.invalid",
                            "-c", "maintenance.auto=false", "-c", "protocol.file.allow=always"},
              .folder = path(),
              .environment = {"PATH=" + environment_variable("PATH"), "HOME=" + top_.string(),
                              "GIT_CONFIG_NOSYSTEM=1"},
              .max_output = 64 * detail::mebibyte};
  git.arguments.insert(git.arguments.end(), arguments.begin(), arguments.end());
  auto result = run_command(git);
  if (result.exit_code != 0)
    throw error(detail::cat("git ", detail::join(arguments, " "), " failed: ", result.output),
                error_kind::repository);
  return std::move(result.output);
}

REMIT_DECL file_map scratch_repository::state() const {
  file_map all;
  for (auto const& entry : std::filesystem::recursive_directory_iterator(path())) {
    auto const name = entry.path().lexically_relative(path()).string();
    auto const mode = static_cast<unsigned>(entry.symlink_status().permissions());
    if (entry.is_symlink())
      all[name] = "-> " + std::filesystem::read_symlink(entry).string();
    else
      all[name] = detail::cat(mode, entry.is_regular_file() ? ' ' + read(name) : "/");
  }
  return all;
}

} // namespace remit::testing
