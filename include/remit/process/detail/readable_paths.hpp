#pragma once

#include <remit/core/environment.hpp>
#include <remit/core/words.hpp>

#include <array>
#include <filesystem>
#include <vector>

/// These functions list what a check may read, beside its own files.
namespace remit::detail {

using path_list = std::vector<std::filesystem::path>;

inline constexpr std::array system_folders{"/usr",   "/bin",    "/sbin", "/lib",      "/lib32",
                                           "/lib64", "/libx32", "/opt",  "/nix/store"};
/// Only root can read these paths. They are hidden because root may run a check.
inline constexpr std::array system_secrets{"/etc/shadow",   "/etc/shadow-", "/etc/gshadow",
                                           "/etc/gshadow-", "/etc/ssh",     "/etc/ssl/private"};

inline std::filesystem::path user_home() {
  std::filesystem::path const home = environment_variable("HOME");
  return home.is_absolute() && home.has_relative_path() ? home : "/home/user";
}

/// Returns the entries of a folder, if there is one.
inline path_list entries_of(std::filesystem::path const& folder) {
  std::error_code missing;
  return {std::filesystem::directory_iterator(folder, missing), {}};
}

/// Adds as few paths as cover all of `path` except the `closed` ones. A sandbox cannot hide a file in a
/// folder that it shows, so such a folder's other entries are added one by one.
inline void add_all_but(path_list& parts, std::filesystem::path const& path, path_list const& closed) {
  auto const inside = [](std::filesystem::path const& inner, std::filesystem::path const& outer) {
    return (inner.native() + '/').starts_with(outer.native() + '/');
  };
  if (path.empty() || std::ranges::any_of(closed, [&](auto const& each) { return inside(path, each); }))
    return;
  if (std::ranges::none_of(closed, [&](auto const& each) { return inside(each, path); }))
    return parts.push_back(path);
  for (auto const& entry : entries_of(path)) add_all_but(parts, entry, closed);
}

/// Adds the files that match `pattern`, in which a `*` stands for any one folder.
inline void add_matches(path_list& found, std::filesystem::path const& folder, std::string_view pattern) {
  std::error_code ignored;
  auto const name = take_until(pattern, '/');
  if (name == "*") {
    for (auto const& entry : std::filesystem::directory_iterator(folder, ignored))
      if (!entry.is_symlink(ignored) && entry.is_directory(ignored)) add_matches(found, entry, pattern);
  } else if (!pattern.empty()) {
    add_matches(found, folder / name, pattern);
  } else if (std::filesystem::exists(folder / name, ignored)) {
    found.push_back(folder / name);
  }
}

/// Returns the files in which a toolchain keeps logins: at its top, and in each version that a version
/// manager has installed.
inline path_list credentials_in(std::filesystem::path const& toolchain) {
  auto found = entries_of(toolchain);
  std::erase_if(found, [&](auto const& entry) {
    return !starts_with_any(lowercase(entry.filename().native()),
                            {"credential", "settings", "config", ".npmrc", ".netrc", ".env", "auth", "token",
                             "gradle.properties"});
  });
  for (auto const* const pattern :
       {"*/.env", "*/.npmrc", "*/.netrc", "versions/*/pip.conf", "versions/node/*/etc/npmrc",
        "installs/*/*/etc/npmrc", "installs/*/*/pip.conf", "candidates/*/*/conf/settings.xml"})
    add_matches(found, toolchain, pattern);
  return found;
}

/// Pairs a path that a check may read with the path at which the check expects it. The two differ behind a
/// link.
struct readable_part {
  std::filesystem::path real;
  std::filesystem::path shown;
};

struct toolchain_plan {
  std::vector<readable_part> parts;
};

/// Returns the toolchain folders less their credentials, and less the checkout if it is in one.
inline std::vector<readable_part> toolchain_parts(path_list const& toolchains,
                                                  std::filesystem::path const& checkout) {
  std::vector<readable_part> all;
  for (auto const& each : toolchains) {
    std::error_code missing;
    auto const given = user_home() / each;
    auto const real = std::filesystem::canonical(given, missing);
    if (missing) continue;
    auto closed = credentials_in(real);
    closed.push_back(checkout);
    path_list parts;
    add_all_but(parts, real, closed);
    for (auto const& part : parts)
      all.push_back({part, part == real ? given : given / part.lexically_relative(real)});
  }
  return all;
}

} // namespace remit::detail
