#pragma once

#include <remit/core/json.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/detail/files/stored_mode.hpp>
#include <remit/workspace/diff.hpp>

#include <map>

namespace remit::detail {

/// Turns edits into the JSON that events carry, and back. A file's old bytes are given once, and after that
/// only the part that changes. Bytes are in the form of `quote_path`, which keeps those that are not UTF-8.
class edit_log {
public:
  /// Encodes edits that follow those which this log has read.
  [[nodiscard]] json encode(std::span<file_change const> edits) const {
    auto written = json::array();
    std::map<std::string_view, file_content> newer;
    for (auto const& [path, before, after] : edits) {
      auto const known = files_.find(path);
      bool const follows = newer.contains(path) ? newer[path] == before
                                                : known != files_.end() && known->second.after == before;
      auto& entry = written.emplace_back(json{{"path", quote_path(path)}, {"after", splice(before, after)}});
      if (!follows) entry["before"] = splice({}, before);
      newer[path] = after;
    }
    return written;
  }

  /// Adds encoded edits to the log, and returns them decoded.
  std::vector<file_change> read(json const& edits) {
    std::vector<file_change> made;
    for (auto const& entry : edits) {
      auto const path = unquote_path(entry.at("path").get<std::string>());
      auto& file = entry.contains("before") ? files_[path] : files_.at(path);
      if (entry.contains("before")) {
        auto const before = apply({}, entry.at("before"));
        file = {path, before, before};
      }
      made.push_back({path, file.after, apply(file.after, entry.at("after"))});
      file.after = made.back().after;
    }
    return made;
  }

  /// Returns the net effect of all that the log has read.
  [[nodiscard]] std::vector<file_change> changes() const {
    return net_effect(map_to_vector(files_, [](auto const& each) { return each.second; }));
  }

private:
  static json splice(file_content const& from, file_content const& to) {
    if (!to) return {};
    auto old = bytes_of(from);
    auto now = bytes_of(to);
    auto const front = static_cast<std::size_t>(std::ranges::mismatch(old, now).in1 - old.begin());
    old.remove_prefix(front);
    now.remove_prefix(front);
    auto const back = static_cast<std::size_t>(
        std::mismatch(old.rbegin(), old.rend(), now.rbegin(), now.rend()).first - old.rbegin());
    now.remove_suffix(back);
    return with_mode_of(to, {{"front", front}, {"text", quote_path(now)}, {"back", back}});
  }

  static file_content apply(file_content const& from, json const& spliced) {
    if (spliced.is_null()) return {};
    auto const old = bytes_of(from);
    return with_stored_mode(cat(old.substr(0, spliced.at("front")),
                                unquote_path(spliced.at("text").get<std::string>()),
                                old.substr(old.size() - spliced.at("back").get<std::size_t>())),
                            spliced);
  }

  std::map<std::string, file_change> files_;
};

} // namespace remit::detail
