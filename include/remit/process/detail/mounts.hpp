#pragma once

#include <remit/process/detail/landlock.hpp>
#include <remit/process/detail/readable_paths.hpp>
#include <remit/process/sandbox.hpp>

/// These functions say what each kind of sandbox shows to a program: its folders and its variables.
namespace remit::detail {

inline std::vector<std::string> sandbox_environment(sandbox_settings const& settings,
                                                    std::filesystem::path const& home,
                                                    std::filesystem::path const& tmp) {
  // Python's cache goes by size and whole seconds, and so would hide a quick second edit from the next check.
  std::vector<std::string> variables{"HOME=" + home.string(), "TMPDIR=" + tmp.string(), "TERM=dumb",
                                     "PYTHONDONTWRITEBYTECODE=1"};
  auto names = settings.environment;
  names.insert(names.end(), {"PATH", "LANG", "LC_ALL", "TZ"});
  for (auto const& name : names)
    if (auto const value = environment_variable(name.c_str()); !value.empty())
      variables.push_back(cat(name, '=', value));
  return variables;
}

/// Returns bubblewrap's command line. The checkout appears at its own path, so that a build folder with
/// absolute paths in it still works.
inline std::vector<std::string> bubblewrap_arguments(sandbox_layout const& layout,
                                                     sandbox_settings const& settings) {
  std::vector<std::string> words{"bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"};
  auto const add = [&](std::initializer_list<std::string> more) { words.insert(words.end(), more); };
  for (auto const* const folder : system_folders) add({"--ro-bind-try", folder, folder});
  add({"--ro-bind", "/etc", "/etc", "--proc", "/proc", "--dev", "/dev", "--bind", layout.scratch / "tmp",
       "/tmp", "--bind", layout.scratch / "home", user_home()});
  std::error_code ignored;
  for (auto const* const secret : system_secrets)
    if (std::filesystem::is_directory(secret, ignored))
      add({"--tmpfs", secret});
    else if (std::filesystem::exists(secret, ignored))
      add({"--ro-bind", "/dev/null", secret});
  if (settings.network) add({"--share-net", "--ro-bind-try", "/run/systemd/resolve", "/run/systemd/resolve"});
  for (auto const& [real, shown] : layout.toolchains->parts)
    if (std::filesystem::is_symlink(real, ignored))
      add({"--symlink", std::filesystem::read_symlink(real, ignored), shown});
    else
      add({"--ro-bind-try", real, shown});

  auto const& checkout = layout.checkout;
  auto const& scratch = layout.scratch;
  if (!layout.objects.empty()) add({"--ro-bind", layout.objects, layout.objects});
  if (settings.kind == sandbox_kind::overlay) {
    if (layout.shows_checkout) add({"--overlay-src", checkout});
    add({"--overlay-src", scratch / "edits", "--overlay", scratch / "upper", scratch / "work", checkout});
  } else {
    add({"--bind", scratch / "copy", checkout});
  }
  add({"--chdir", checkout, "--"});
  return words;
}

inline void add_rules(landlock_sandbox const& landlock, sandbox_layout const& layout) {
  std::error_code ignored;
  path_list closed(system_secrets.begin(), system_secrets.end());
  closed.insert(closed.end(), {layout.checkout, std::filesystem::weakly_canonical(user_home(), ignored)});
  path_list parts;
  for (auto const& part : layout.toolchains->parts) parts.push_back(part.real);
  for (auto const* const folder : system_folders)
    add_all_but(parts, std::filesystem::canonical(folder, ignored), closed);
  add_all_but(parts, "/etc", closed);
  parts.insert(parts.end(),
               {std::filesystem::canonical("/etc/resolv.conf", ignored), "/proc", layout.objects});
  // A rule on a link would be on its target, which may be closed.
  for (auto const& part : parts)
    if (!std::filesystem::is_symlink(part, ignored)) landlock.allow_reading(part);
  for (auto const* const device : {"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"})
    landlock.allow_writing(device);
  for (auto const* const own : {"copy", "home", "tmp"}) landlock.allow_writing(layout.scratch / own);
}

/// Fills the home folder of a sandbox that has no mounts.
inline void link_toolchains(std::filesystem::path const& home, sandbox_settings const& settings) {
  std::error_code ignored;
  for (auto const& folder : settings.toolchains) {
    if (folder.is_absolute() || !std::filesystem::exists(user_home() / folder, ignored)) continue;
    std::filesystem::create_directories((home / folder).parent_path(), ignored);
    std::filesystem::create_directory_symlink(user_home() / folder, home / folder, ignored);
  }
}

/// Returns a command, still without its program, that starts in the sandbox's folders with its variables.
/// `landlock` is null for every other kind of sandbox.
inline command sandboxed_command(sandbox_layout const& layout, sandbox_settings const& settings,
                                 landlock_sandbox const* landlock) {
  if (settings.kind == sandbox_kind::overlay || settings.kind == sandbox_kind::copy)
    return {.arguments = bubblewrap_arguments(layout, settings),
            .folder = "/",
            .environment = sandbox_environment(settings, user_home(), "/tmp")};
  auto const home = layout.scratch / "home";
  link_toolchains(home, settings);
  if (landlock != nullptr) add_rules(*landlock, layout);
  return {.folder = layout.scratch / "copy",
          .environment = sandbox_environment(settings, home, layout.scratch / "tmp")};
}

} // namespace remit::detail
