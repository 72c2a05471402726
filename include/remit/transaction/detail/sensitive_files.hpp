#pragma once

#include <remit/workspace/repository.hpp>

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace remit::detail {

/// Tells whether another program later runs or obeys the file at `path`, outside any sandbox.
inline bool is_sensitive_path(std::string_view path) {
  static pattern_list const patterns = [] {
    constexpr std::array names{
        // Continuous integration
        "**/.github/workflows **/.github/actions .gitlab-ci*.yml .gitlab .circleci .buildkite .forgejo .gitea",
        "Jenkinsfile* azure-pipelines*.y*ml .azure-pipelines .travis.yml bitbucket-pipelines.yml .drone.yml",
        ".woodpecker* .cirrus.yml appveyor.yml .appveyor.yml cloudbuild*.y*ml buildspec*.y*ml .teamcity .tekton",
        // Git, and the managers of its hooks
        ".gitconfig .gitmodules .githooks .husky .huskyrc* .pre-commit-config.y*ml prek.toml lefthook* .lefthook*",
        ".overcommit.yml .lintstagedrc* lint-staged.config.* .simple-git-hooks.* .cargo-husky",
        // Editors and shells
        ".vscode *.code-workspace .idea .run .zed .fleet .devcontainer .devcontainer.json .dir-locals.el .exrc",
        ".nvim.lua .nvimrc .vimrc .helix *.sublime-project mise*.toml .mise* .bashrc .zshrc .profile",
        // Agents and their servers
        ".claude .claude.json CLAUDE*.md AGENTS*.md GEMINI.md .agents .opencode opencode.json* .codex .gemini",
        ".cursor .cursorrules .windsurf* .clinerules .roo* .continue .aider* .kiro .amazonq .mcp.json mcp.json",
        "**/.github/copilot* **/.github/agents **/.github/instructions **/.github/prompts **/.github/hooks"};
    pattern_list made(true);
    for (auto const* const line : names)
      for (auto const name : split(line, ' ')) made.add(name);
    return made;
  }();
  for (; !path.empty(); path = parent_of(path))
    if (patterns.verdict(path, false)) return true;
  return false;
}

/// Returns the places in the checkout to which links with a sensitive name lead. An ignored link counts too.
inline std::vector<std::string> sensitive_link_targets(repository& files) {
  auto const table = files.snapshot();
  auto links = table->hidden;
  for (auto const& file : table->files)
    if (file->mode == file_mode::link) links.push_back(file->path);

  std::vector<std::string> targets;
  for (auto const& link : links) {
    std::error_code broken;
    if (!is_sensitive_path(link) && name_of(link) != ".github") continue;
    auto const path = files.root() / link;
    if (!std::filesystem::is_symlink(path, broken)) continue;
    auto const target = path.parent_path() / std::filesystem::read_symlink(path, broken);
    if (auto inside = relative_inside(files.root(), std::filesystem::weakly_canonical(target, broken)))
      targets.push_back(std::move(*inside));
  }
  return targets;
}

/// Returns the changed files that are sensitive by name or lie under one of `link_targets`, as `quote_path`
/// spells them.
inline std::vector<std::string> sensitive_files(std::span<file_change const> changes,
                                                std::span<std::string const> link_targets) {
  std::vector<std::string> found;
  for (auto const& change : changes)
    if (is_sensitive_path(change.path) ||
        std::ranges::any_of(link_targets, [&](auto const& target) { return is_under(change.path, target); }))
      found.push_back(quote_path(change.path));
  return found;
}

} // namespace remit::detail
