#pragma once

#include <remit/workspace/detail/files/view.hpp>

namespace remit::detail {

/// Applies changes that were made outside the view, by a command or on a worker, under the path rule. Calls
/// `on_each(change)` after each. If any is refused, it throws an error that names them all, and the view must
/// be dropped.
inline void apply_foreign_changes(file_view& files, std::span<file_change const> changes,
                                  std::function<void(file_change const&)> const& on_each) {
  std::vector<std::string> reasons;
  bool is_denied = false;
  auto const attempt = [&](auto const& action) {
    try {
      action();
    } catch (error const& failure) {
      if (failure.kind() == error_kind::stopped) throw;
      is_denied = is_denied || failure.kind() == error_kind::denied;
      reasons.emplace_back(failure.what());
    }
  };
  for (auto const& change : deletions_first(changes))
    attempt([&] {
      auto const place = files.locate(quote_path(change.path), file_view::last_link::keep);
      if (place.path != change.path) deny_path(change.path, " is not a real path");
      if (files.content_of(place.entry.file) != change.before)
        throw conflict_error(quote_path(change.path) + " is not what its edit started from");
      files.put_merged(place, change.after, file_view::hard_links::leave);
      on_each(change);
    });
  // Other programs follow a link that has been published, so it must not lead out, or to a hidden file.
  for (auto const& change : changes)
    if (change.after && change.after.mode == file_mode::link)
      attempt([&] { std::ignore = files.start_of(quote_path(change.path)); });
  if (reasons.empty()) return;
  auto const message = bounded(join(reasons, "; "), 2 * kibibyte);
  if (is_denied) throw denied_error(denial_cause::path_rule, message);
  throw conflict_error(message);
}

} // namespace remit::detail
