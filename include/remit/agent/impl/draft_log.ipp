#pragma once

#include <remit/core/json.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/diff.hpp>
#include <remit/workspace/impl/stored_mode.ipp>

#include <map>
#include <set>

namespace remit::detail {

/// What a child changed in one spell of work, and the drafts that it started from.
struct draft_record {
  std::string id;   ///< Of the child.
  std::string name; ///< Unique in the run.
  std::vector<file_change> changes{};
  std::vector<std::shared_ptr<draft_record const>> under{};
};
using draft_ptr = std::shared_ptr<draft_record const>;

inline std::vector<std::string> names_of(std::span<draft_ptr const> drafts) {
  std::vector<std::string> names;
  for (auto const& draft : drafts) names.push_back(draft->name);
  return names;
}

/// Returns these drafts' layers and all below them, each once and after those that it was built on. It does
/// not look at or below the layers that are named in `skipped`.
inline std::vector<draft_ptr> layers_in(std::span<draft_ptr const> drafts,
                                        std::set<std::string> skipped = {}) {
  std::vector<draft_ptr> layers;
  std::vector<std::pair<draft_ptr, bool>> pending; // each with whether those under it are done
  for (auto each = drafts.rbegin(); each != drafts.rend(); ++each) pending.emplace_back(*each, false);
  while (!pending.empty()) {
    auto const [draft, is_ready] = std::move(pending.back());
    pending.pop_back();
    if (is_ready) {
      layers.push_back(draft);
    } else if (draft && skipped.insert(draft->name).second) {
      pending.emplace_back(draft, true);
      for (auto each = draft->under.rbegin(); each != draft->under.rend(); ++each)
        pending.emplace_back(*each, false);
    }
  }
  return layers;
}

/// One draft's edits, as events carry them. A file's old bytes are given once, and after that only the part
/// that changes. Bytes are in the form of `quote_path`, which keeps those that are not UTF-8.
class draft_log {
public:
  json write(std::span<file_change const> edits) {
    auto written = json::array();
    for (auto const& [path, before, after] : edits) {
      auto& known = files_[path];
      auto& entry = written.emplace_back(json{{"path", quote_path(path)}});
      if (known.path.empty() || known.after != before) entry["before"] = splice({}, before);
      entry["after"] = splice(before, after);
      known = {path, {}, after};
    }
    return written;
  }

  /// Returns them.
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

  [[nodiscard]] std::vector<file_change> changes() const {
    std::vector<file_change> all;
    for (auto const& each : files_) all.push_back(each.second);
    return net_effect(all);
  }

private:
  static std::string_view bytes_of(file_content const& content) {
    return content ? std::string_view(*content.bytes) : "";
  }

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
