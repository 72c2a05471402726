#pragma once

#include <remit/process/detail/toolchain_credentials.hpp>

#include <deque>
#include <fstream>
#include <set>
#include <span>

namespace remit::detail {

inline bool has_any_entry(std::filesystem::path const& folder, std::string_view names) {
  return std::ranges::any_of(split(names, ' '),
                             [&](auto name) { return ::access((folder / name).c_str(), F_OK) == 0; });
}

/// Returns the prefix under which a folder of programs was installed.
inline std::filesystem::path prefix_of_programs(std::filesystem::path const& folder) {
  return is_one_of(folder.filename().native(), toolchain_table::program_folders) ? folder.parent_path()
                                                                                 : folder;
}

inline path_list mount_points() {
  path_list found;
  std::ifstream table("/proc/self/mounts");
  for (std::string line; std::getline(table, line);)
    if (auto const fields = split(line, ' '); fields.size() > 1)
      found.emplace_back(replace_all(fields[1], "\\040", " "));
  return found;
}

/// Makes a `toolchain_plan` from the ways in which a program may come to a toolchain.
class toolchain_finder {
public:
  /// `trusted` are the only links in the checkout that are followed, since an agent can make the others.
  toolchain_finder(std::filesystem::path const& checkout, std::span<std::filesystem::path const> trusted,
                   std::span<std::filesystem::path const> closed)
      : plan_{.home = user_home(), .checkout = checkout}, trusted_(trusted) {
    using namespace toolchain_table;
    plan_.home = resolve(plan_.home).value_or(plan_.home);
    auto const add = [&](path_list& list, std::filesystem::path const& path) {
      std::error_code failed;
      auto real = weakly_canonical(plan_.home / path, failed);
      if (!failed) list.push_back(real.has_filename() ? real : real.parent_path());
    };
    for (auto const& path : closed) add(plan_.closed, path);
    for (auto const list : {closed_folders, system_secrets})
      for (auto const path : split(list, ' ')) add(plan_.closed, path);
    add(plan_.closed, config_home() / "remit");
    for (auto const path : split(containers, ' ')) add(plan_.containers, path);
    for (auto const name : split(container_variables, ' '))
      add(plan_.containers, environment_variable(std::string(name).c_str()));
    add(plan_.containers, ".");
  }

  /// Shows a folder of `sandbox_settings::toolchains`.
  void add_named(std::filesystem::path name) {
    name = (name / "").lexically_normal().parent_path();
    auto const real = resolve(locate(name));
    if (!real || !show(*real)) return;
    if (name.is_relative() && !name.native().starts_with("..")) plan_.in_home[name] = *real;
    for (auto const& cache : toolchain_table::caches)
      if (locate(cache.folder) == locate(name)) shown_[*real] = cache;
    // Dotfile managers put links in place of configuration files.
    for (auto const& entry : entries_of(*real))
      if ((is_configuration(entry) || classify_file(entry.native()) == file_class::settings) &&
          is_link(entry) && !is_credential(entry, true))
        if (auto const file = resolve(entry); file && !is_folder(*file)) show(*file);
  }

  /// Passes on the toolchains' variables, and shows what they name.
  void add_variables() {
    using namespace toolchain_table;
    for (auto const& each : relocations) pass_on(each.variable);
    for (auto const name : split(plain_variables, ' ')) pass_on(std::string(name));
    for (auto const name : split(path_variables, ' ')) {
      auto const real = resolve(pass_on(std::string(name)));
      if (real && !is_system_path(*real) && !has_any_entry(*real, project_marks)) show_installation(*real);
    }
  }

  /// Shows the programs in a folder of `PATH`, with what they were installed with.
  void add_path_entry(std::filesystem::path const& entry) {
    auto const real = resolve(entry);
    if (!real || is_within(*real, plan_.checkout) || !searched_.insert(*real).second) return;
    bool const is_system = is_system_path(*real);
    bool const is_whole = is_system || (!has_any_entry(*real, toolchain_table::project_marks) && show(*real));
    if (is_whole && !is_system) show_prefix(prefix_of_programs(*real));
    std::error_code ignored;
    for (auto const& program : std::filesystem::directory_iterator(*real, ignored)) {
      if (is_whole && !program.is_symlink(ignored)) continue;
      if (is_system && is_system_path(canonical(program, ignored))) continue;
      if (!program.path().filename().native().starts_with('.')) add_program(program);
    }
  }

  /// Shows the executable that `path` leads to, if it leads to one, with what it was installed with.
  void add_program(std::filesystem::path const& path) {
    auto const real = is_executable(path) ? resolve(path) : std::nullopt;
    if (!real || is_system_path(*real) || !show(*real)) return;
    auto const folder = real->parent_path();
    // A Node program needs the packages beside its own.
    constexpr std::string_view packages = "/node_modules/";
    if (auto const at = real->native().find(packages); at != npos)
      show(real->native().substr(0, at + packages.size() - 1));
    else if (auto const prefix = prefix_of_programs(folder); show_prefix(prefix) && prefix != folder)
      show(folder);
  }

