#pragma once

#include <remit/core/environment.hpp>
#include <remit/process/impl/landlock.ipp>
#include <remit/process/sandbox.hpp>

#include <optional>

namespace remit::detail {

inline constexpr std::size_t max_check_output = 16 * kibibyte;
inline constexpr std::array system_folders{"/usr",   "/bin",    "/sbin", "/lib",      "/lib32",
                                           "/lib64", "/libx32", "/opt",  "/nix/store"};
/// Only root can read these, and a check may be run by root.
inline constexpr std::array system_secrets{"/etc/shadow",   "/etc/shadow-", "/etc/gshadow",
                                           "/etc/gshadow-", "/etc/ssh",     "/etc/ssl/private"};

inline std::filesystem::path user_home() {
  std::filesystem::path const home = environment_variable("HOME");
  return home.is_absolute() && home.has_relative_path() ? home : "/home/user";
}

/// The entries of a folder, if there is one.
inline std::vector<std::filesystem::path> entries_of(std::filesystem::path const& folder) {
  std::error_code missing;
  return {std::filesystem::directory_iterator(folder, missing), {}};
}

/// What is in each toolchain folder, less its credentials.
inline std::vector<std::filesystem::path> toolchain_parts(sandbox_settings const& settings) {
  constexpr std::array<std::string_view, 9> credentials{
      "credential", "settings", "config", ".npmrc", ".netrc", ".env", "auth", "token", "gradle.properties"};
  std::vector<std::filesystem::path> parts;
  for (auto const& folder : settings.toolchains) {
    auto entries = entries_of(user_home() / folder);
    std::erase_if(entries, [&](auto const& entry) {
      return std::ranges::any_of(
          credentials, [&](auto start) { return lowercase(entry.filename().native()).starts_with(start); });
    });
    parts.insert(parts.end(), entries.begin(), entries.end());
  }
  return parts;
}

inline std::vector<std::string> check_environment(sandbox_settings const& settings,
                                                  std::filesystem::path const& home,
                                                  std::filesystem::path const& tmp) {
  std::vector<std::string> variables{"HOME=" + home.string(), "TMPDIR=" + tmp.string(), "TERM=dumb"};
  auto names = settings.environment;
  names.insert(names.end(), {"PATH", "LANG", "LC_ALL", "TZ"});
  for (auto const& name : names)
    if (auto const value = environment_variable(name.c_str()); !value.empty())
      variables.push_back(cat(name, '=', value));
  return variables;
}

/// The checkout appears at its own path, so that a build folder with absolute paths in it still works.
inline std::vector<std::string> bubblewrap_arguments(sandbox_layout const& layout,
                                                     sandbox_settings const& settings) {
  std::vector<std::string> words{"bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"};
  auto const add = [&](std::initializer_list<std::string> more) { words.insert(words.end(), more); };
  for (auto const* const folder : system_folders) add({"--ro-bind-try", folder, folder});
  add({"--ro-bind", "/etc", "/etc", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs",
       user_home()});
  std::error_code unknown;
  for (auto const* const secret : system_secrets)
    if (std::filesystem::is_directory(secret, unknown))
      add({"--tmpfs", secret});
    else if (std::filesystem::exists(secret, unknown))
      add({"--ro-bind", "/dev/null", secret});
  if (settings.network) add({"--share-net", "--ro-bind-try", "/run/systemd/resolve", "/run/systemd/resolve"});
  for (auto const& part : toolchain_parts(settings))
    if (std::filesystem::is_symlink(part, unknown))
      add({"--symlink", std::filesystem::read_symlink(part, unknown), part});
    else
      add({"--ro-bind-try", part, part});

  auto const& [checkout, scratch] = layout;
  if (settings.kind == sandbox_kind::overlay)
    add({"--overlay-src", checkout, "--overlay-src", scratch / "edits", "--overlay", scratch / "upper",
         scratch / "work", checkout});
  else
    add({"--bind", scratch / "copy", checkout});
  add({"--chdir", checkout, "--"});
  return words;
}

/// Landlock cannot take a file back out of a folder that it allows, so this goes round the `closed` ones.
inline void allow_all_but(landlock_jail const& jail, std::filesystem::path const& path,
                          std::vector<std::filesystem::path> const& closed) {
  std::error_code unknown;
  auto const real = std::filesystem::canonical(path, unknown);
  auto const inside = [](std::filesystem::path const& inner, std::filesystem::path const& outer) {
    return (inner.native() + '/').starts_with(outer.native() + '/');
  };
  if (unknown || std::ranges::any_of(closed, [&](auto const& each) { return inside(real, each); })) return;
  if (std::ranges::none_of(closed, [&](auto const& each) { return inside(each, real); }))
    return jail.allow_reading(real);
  for (auto const& entry : entries_of(real))
    if (!std::filesystem::is_symlink(entry, unknown) || entry == "/etc/resolv.conf")
      allow_all_but(jail, entry, closed);
}

inline void furnish(landlock_jail const& jail, sandbox_layout const& layout,
                    sandbox_settings const& settings) {
  std::vector<std::filesystem::path> closed(system_secrets.begin(), system_secrets.end());
  closed.push_back(layout.checkout);
  for (auto const& part : toolchain_parts(settings))
    if (std::error_code unknown; !std::filesystem::is_symlink(part, unknown))
      allow_all_but(jail, part, closed);
  closed.push_back(user_home());
  for (auto const* const folder : system_folders) allow_all_but(jail, folder, closed);
  allow_all_but(jail, "/etc", closed);
  jail.allow_reading("/proc");
  for (auto const* const device : {"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"})
    jail.allow_writing(device);
  for (auto const* const own : {"copy", "home", "tmp"}) jail.allow_writing(layout.scratch / own);
}

REMIT_DECL command_result run_sandboxed(std::string const& script, std::chrono::milliseconds timeout,
                                        sandbox_layout const& layout, sandbox_settings const& settings,
                                        cancellation const& cancel) {
  command what{.folder = "/",
               .environment = check_environment(settings, user_home(), "/tmp"),
               .timeout = timeout,
               .max_output = max_check_output};
  std::optional<landlock_jail> jail;
  if (settings.kind == sandbox_kind::overlay || settings.kind == sandbox_kind::copy) {
    what.arguments = bubblewrap_arguments(layout, settings);
  } else {
    auto const home = layout.scratch / "home";
    what.folder = layout.scratch / "copy";
    what.environment = check_environment(settings, home, layout.scratch / "tmp");
    std::error_code ignored;
    for (auto const& folder : settings.toolchains) {
      if (folder.is_absolute() || !std::filesystem::exists(user_home() / folder, ignored)) continue;
      std::filesystem::create_directories((home / folder).parent_path(), ignored);
      std::filesystem::create_directory_symlink(user_home() / folder, home / folder, ignored);
    }
  }
  if (settings.kind == sandbox_kind::landlock) {
    auto& built = jail.emplace(settings.network);
    furnish(built, layout, settings);
    what.prepare = [&built] { return built.enter(); };
  }
  what.arguments.insert(what.arguments.end(), {"/bin/sh", "-c", script});
  return run_command(what, cancel);
}

} // namespace remit::detail
