#pragma once

#include <remit/core/detail/secrets.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/change.hpp>
#include <remit/workspace/paths.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace remit::detail {

/// Larger files are listed, but not read, searched or edited.
inline constexpr std::size_t max_file_bytes = 64 * mebibyte;

inline void check_file_size(std::string_view path, std::size_t size, std::string_view verb = "is") {
  if (size > max_file_bytes)
    throw error(cat(quote_path(path), ' ', verb, " larger than ", max_file_bytes / mebibyte, " MiB"));
}

inline constexpr std::size_t max_tree_entries = 4'000'000;

/// Refuses a tree as soon as its `count`th entry, or that entry's path, passes a limit.
inline void check_tree_size(std::size_t count, std::string_view path) {
  if (count > max_tree_entries)
    throw error(
        cat("the repository has more than ", max_tree_entries, " files and folders that are not ignored"));
  if (path.size() > max_path_bytes)
    throw error(
        cat("a path under ", quote_path(path.substr(0, 100)), " is longer than ", max_path_bytes, " bytes"));
}

class git_store;
using object_id = std::array<unsigned char, 20>;

/// Holds enough of `stat` to tell that a file has been written to or replaced.
struct file_stamp {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t links = 0;
  std::uint32_t permissions = 0;
  std::size_t size = 0;
  std::chrono::nanoseconds modified{};
  std::chrono::nanoseconds changed{};

  bool operator==(file_stamp const&) const = default;

  [[nodiscard]] bool same_inode(file_stamp const& other) const {
    return device == other.device && inode == other.inode;
  }

  /// Returns whether the file system's clock has moved on. Until it has, a second write could leave the stamp
  /// as it is.
  [[nodiscard]] bool is_stable_at(std::chrono::nanoseconds moment) const {
    return changed + std::chrono::seconds(2) < moment;
  }
};

/// Holds what is known of a file that has no stamp of its own, such as one that a worker was sent.
struct file_origin {
  bool is_newer_than_run = false;
  std::optional<std::uint32_t> permissions{};
};

/// Describes one version of one file, and the ways to get its bytes. Snapshots share the records of unchanged
/// files, and with them whatever has been cached.
struct file_record {
  std::string path{};
  file_mode mode = file_mode::regular;
  std::optional<file_stamp> stamp{};  ///< The disk has these bytes while its stamp is still this one.
  git_store const* store = nullptr;   ///< The repository, or submodule, that the file belongs to.
  std::optional<object_id> id{};      ///< The blob that git stores for these bytes, if known.
  bool verbatim = false;              ///< Whether that blob equals the bytes exactly.
  bool filtered = false;              ///< Git stores it through a filter program, which remit never runs.
  mutable bool reusable = false;      ///< A later snapshot may trust the stamp. Only the scanner uses this.
  std::optional<object_id> indexed{}; ///< The blob that git's index had at this path.

  std::optional<file_origin> origin{}; ///< Set on a worker, where a stamp only locates the bytes.
  shared_bytes bytes{};                ///< The content, if it was at hand when the record was made.

  mutable std::mutex mutex{}; ///< Guards the one-time filling of the next two fields.
  mutable std::shared_ptr<char> cached{};
  mutable std::atomic<std::size_t> cached_size = npos;
  mutable std::atomic<secret_kind> secret = secret_kind::unknown;

  [[nodiscard]] std::optional<std::uint32_t> permissions() const {
    if (origin) return origin->permissions;
    return stamp ? std::optional(stamp->permissions) : std::nullopt;
  }
};

using file_ptr = std::shared_ptr<file_record const>;

/// Says what is at a path.
struct path_entry {
  enum class kind { absent, hidden, folder, file };

  kind is = kind::absent;
  file_ptr file{};
};

/// A snapshot lists every visible file at one moment. It never changes, so agents share it freely.
struct file_table {
  std::vector<file_ptr> files;     ///< The visible files, ordered by path.
  std::vector<std::string> hidden; ///< The files and whole folders that were left out, in order.

  bool operator==(file_table const&) const = default;

  static std::string_view path_of(file_ptr const& file) { return file->path; }

  [[nodiscard]] file_ptr file_at(std::string_view path) const {
    auto const found = std::ranges::lower_bound(files, path, {}, path_of);
    return found != files.end() && (*found)->path == path ? *found : nullptr;
  }

  /// Returns the file at `path`, or all the files below it.
  [[nodiscard]] std::span<file_ptr const> under(std::string_view path) const {
    if (path.empty()) return files;
    auto const from = [&](std::string_view start) {
      return std::ranges::lower_bound(files, start, {}, path_of);
    };
    if (file_at(path)) return {from(path), 1};
    return {from(cat(path, '/')), from(cat(path, static_cast<char>('/' + 1)))};
  }

  /// Returns whether no file is at or under `path`, not even a hidden one.
  [[nodiscard]] bool is_vacant(std::string_view path) const {
    auto const next = std::ranges::lower_bound(hidden, cat(path, '/'));
    return !path.empty() && under(path).empty() && (next == hidden.end() || !is_under(*next, path));
  }

  [[nodiscard]] path_entry find(std::string_view path) const {
    if (auto file = file_at(path)) return {path_entry::kind::file, std::move(file)};
    if (!under(path).empty()) return {path_entry::kind::folder};
    for (; !path.empty(); path = parent_of(path))
      if (std::binary_search(hidden.begin(), hidden.end(), path)) return {path_entry::kind::hidden};
    return {};
  }
};

using snapshot_ptr = std::shared_ptr<file_table const>;

/// Applies git's own test for a binary file.
inline bool is_binary(std::string_view bytes) { return bytes.substr(0, 8000).find('\0') != npos; }

} // namespace remit::detail
