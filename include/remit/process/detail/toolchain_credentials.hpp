#pragma once

#include <remit/core/detail/posix.hpp>
#include <remit/core/detail/secret_table.hpp>
#include <remit/core/detail/secrets.hpp>
#include <remit/process/detail/toolchain_plan.hpp>

#include <fcntl.h>

/// These functions find the files in which toolchains keep logins.
namespace remit::detail {

/// Adds the paths that match `pattern`. Only its last part may be a link.
inline void add_matches(path_list& found, std::filesystem::path const& folder, std::string_view pattern) {
  std::error_code ignored;
  auto const name = take_until(pattern, '/');
  for (auto const& entry : name == "*" ? entries_of(folder) : path_list{folder / name}) {
    auto const status = std::filesystem::symlink_status(entry, ignored);
    if (pattern.empty() && exists(status))
      found.push_back(entry);
    else if (is_directory(status))
      add_matches(found, entry, pattern);
  }
}

inline bool is_executable(std::filesystem::path const& file) {
  std::error_code ignored;
  return ::access(file.c_str(), X_OK) == 0 && is_regular_file(file, ignored);
}

/// Returns whether the file's name says that it has a tool's settings.
inline bool is_configuration(std::filesystem::path const& file) {
  return starts_with_any(lowercase(file.filename().native()), {"config", "settings", "toolchains.xml"}) ||
         has_any_of(file.native(), {"/init.gradle", "/init.d/", "/activate.d/", "/conda-meta/state"});
}

/// Judges a file by its name and its content. With `is_top`, which is for the few files at the top of a shown
/// folder, the content counts whatever the name is.
inline bool is_credential(std::filesystem::path const& file, bool is_top) {
  auto const name = lowercase(file.filename().native());
  auto const kind = classify_file(file.native());
  bool const is_code = is_one_of(name.substr(name.rfind('.') + 1), secret_table::code_extensions);
  bool const is_settings = !is_code && is_configuration(file);
  if (!is_top && !is_settings && (kind == file_class::ordinary || is_code)) return false;

  std::error_code missing;
  auto const size = std::filesystem::file_size(file, missing);
  if (missing) return false;
  if (kind == file_class::secret) return true;
  if (is_top && !is_code && starts_with_any(name, {"credential", "auth", "token"}) && !is_executable(file))
    return true;
  if (kind == file_class::ordinary && size > 64 * kibibyte) return false;
  descriptor const opened(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!opened) return false;
  auto const bytes = read_up_to(opened.get(), std::min<std::size_t>(size, mebibyte), file.native());
  if (kind == file_class::ordinary && contains(bytes, '\0')) return false;
  // The rules for settings go by a file's name, so any other configuration borrows a name that they know.
  return holds_private_key(bytes) || !find_token(bytes).empty() || holds_credential(file.native(), bytes) ||
         (is_settings && !is_executable(file) && holds_credential("settings.xml", bytes));
}

/// Returns the credentials near the top of a folder, and in each version that a version manager has installed
/// there. A folder may have a million files, so the rest are not looked at.
inline path_list credentials_in(std::filesystem::path const& folder) {
  path_list found;
  for (auto const pattern : split(toolchain_table::examined_patterns, ' '))
    add_matches(found, folder, pattern);
  std::erase_if(found, [&](auto const& file) { return !is_credential(file, file.parent_path() == folder); });
  path_list named;
  for (auto const pattern : split(toolchain_table::credential_patterns, ' '))
    add_matches(named, folder, pattern);
  std::ranges::remove_copy_if(named, std::back_inserter(found), is_executable);
  return found;
}

} // namespace remit::detail
