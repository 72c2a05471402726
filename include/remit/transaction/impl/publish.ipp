#pragma once

#include <remit/core/detail/random.hpp>
#include <remit/transaction/detail/checkout_lock.hpp>
#include <remit/transaction/detail/publication.hpp>
#include <remit/transaction/detail/tool_call_scope.hpp>
#include <remit/transaction/publish.hpp>

#include <set>

namespace remit {
namespace detail {

/// Locks the checkout for this publisher alone, and first recovers any publication that was interrupted.
inline descriptor lock_and_recover(checkout_place const& where, cancellation const& cancel,
                                   std::function<void()> const& on_wait) {
  if (tool_call_scope::current() != nullptr) refuse_nested_publication();
  auto top = lock_checkout(where.root, LOCK_EX, cancel, on_wait);
  if (!where.state.empty()) publication::recover(top, where.state);
  return top;
}

/// Returns the journal entry for the changes. Throws `conflict_error` unless each file is what its change
/// started from, and nothing is in the way of a new file.
inline journal_entry plan_publication(descriptor const& top, std::string const& run_id,
                                      std::span<file_change const> changes) {
  if (!is_safe_id(run_id)) throw error(cat("the run id '", run_id, "' is not a plain name"));
  journal_entry entry{run_id, random_name(), deletions_first(changes)};
  std::set<std::string> deleted;
  std::set<std::string> missing;
  auto const is_deleted = [&](std::string const& path) { return deleted.contains(path); };
  for (auto& [path, before, after] : entry.changes) {
    if (!before && would_be_empty(try_open_folder_of(top, path), path, is_deleted)) continue;
    auto const found = content_of(top, path);
    if (found != before) throw_conflict(path);
    before.permissions = found.permissions;
    if (!after) deleted.insert(path);
    bool is_new = false;
    for (auto end = path.find('/'); !before && end != npos; end = path.find('/', end + 1)) {
      auto const folder = path.substr(0, end);
      auto const status = status_at(top.get(), folder.c_str());
      is_new = is_new || !status || is_deleted(folder);
      if (is_new)
        missing.insert(folder);
      else if (status && !S_ISDIR(status->st_mode))
        throw_conflict(path);
    }
  }
  entry.folders.assign(missing.begin(), missing.end());
  return entry;
}

REMIT_DECL void check_unchanged(std::filesystem::path const& root, std::span<file_change const> changes) {
  plan_publication(open_top(root), "trial", changes);
}

REMIT_DECL void publish(checkout_place const& where, std::string const& run_id, std::size_t call,
                        std::span<file_change const> changes, cancellation const& cancel,
                        std::function<void()> const& on_wait) {
  if (changes.empty()) return;
  make_private_folder(where.state);
  auto const top = lock_and_recover(where, cancel, on_wait);
  auto entry = plan_publication(top, run_id, changes);
  entry.call = call;
  publication(top, where.state, std::move(entry)).run();
}

inline std::vector<journal_entry> load_entries(std::filesystem::path const& folder) {
  std::vector<journal_entry> history;
  while (std::filesystem::exists(folder / std::to_string(history.size())))
    history.push_back(load_entry(folder / std::to_string(history.size())));
  return history;
}

REMIT_DECL published_state published_by(checkout_place const& where, std::string const& run_id) {
  published_state all;
  for (auto const& entry : load_entries(where.state / "published" / run_id)) {
    for (auto const& [path, before, after] : entry.changes) {
      all.files[path] = after;
      all.originals.emplace(path, before);
    }
    all.last_call = entry.call;
    all.last_files = paths_of(entry.changes);
  }
  return all;
}

REMIT_DECL std::optional<recovery> recover(checkout_place const& where, cancellation const& cancel) {
  auto const is_there = [&](char const* phase) {
    return status_at(AT_FDCWD, (where.state / phase).c_str()).has_value();
  };
  if (where.state.empty() || std::ranges::none_of(publication::phases, is_there)) return std::nullopt;
  return publication::recover(lock_checkout(where.root, LOCK_EX, cancel), where.state);
}

} // namespace detail

REMIT_DECL std::vector<std::string> undo(checkout_place const& where, std::string const& run_id,
                                         std::function<void()> const& on_wait) {
  using namespace detail;
  auto const top = lock_and_recover(where, {}, on_wait);
  auto const folder = where.state / "published" / run_id;
  auto const history = load_entries(folder);

  // Going back one publication at a time also notices an edit that the user made between two of them.
  std::map<std::string, file_change> reversed;
  std::set<std::string> edited;
  for (auto entry = history.rbegin(); entry != history.rend(); ++entry)
    for (auto const& [path, before, after] : entry->changes) {
      auto const [back, is_new] = reversed.try_emplace(path, file_change{path});
      if (is_new) back->second.before = back->second.after = file_content_of(top, path);
      if (back->second.after != after) edited.insert(path);
      back->second.after = before;
    }
  std::erase_if(reversed, [](auto const& each) { return each.second.before == each.second.after; });

  std::vector<file_change> changes;
  std::vector<std::string> paths;
  std::vector<std::string> at_risk;
  for (auto const& [path, change] : reversed) {
    changes.push_back(change);
    (edited.contains(path) ? at_risk : paths).push_back(quote_path(path));
  }
  if (!at_risk.empty())
    throw conflict_error("nothing was undone, because later edits would be lost in: " + join(at_risk, ", "));
  if (changes.empty()) return {};
  publication(top, where.state, plan_publication(top, "undo", changes)).run();
  for (auto entry = history.rbegin(); entry != history.rend(); ++entry) remove_created_folders(top, *entry);
  move_durably(folder, where.state / "published" / cat(run_id, "~undone-", random_name()));
  return paths;
}

} // namespace remit
