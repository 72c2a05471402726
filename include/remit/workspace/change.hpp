#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace remit {

/// Says what kind of file this is, with git's numbers.
enum class file_mode : std::uint32_t {
  regular = 0100644,
  executable = 0100755,
  link = 0120000,      ///< Its bytes are its target.
  submodule = 0160000, ///< Only in a revision. Its bytes name the commit.
};

/// The bytes are immutable, so that snapshots, drafts and approvals can share them.
using shared_bytes = std::shared_ptr<std::string const>;

/// Holds a file's content. It converts to false if there is no such file.
struct file_content {
  shared_bytes bytes{};
  file_mode mode = file_mode::regular;
  /// A file that was moved here keeps these permissions, which git does not track.
  std::optional<std::uint32_t> permissions{};

  explicit operator bool() const { return bytes != nullptr; }

  friend bool operator==(file_content const& left, file_content const& right) {
    return left && right
               ? left.mode == right.mode && (left.bytes == right.bytes || *left.bytes == *right.bytes)
               : !left && !right;
  }
};

/// Describes the creation, edit or deletion of one file. The path is the real one: links have been followed.
struct file_change {
  std::string path{};
  file_content before{};
  file_content after{};

  bool operator==(file_change const&) const = default;
};

namespace detail {

inline shared_bytes share_bytes(std::string text) {
  return std::make_shared<std::string const>(std::move(text));
}

/// Puts deletions first, so that a file can take a folder's place, or a folder a file's.
inline std::vector<file_change> deletions_first(std::span<file_change const> changes) {
  std::vector<file_change> ordered;
  for (bool const deletes : {true, false})
    for (auto const& change : changes)
      if (!change.after == deletes) ordered.push_back(change);
  return ordered;
}

} // namespace detail
} // namespace remit
