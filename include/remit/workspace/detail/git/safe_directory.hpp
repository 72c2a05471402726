#pragma once

#include <remit/core/detail/number.hpp>
#include <remit/core/environment.hpp>
#include <remit/core/words.hpp>
#include <remit/workspace/detail/git/libgit2.hpp>

#include <sys/stat.h>
#include <unistd.h>

/// Decides, as git does, whether another user's repository may be opened. libgit2 knows only some of the
/// places and forms that `safe.directory` can have.
namespace remit::detail {

using config_handle = c_handle<git_config, git_config_free>;

/// Calls `visit(name, value)` for each setting, in order. The value is null if the name stands alone.
void for_each_setting(config_handle const& config, auto visit) {
  c_handle<git_config_iterator, git_config_iterator_free> entries;
  check_git(git_config_iterator_new(out(entries), config.get()), "cannot read git's settings");
  for (git_config_entry* entry = nullptr; git_config_next(&entry, entries.get()) == 0;)
    visit(std::string_view(entry->name), entry->value);
}

/// Tells whether `path` is this user's, or under sudo, the calling user's. A missing path is nobody else's.
inline bool is_users_own(std::filesystem::path const& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) != 0 || status.st_uid == ::geteuid() ||
         (::geteuid() == 0 && parse_number<uid_t>(environment_variable("SUDO_UID")) == status.st_uid);
}

/// Splits `GIT_CONFIG_PARAMETERS`, in which `git -c` passes on its settings, quoted as for a shell.
inline std::vector<std::string> unquoted_words(std::string_view text) {
  std::vector<std::string> words(1);
  while (!text.empty()) {
    char const c = text.front();
    text.remove_prefix(1);
    if (c == '\'')
      words.back() += take_until(text, '\'');
    else if (c == '\\' && consume_prefix(text, "'"))
      words.back() += '\'';
    else if (c == ' ')
      words.emplace_back();
    else if (c != '\\')
      words.back() += c;
  }
  return words;
}

/// Holds the values of `safe.directory` in the system's settings, the user's and the environment. A
/// repository's own settings never count.
class safe_directories {
public:
  safe_directories() {
    if (int is_off = 0;
        git_config_parse_bool(&is_off, environment_variable("GIT_CONFIG_NOSYSTEM").c_str()) != 0 ||
        is_off == 0)
      add_files("GIT_CONFIG_SYSTEM", {"/etc/gitconfig"});
    add_files("GIT_CONFIG_GLOBAL", {config_home() / "git/config", with_home("~/.gitconfig")});
    auto const count = parse_number<std::size_t>(environment_variable("GIT_CONFIG_COUNT")).value_or(0);
    for (std::size_t at = 0; at < count; ++at) {
      auto const name = environment_variable(cat("GIT_CONFIG_KEY_", at).c_str());
      if (name.empty()) throw_git("GIT_CONFIG_COUNT is ", count, ", but GIT_CONFIG_KEY_", at, " is not set");
      add_setting(name, environment_variable(cat("GIT_CONFIG_VALUE_", at).c_str()));
    }
    for (auto const& word : unquoted_words(environment_variable("GIT_CONFIG_PARAMETERS"))) {
      std::string_view value = word;
      auto const name = take_until(value, '=');
      add_setting(name, value);
    }
  }

  /// Tells whether some value covers `folder`, which is canonical.
  [[nodiscard]] bool cover(std::filesystem::path const& folder) const {
    return std::ranges::any_of(values_, [&](std::string_view value) {
      if (value == "*") return true;
      bool const is_prefix = value.ends_with("/*") && consume_suffix(value, "*");
      auto const given = with_home(value);
      std::error_code failure;
      auto const real = std::filesystem::canonical(given, failure);
      if (failure || (given.is_relative() && given != ".")) return false;
      return is_prefix ? folder.native().starts_with((real / "").native()) : folder == real;
    });
  }

private:
  static std::filesystem::path with_home(std::string_view path) {
    return path == "~" || path.starts_with("~/") ? cat(environment_variable("HOME"), path.substr(1))
                                                 : std::string(path);
  }

  /// Adds the file that `variable` names, or if that is not set, the `usual` ones.
  void add_files(char const* variable, std::vector<std::filesystem::path> const& usual) {
    auto const* const named = std::getenv(variable); // NOLINT(concurrency-mt-unsafe)
    if (named != nullptr) return add_file(named);
    for (auto const& file : usual) add_file(file);
  }

  /// Adds a file, with those that it includes.
  void add_file(std::filesystem::path const& file) {
    if (::access(file.c_str(), R_OK) != 0) return;
    config_handle config;
    check_git(git_config_open_ondisk(out(config), file.c_str()), "cannot read ", file.string());
    for_each_setting(config, [&](std::string_view name, char const* value) {
      if (name == "safe.directory") add_setting(name, value != nullptr ? value : "");
    });
  }

  void add_setting(std::string_view name, std::string_view value) {
    if (lowercase(name) == "include.path" && with_home(value).is_absolute()) add_file(with_home(value));
    if (lowercase(name) != "safe.directory") return;
    if (value.empty())
      values_.clear();
    else
      values_.emplace_back(value);
  }

  std::vector<std::string> values_;
};

/// Throws unless the repository is the user's own, or is listed as safe. `top` is its checkout, or for a bare
/// repository, its git folder.
inline void check_owner(std::filesystem::path const& top, std::filesystem::path const& git_folder) {
  if ((is_users_own(top) && is_users_own(top / ".git") && is_users_own(git_folder)) ||
      safe_directories().cover(top))
    return;
  throw_git("the repository at ", top.string(),
            " belongs to another user; if you trust it, run: git config --global --add safe.directory '",
            replace_all(top.native(), "'", "'\\''"), '\'');
}

} // namespace remit::detail