  toolchain_plan finish() && {
    auto hidden = plan_.closed;
    hidden.push_back(plan_.checkout);
    auto unlayered = mount_points();
    unlayered.insert(unlayered.end(), hidden.begin(), hidden.end());
    for (auto const& [real, cache] : shown_)
      for (auto const& each : credentials_in(real)) credentials_.insert(each);
    plan_.credentials.assign(credentials_.begin(), credentials_.end());
    hidden.insert(hidden.end(), credentials_.begin(), credentials_.end());

    for (auto const& [real, cache] : shown_) {
      auto const* const outer = plan_.folder_of(real);
      if (outer != nullptr && (outer->cache || !cache)) continue;
      // The checkout is mounted inside the folder that has it, so a command must leave no link there.
      shown_folder folder{real, is_within(plan_.checkout, real) ? std::nullopt : cache};
      add_all_but(folder.parts, real, hidden);
      for (auto const& each : credentials_)
        if (is_within(each, real) && !is_within_any(each, folder.masked)) folder.masked.push_back(each);
      // The kernel refuses a layer that has a mount inside it, or the overlay's own folders.
      folder.can_overlay = is_folder(real) && std::ranges::none_of(unlayered, [&](auto const& each) {
                             return each != folder.real && is_within(each, folder.real);
                           });
      if (is_within_any(real, hidden) || (is_system_path(real) && !cache && folder.masked.empty())) continue;
      if (is_within(real, plan_.home)) plan_.in_home.try_emplace(real.lexically_relative(plan_.home), real);
      plan_.folders.push_back(std::move(folder));
    }
    std::erase_if(plan_.links, [&](auto const& link) {
      return is_system_path(link.first) || plan_.folder_of(link.first) || is_within_any(link.first, hidden);
    });
    hidden.push_back(plan_.home);
    std::error_code ignored;
    for (auto const* const folder : toolchain_table::system_folders)
      add_all_but(plan_.system_parts, std::filesystem::canonical(folder, ignored), hidden);
    return std::move(plan_);
  }

private:
  static bool is_link(std::filesystem::path const& path) {
    std::error_code ignored;
    return is_symlink(path, ignored);
  }
  static bool is_folder(std::filesystem::path const& path) {
    std::error_code ignored;
    return is_directory(path, ignored);
  }

  /// Returns where a folder is that is usually at `name` in the home.
  [[nodiscard]] std::filesystem::path locate(std::filesystem::path const& name) const {
    for (auto const& [variable, folder] : toolchain_table::relocations)
      if (std::filesystem::path const place = environment_variable(variable);
          place.is_absolute() && is_within(name, folder))
        return moved(name, folder, place);
    return plan_.home / name;
  }

  std::string pass_on(std::string const& name) {
    auto const value = environment_variable(name.c_str());
    return value.empty() ? value : plan_.variables[name] = value;
  }

  /// Returns the real path, and records the links on the way so that a sandbox can have them too. Returns
  /// nothing if the path is relative or missing, or goes through a link that an agent could have made.
  std::optional<std::filesystem::path> resolve(std::filesystem::path const& path) {
    std::error_code failed;
    if (path.is_relative() || !exists(path, failed)) return std::nullopt;
    decltype(plan_.links) links;
    std::filesystem::path real;
    int links_left = 40;
    for (std::deque<std::filesystem::path> rest(path.begin(), path.end()); !rest.empty();) {
      auto const name = std::move(rest.front());
      rest.pop_front();
      if (name.empty() || name == ".") continue;
      if (name == "..") {
        links.try_emplace(real);
        real = real.parent_path();
      } else if (auto const next = real / name; !is_link(next)) {
        real = next;
      } else if (--links_left < 0 || (is_within(next, plan_.checkout) && !contains(trusted_, next))) {
        return std::nullopt;
      } else {
        auto const& target = links[next] = read_symlink(next, failed);
        rest.insert(rest.begin(), target.begin(), target.end());
      }
    }
    if (is_within_any(real, plan_.closed)) return std::nullopt;
    plan_.links.merge(links);
    return real;
  }

  /// Shows a real path if it may be shown, and returns whether it may.
  bool show(std::filesystem::path const& real) {
    if (plan_.is_container(real) || is_within(real, plan_.checkout) || is_within_any(real, plan_.closed))
      return false;
    if (!is_folder(real) && is_credential(real, true)) {
      credentials_.insert(real);
      return false;
    }
    shown_.try_emplace(real);
    return true;
  }

  void show_installation(std::filesystem::path const& prefix) {
    if (!shown_.contains(prefix) && show(prefix)) add_program(prefix / "bin/python");
  }

  /// Shows what is installed under a prefix. Returns false if the prefix is no installation.
  bool show_prefix(std::filesystem::path const& prefix) {
    using namespace toolchain_table;
    if (plan_.is_container(prefix) || has_any_entry(prefix, project_marks)) return false;
    if (has_any_entry(prefix, installation_marks)) {
      show_installation(prefix);
      return true;
    }
    for (auto above = prefix; !plan_.is_container(above); above = above.parent_path())
      if (has_any_entry(above, project_marks)) return false;
    for (auto const name : split(prefix_folders, ' '))
      if (auto const real = resolve(prefix / name); real && is_within(*real, prefix)) show(*real);
    return true;
  }

  toolchain_plan plan_;
  std::span<std::filesystem::path const> trusted_;
  std::map<std::filesystem::path, std::optional<toolchain_table::cache>> shown_;
  std::set<std::filesystem::path> searched_;
  std::set<std::filesystem::path> credentials_;
};

} // namespace remit::detail
