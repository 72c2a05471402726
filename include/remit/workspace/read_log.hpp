#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace remit::detail {

/// Which version of each file an agent has seen, and how much of it. An edit that would throw a file's
/// contents away asks here first, so that it never discards what its author does not know about.
class read_log {
public:
  /// Notes that the lines from `first` up to `end`, counted from 0, of a file of `total` were shown in full.
  void note(std::string const& path, std::string_view bytes, std::size_t first, std::size_t end,
            std::size_t total) {
    auto& seen = files_[path];
    if (auto const version = version_of(bytes); seen.version != version) seen = {version};
    if (first <= seen.lines && end > seen.lines) seen.lines = end;
    seen.whole = seen.whole || seen.lines >= total;
  }

  /// Notes the version, and none of its lines.
  void note_glimpse(std::string const& path, std::string_view bytes) {
    note(path, bytes, 0, 0, bytes.size());
  }

  void note_whole(std::string const& path, std::string_view bytes) { note(path, bytes, 0, 0, 0); }

  /// Notes the agent's own edit. It knows as much of the result as it did of the start, which was
  /// `expected` unless someone else had changed the file.
  void note_edit(std::string const& path, std::string_view before, std::string_view after, bool expected) {
    bool const whole = knows_whole(path, before);
    files_[path] = {expected ? std::optional(version_of(after)) : std::nullopt, 0, whole};
  }

  void forget(std::string const& path) { files_.erase(path); }

  /// Whether `bytes` is the version that was last seen; nothing if the file never was.
  [[nodiscard]] std::optional<bool> knows(std::string const& path, std::string_view bytes) const {
    auto const seen = files_.find(path);
    if (seen == files_.end()) return std::nullopt;
    return seen->second.version == version_of(bytes);
  }

  [[nodiscard]] bool knows_whole(std::string const& path, std::string_view bytes) const {
    return knows(path, bytes).value_or(false) && files_.at(path).whole;
  }

private:
  struct reading {
    std::optional<std::size_t> version{};
    std::size_t lines = 0; ///< Seen from the top, with no gap.
    bool whole = false;
  };

  static std::size_t version_of(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

  std::map<std::string, reading> files_;
};

} // namespace remit::detail
