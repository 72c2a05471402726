#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/environment.hpp>
#include <remit/transaction/detail/git_hooks.hpp>
#include <remit/transaction/hook.hpp>
#include <remit/workspace/repository.hpp>

#include <set>

namespace remit::detail {

struct shell_word {
  std::string text;
  bool expands = false; ///< It has a wildcard outside quotes.
};

/// Returns the words of a shell command that could be paths. A quoted word is also split at its spaces,
/// because it may be a command for another shell.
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

/// Lists the files that agents may read but never change, because they decide what agents may do, or what git
/// runs.
class protected_paths {
public:
  protected_paths(repository const& files, std::span<hook const> hooks,
                  std::span<std::filesystem::path const> more)
      : root_(files.root()) {
    add(".remit");
    for (auto const& each : more) add(each);
    add_user_config();
    add_git_hooks(files.git_folders().second / "hooks");
    if (auto const git_hooks = files.git_hooks(); !git_hooks.empty()) add_git_hooks(git_hooks);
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
  static constexpr int max_links = 40;

  /// Lists a folder, which need not exist.
  static std::vector<std::filesystem::directory_entry> entries_in(std::filesystem::path const& folder) {
    std::vector<std::filesystem::directory_entry> entries;
    std::error_code failed;
    for (std::filesystem::directory_iterator each(folder, failed); each != end(each); each.increment(failed))
      entries.push_back(*each);
    return entries;
  }

  void keep(std::filesystem::path const& path) {
    if (auto const inside = relative_inside(root_, path); inside && !inside->empty())
      paths_.insert(lowercase(*inside));
  }

  /// Follows `rest` from the folder `real`, and keeps each link on the way. The end need not exist.
  std::filesystem::path follow(std::filesystem::path real, std::filesystem::path const& rest, int& links) {
    for (auto const& name : rest) {
      if (name.empty() || name == ".") continue;
      real = name == ".." ? real.parent_path() : real / name;
      std::error_code no_link;
      auto const target = std::filesystem::read_symlink(real, no_link);
      if (no_link || ++links > max_links) continue;
      keep(real);
      real = follow(real.parent_path(), target, links);
    }
    return real;
  }

  /// Protects the path as it is spelled, each link that it leads through, and its end, which it returns.
  std::filesystem::path add(std::filesystem::path const& given) {
    int links = 0;
    auto real = follow(root_, given, links);
    keep(root_ / given);
    keep(real);
    return real;
  }

  /// Protects a folder, and the targets of the links in it and in `depth` levels of folders below it.
  void add_with_links(std::filesystem::path const& folder, int depth) {
    std::error_code ignored;
    for (auto const& entry : entries_in(add(folder)))
      if (depth > 0 && entry.is_directory(ignored))
        add_with_links(entry, depth - 1);
      else if (entry.is_symlink(ignored))
        add(entry);
  }

  /// Protects the user's own configuration, which a repository of dotfiles can hold directly or through
  /// links.
  void add_user_config() {
    std::filesystem::path const home = environment_variable("HOME") + '/';
    for (auto const& folder : std::set{config_home(), home / ".config"}) {
      add(folder / "remit/config.toml");
      add_with_links(folder / "remit/agents", 2);
      add(folder / "remit");
    }
  }

  void add_git_hooks(std::filesystem::path const& given) {
    auto const folder = add(given);
    if (folder == root_) patterns_.add_lines(git_hook_patterns);
    add_hooks_in(folder);
    // The hooks of husky are stubs in a folder `_`. Each runs the user's start-up file, and then the script
    // of its name in the folder above.
    if (auto const stubs = (given / "").lexically_normal().parent_path(); stubs.filename() == "_") {
      add_hooks_in(add(stubs.parent_path()));
      add(config_home() / "husky/init.sh");
    }
  }

  /// Protects what the hooks in a real folder link to, and the settings of the managers that they start.
  void add_hooks_in(std::filesystem::path const& folder) {
    std::error_code ignored;
    std::set<std::string> managers;
    for (auto const& entry : entries_in(folder)) {
      if (entry.path().extension() == ".sample") continue;
      if (folder == root_ && !patterns_.verdict(entry.path().filename().native(), false)) continue;
      if (entry.is_directory(ignored))
        add_with_links(entry, 0); // An example is `pre-commit.d`.
      else if (entry.is_symlink(ignored))
        add(entry);
      if (entry.is_regular_file(ignored)) managers.insert(hook_manager_patterns(entry));
    }
    auto const patterns = join(managers, "");
    if (patterns.empty()) return;
    patterns_.add_lines(patterns);
    for (auto const& entry : entries_in(root_))
      if (entry.is_symlink(ignored) && patterns_.verdict(entry.path().filename().native(), false)) add(entry);
  }

  /// Protects the modules in a script's folder, because Python imports from there before anywhere else.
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
