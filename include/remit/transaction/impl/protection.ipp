#pragma once

#include <remit/core/environment.hpp>
#include <remit/core/strings.hpp>
#include <remit/transaction/hook.hpp>
#include <remit/workspace/repository.hpp>

#include <set>

namespace remit::detail {

struct shell_word {
  std::string text;
  bool expands = false; ///< It has a wildcard outside quotes.
};

/// The words of a shell command that could be paths. A quoted word is also split at its spaces, because it
/// may be a command for another shell.
inline std::vector<shell_word> shell_words(std::string_view script) {
  std::vector<shell_word> words(1);
  char quote = 0;
  for (std::size_t at = 0; at < script.size(); ++at) {
    char const c = script[at];
    if (c == '\\' && quote != '\'' && at + 1 < script.size()) {
      words.back().text += script[++at];
    } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && contains(std::string_view(" \t\n;|&<>()=`"), c)) {
      words.emplace_back();
    } else {
      words.back().text += c;
      words.back().expands = words.back().expands || (quote == 0 && (c == '*' || c == '?'));
    }
  }
  auto all = words;
  for (auto const& word : words)
    if (word.text.find(' ') != npos)
      for (auto const part : split(word.text, ' ')) all.push_back({std::string(part)});
  std::erase_if(all, [](shell_word const& word) { return word.text.empty(); });
  return all;
}

/// Files that agents may read but never change, because they decide what agents may do.
class protected_paths {
public:
  protected_paths(repository const& files, std::span<hook const> hooks,
                  std::span<std::filesystem::path const> more)
      : root_(files.root()) {
    add(".remit");
    for (auto const& each : more) add(each);
    if (auto const git_hooks = files.git_hooks(); !git_hooks.empty()) add(git_hooks);
    for (auto const& each : hooks) add_command(each.script());
  }

  [[nodiscard]] bool contains(std::string_view path) const {
    auto const lower = lowercase(path);
    auto const leads_to = [&](std::string const& kept) {
      return is_under(lower, kept) || is_under(kept, lower);
    };
    return patterns_.verdict(path, false).has_value() || std::ranges::any_of(paths_, leads_to);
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

  /// Python imports from beside its script before anywhere else.
  void add_python_folder(std::filesystem::path const& folder) {
    if (auto const inside = relative_inside(root_, folder))
      for (auto const* const module : {"/*.py", "/*/__init__.py"}) patterns_.add(cat('/', *inside, module));
  }

  void add_command(std::string_view script) {
    auto const search_path = environment_variable("PATH");
    std::vector<std::filesystem::path> folders{root_};
    for (auto const folder : split(search_path, ':')) folders.push_back(root_ / folder);

    std::string previous;
    for (auto const& [word, expands] : shell_words(script)) {
      if (previous == "cd") folders.push_back(root_ / word);
      if (previous == "-m" && script.find("python") != npos) {
        add_python_folder(root_);
        add(word.substr(0, word.find('.')));
      }
      previous = word;
      std::string_view relative = word;
      consume_prefix(relative, root_.native());
      consume_prefix(relative, "./");
      if (expands && word.find_first_of("/.") != npos) patterns_.add(relative);
      // What a variable or a command's output adds before a path is unknown, so any file of that name is
      // kept.
      bool const partial = word.starts_with('/') || word.find_first_of("$~") < word.rfind('/') + 1;
      if (!add_script(folders, word) && partial && !expands && name_of(word).find_first_of("*?[$") == npos &&
          word != "/dev/null")
        patterns_.add(name_of(word));
    }
  }

  bool add_script(std::span<std::filesystem::path const> folders, std::string const& word) {
    std::error_code ignored;
    bool found = false;
    for (auto const& folder : folders) {
      auto script = folder / word;
      if (std::filesystem::is_directory(script, ignored)) script /= "__main__.py";
      if (!std::filesystem::is_regular_file(script, ignored)) continue;
      found = true;
      add(script);
      if (script.extension() == ".py")
        add_python_folder(std::filesystem::weakly_canonical(script, ignored).parent_path());
    }
    return found;
  }

  std::filesystem::path root_;
  std::set<std::string> paths_;
  pattern_list patterns_{true};
};

} // namespace remit::detail
