#pragma once

#include <remit/core/environment.hpp>
#include <remit/core/words.hpp>
#include <remit/process/detail/toolchain_table.hpp>

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

/// A plan says what a run's sandboxes show of the machine. A real path is absolute, and has no link in it.
namespace remit::detail {

using path_list = std::vector<std::filesystem::path>;
using variable_map = std::map<std::string, std::string>;

/// Returns whether `inner` is `outer` or lies below it. Neither is looked up.
inline bool is_within(std::filesystem::path const& inner, std::filesystem::path const& outer) {
  std::string_view rest = inner.native();
  return consume_prefix(rest, outer.native()) && (rest.empty() || rest[0] == '/' || outer.native() == "/");
}

bool is_within_any(std::filesystem::path const& inner, auto const& outers) {
  return std::ranges::any_of(outers, [&](auto const& outer) { return is_within(inner, outer); });
}

inline bool contains_any(std::filesystem::path const& outer, path_list const& inners) {
  return std::ranges::any_of(inners, [&](auto const& inner) { return is_within(inner, outer); });
}

/// Returns the path that `path` has once the folder `from` has been moved to `to`.
inline std::filesystem::path moved(std::filesystem::path const& path, std::filesystem::path const& from,
                                   std::filesystem::path const& to) {
  return path == from ? to : to / path.lexically_relative(from);
}

inline std::filesystem::path user_home() {
  std::filesystem::path const home = environment_variable("HOME");
  return home.is_absolute() && home.has_relative_path() ? home : "/home/user";
}

/// Returns whether every sandbox shows the path, as a part of the system.
inline bool is_system_path(std::filesystem::path const& path) {
  static path_list const folders(toolchain_table::system_folders.begin(),
                                 toolchain_table::system_folders.end());
  return is_within_any(path, folders);
}

/// Returns the entries of a folder, if there is one.
inline path_list entries_of(std::filesystem::path const& folder) {
  std::error_code missing;
  return {std::filesystem::directory_iterator(folder, missing), {}};
}

/// Adds as few paths as cover all of `path` except the `closed` ones. Only an overlay can hide a file in a
/// folder that it shows, so such a folder's other entries are added one by one.
inline void add_all_but(path_list& parts, std::filesystem::path const& path, path_list const& closed) {
  if (path.empty() || is_within_any(path, closed)) return;
  if (!contains_any(path, closed)) return parts.push_back(path);
  for (auto const& entry : entries_of(path)) add_all_but(parts, entry, closed);
}

/// Describes a folder, or a single file, that a sandbox shows at its real path.
struct shown_folder {
  std::filesystem::path real;
  std::optional<toolchain_table::cache> cache{}; ///< If there is none, the folder is read-only.
  path_list masked{};                            ///< The credentials in the folder.
  path_list parts{};                             ///< These paths cover all of the folder that is shown.
  bool can_overlay = false;
};

struct toolchain_plan {
  std::filesystem::path home; ///< The real path of the user's home.
  std::filesystem::path checkout;
  path_list closed{};                  ///< Nothing in these paths is shown.
  path_list containers{};              ///< Neither these folders nor their ancestors are shown whole.
  std::vector<shown_folder> folders{}; ///< A folder comes before those inside it.
  /// Maps each link on the way to a shown folder to its target. A folder that the way leaves again by `..`
  /// has an empty target.
  std::map<std::filesystem::path, std::filesystem::path> links{};
  /// Maps the paths at which programs look for things, relative to the home, to real paths.
  std::map<std::filesystem::path, std::filesystem::path> in_home{};
  path_list credentials{}; ///< The files that would be shown, but for what they hold.
  variable_map variables{};
  path_list system_parts{}; ///< These paths cover all of the system that is shown.

  [[nodiscard]] bool is_container(std::filesystem::path const& real) const {
    return contains_any(real, containers);
  }

  /// Returns the innermost folder that has the path in it, or null.
  [[nodiscard]] shown_folder const* folder_of(std::filesystem::path const& real) const {
    shown_folder const* found = nullptr;
    for (auto const& folder : folders)
      if (is_within(real, folder.real)) found = &folder;
    return found;
  }
};

} // namespace remit::detail
