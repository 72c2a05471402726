#pragma once

#include <remit/core/words.hpp>
#include <remit/workspace/detail/git/safe_directory.hpp>

#include <filesystem>
#include <fstream>

/// Opens the repositories that git opens. libgit2 refuses a few of them, and the options that would admit
/// them are global to the process, so those are opened through their git folder instead.
namespace remit::detail {

using repository_handle = c_handle<git_repository, git_repository_free>;

/// Returns each setting that starts with `prefix`, as `name = value` in lower case.
inline std::vector<std::string> settings_like(config_handle const& config, std::string_view prefix) {
  std::vector<std::string> found;
  for_each_setting(config, [&](std::string_view name, char const* value) {
    if (name.starts_with(prefix))
      found.push_back(lowercase(cat(name, " = ", value != nullptr ? value : "true")));
  });
  return found;
}

/// Returns the git folder of the repository around `place`, or an empty string if there is none.
inline std::string git_folder_around(std::filesystem::path const& place) {
  git_text found;
  return git_repository_discover(&found.buffer, place.c_str(), 1, nullptr) == 0 ? found.str() : "";
}

/// Throws unless each of the repository's extensions is one that changes nothing that remit reads.
inline void check_extensions(std::filesystem::path const& git_folder, std::filesystem::path const& place) {
  config_handle config;
  check_git(git_config_open_ondisk(out(config), (git_folder / "config").c_str()),
            "cannot read git's settings");
  for (auto const& setting : settings_like(config, "extensions."))
    if (!starts_with_any(setting.substr(setting.find('.') + 1),
                         {"worktreeconfig", "partialclone", "preciousobjects", "relativeworktrees",
                          "objectformat = sha1", "refstorage = files", "noop"}))
      throw_git("the repository at ", place.string(), " uses ", setting, ", which libgit2 cannot read");
}

/// Returns the folder, at or above `place`, whose `.git` leads to `git_folder`, or an empty path.
inline std::filesystem::path checkout_around(std::filesystem::path const& place,
                                             std::string const& git_folder) {
  auto top = std::filesystem::canonical(place);
  while (top.has_relative_path() && !std::filesystem::exists(top / ".git")) top = top.parent_path();
  return std::filesystem::exists(top / ".git") && git_folder_around(top) == git_folder ? top : "";
}

/// Returns the checkout that `git_folder` names as its own, if that leads back to it, or an empty path. The
/// git folders of linked worktrees and of submodules lie outside their checkouts.
inline std::filesystem::path checkout_named_in(std::filesystem::path const& git_folder) {
  std::string named;
  std::getline(std::ifstream(git_folder / "gitdir"), named);
  config_handle config;
  if (named.empty()) git_config_open_ondisk(out(config), (git_folder / "config").c_str());
  if (config)
    for_each_setting(config, [&](std::string_view name, char const* value) {
      if (name == "core.worktree" && value != nullptr) named = value;
    });
  std::error_code missing;
  auto const place = std::filesystem::canonical(git_folder / named, missing);
  return missing ? "" : checkout_around(place, git_folder);
}

/// Opens the repository around `place`. With `search` off, the repository must be at `place` itself.
inline repository_handle open_repository(std::filesystem::path const& place, bool search) {
  use_libgit2();
  repository_handle opened;
  unsigned const flags = search ? GIT_REPOSITORY_OPEN_CROSS_FS : GIT_REPOSITORY_OPEN_NO_SEARCH;
  int const status = git_repository_open_ext(out(opened), place.c_str(), flags, nullptr);
  auto const refusal = cat("libgit2 cannot open the repository at ", place.string(), ": ", last_git_error());

  auto const git_folder = git_folder_around(place);
  if (status != 0 && (git_folder.empty() || (!search && git_folder == git_folder_around(place / ".."))))
    throw_git(place.string(), " is not in a git repository; run 'git init' there");
  auto top = checkout_around(place, git_folder);
  if (top.empty()) top = checkout_named_in(git_folder);
  check_owner(top.empty() ? std::filesystem::canonical(git_folder) : top, git_folder);
  if (status == 0) return opened;

  check_extensions(git_folder, place);
  // With no global settings, libgit2 1.5 reports another user's repository as not found.
  if (status != GIT_EOWNER && status != GIT_ENOTFOUND && refusal.find("extension") == npos)
    throw_git(refusal);
  if (git_repository_open_bare(out(opened), git_folder.c_str()) != 0) throw_git(refusal);
  check_extensions(git_repository_commondir(opened.get()), place);
  if (!top.empty())
    check_git(git_repository_set_workdir(opened.get(), top.c_str(), 0), "cannot open ", top.string());
  return opened;
}

} // namespace remit::detail
