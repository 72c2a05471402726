#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/json.hpp>
#include <remit/core/text.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace remit::detail {

/// Says how well an agent knows a version of a file.
enum class read_state {
  none,
  aware, ///< Nothing in it is someone else's work that would come as a surprise, so it may be deleted.
  whole, ///< The model has seen every line, so it may be written anew.
};

/// Records what an agent has seen of each file. An edit that would throw a file's contents away checks the
/// log first.
class read_log {
public:
  /// Notes that the lines from `first` up to `end`, counted from 0, of a file of `total` were shown in full.
  void note_lines(std::string const& path, std::string_view bytes, std::size_t first, std::size_t end,
                  std::size_t total) {
    auto& seen = entry_of(path, bytes);
    if (first <= seen.lines && end > seen.lines) seen.lines = end;
    if (seen.lines >= total) seen.level = read_state::whole;
  }

  void note(std::string const& path, std::string_view bytes, read_state level) {
    auto& seen = entry_of(path, bytes);
    seen.level = std::max(seen.level, level);
  }

  void forget(std::string const& path) { files_.erase(path); }

  [[nodiscard]] read_state of(std::string const& path, std::string_view bytes) const {
    auto const seen = files_.find(path);
    return seen != files_.end() && seen->second.version == version_of(bytes) ? seen->second.level
                                                                             : read_state::none;
  }

  /// Returns whether the agent saw another version of the file than `bytes`. `path` must be one of `paths()`.
  [[nodiscard]] bool is_outdated(std::string const& path, std::string_view bytes) const {
    return files_.at(path).version != version_of(bytes);
  }

  [[nodiscard]] std::vector<std::string> paths() const {
    return map_to_vector(files_, [](auto const& each) { return each.first; });
  }

  /// Returns the entries that changed since the last call, for `restore`, or null if none did.
  [[nodiscard]] json take_unsaved() { return encode(std::exchange(unsaved_, {})); }

  /// Returns every entry, for `restore`.
  [[nodiscard]] json encode_all() const { return encode(paths()); }

  /// Loads stored entries. A build that hashes differently takes those files for unread, which is safe.
  void restore(json const& stored) {
    for (auto const& item : stored.items())
      files_[unquote_path(item.key())] = {item.value().at(0), item.value().at(1), item.value().at(2)};
  }

  /// These files had bytes that are not UTF-8, which a model knows only as U+FFFD.
  std::set<std::string> had_invalid_utf8;

private:
  struct entry {
    std::size_t version = 0;
    std::size_t lines = 0; ///< The number of lines seen from the top, with no gap.
    read_state level = read_state::none;
  };

  static std::size_t version_of(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

  [[nodiscard]] json encode(auto const& wanted) const {
    json stored;
    for (auto const& path : wanted)
      if (auto const seen = files_.find(path); seen != files_.end())
        stored[quote_path(path)] = {seen->second.version, seen->second.lines, seen->second.level};
    return stored;
  }

  entry& entry_of(std::string const& path, std::string_view bytes) {
    unsaved_.insert(path);
    auto& seen = files_[path];
    if (auto const version = version_of(bytes); seen.version != version) seen = {version};
    return seen;
  }

  std::map<std::string, entry> files_;
  std::set<std::string> unsaved_;
};

} // namespace remit::detail
