#pragma once

#include <remit/core/strings.hpp>
#include <remit/transaction/hook.hpp>
#include <remit/workspace/repository.hpp>

#include <set>

namespace remit::detail {

/// The words of a shell command that could be paths. A quoted word is also split at its spaces, because it
/// may be a command for another shell.
inline std::vector<std::string> shell_words(std::string_view script) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t at = 0; at < script.size(); ++at) {
    char const c = script[at];
    if (c == '\\' && quote != '\'' && at + 1 < script.size())
      words.back() += script[++at];
    else if (quote == 0 ? c == '\'' || c == '"' : c == quote)
      quote = quote == 0 ? c : '\0';
    else if (quote == 0 && contains(std::string_view(" \t\n;|&<>()=`"), c))
      words.emplace_back();
    else
      words.back() += c;
  }
  auto all = words;
  for (auto const& word : words)
    for (auto const part : split(word, ' ')) all.emplace_back(part);
  std::erase(all, "");
  return all;
}

/// Files that agents may read but never change, because they decide what agents may do.
class protected_paths {
public:
  protected_paths(repository const& files, std::span<hook const> hooks) : root_(files.root()) {
    add(".remit");
    if (auto const git_hooks = files.git_hooks(); !git_hooks.empty()) add(git_hooks);
    for (auto const& each : hooks)
      for (auto const& word : shell_words(each.script())) add_script(word);
  }

  [[nodiscard]] bool contains(std::string_view path) const {
    auto const lower = lowercase(path);
    auto const leads_to = [&](std::string const& kept) {
      return is_under(lower, kept) || is_under(kept, lower);
    };
    return names_.contains(name_of(lower)) || std::ranges::any_of(paths_, leads_to);
  }

private:
  /// The path as it is spelled, each link that it leads through, and where it ends.
  void add(std::filesystem::path const& given) {
    std::error_code failed;
    auto path = root_ / given;
    for (int links = 0; links < 40 && !failed; ++links) {
      auto const real_folder = std::filesystem::weakly_canonical(path.parent_path(), failed);
      for (auto const& spelling : {path, real_folder / path.filename()})
        if (auto const inside = relative_inside(root_, spelling); inside && !inside->empty())
          paths_.insert(lowercase(*inside));
      path = real_folder / std::filesystem::read_symlink(path, failed);
    }
  }

  void add_script(std::string const& word) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(root_ / word, ignored)) return add(word);
    // It may be found through a variable, `cd`, `PATH` or Python's `-m`, so keep any file of that name.
    auto const name = lowercase(name_of(word));
    names_.insert(name);
    if (previous_was_module_) names_.insert(name.substr(name.rfind('.') + 1) + ".py");
    previous_was_module_ = word == "-m";
  }

  std::filesystem::path root_;
  std::set<std::string> paths_;
  std::set<std::string, std::less<>> names_;
  bool previous_was_module_ = false;
};

} // namespace remit::detail
