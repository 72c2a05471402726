#pragma once

#include <remit/core/words.hpp>

#include <filesystem>
#include <fstream>

/// Knows which files of a checkout decide what git's hooks run.
namespace remit::detail {

/// These patterns match the names that git gives its hooks.
inline constexpr std::string_view git_hook_patterns =
    "/pre-*\n/post-*\n/*-msg\n/update\n/proc-receive\n/reference-transaction\n/push-to-checkout\n"
    "/sendemail-validate\n/fsmonitor-watchman\n/p4-*\n";

/// Returns patterns for the settings and scripts of each hook manager that the hook in `file` starts.
inline std::string hook_manager_patterns(std::filesystem::path const& file) {
  std::string script(16 * kibibyte, '\0');
  script.resize(
      static_cast<std::size_t>(std::ifstream(file).read(script.data(), std::ssize(script)).gcount()));
  script = lowercase(script);

  std::string patterns;
  auto const add_if = [&](std::initializer_list<std::string_view> signs, std::string_view lines) {
    if (has_any_of(script, signs)) patterns += lines;
  };
  add_if({"pre_commit", "pre-commit run", "hook-impl", "prek"}, ".pre-commit-config.*\nprek.toml\n");
  add_if({"lefthook"},
         "/lefthook*.*\n/.lefthook*\n/.lefthook*/**\n/.config/lefthook*\n/.config/lefthook*/**\n");
  add_if({"overcommit"}, "/.overcommit.yml\n/.local-overcommit.yml\n/.git-hooks/**\n");
  add_if({"husky"}, "/.huskyrc*\n/husky.config.*\n");
  add_if({"lint-staged"}, ".lintstagedrc*\nlint-staged.config.*\n");
  add_if({"captainhook"}, "/captainhook*.json\n");
  add_if({"grumphp"}, "/grumphp*.y*ml*\n");
  add_if({"hk run"}, "/hk*.pkl\n");

  // A manager that was installed with another settings file has its name in the hook.
  std::string_view rest = std::string_view(script).substr(std::min(script.find("--config="), script.size()));
  if (consume_prefix(rest, "--config=")) {
    if (!consume_prefix(rest, "\"")) consume_prefix(rest, "'");
    consume_prefix(rest, "./");
    patterns += cat('/', rest.substr(0, rest.find_first_of(" \"')\n")), '\n');
  }
  return patterns;
}

} // namespace remit::detail
