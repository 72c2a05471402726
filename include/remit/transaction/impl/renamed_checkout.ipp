#pragma once

#include <remit/transaction/detail/checkout_lock.hpp>
#include <remit/transaction/detail/publication.hpp>
#include <remit/transaction/renamed_checkout.hpp>
#include <remit/workspace/repository.hpp>

namespace remit {
namespace detail {

/// Returns the real path of `folder` if it is the top of a repository, and otherwise an empty path.
inline std::filesystem::path top_at(std::filesystem::path const& folder) try {
  auto top = repository_root(folder);
  std::error_code unknown;
  return std::filesystem::equivalent(top, folder, unknown) ? top : std::filesystem::path();
} catch (error const&) {
  return {};
}

/// Tells whether any file of the checkout is as the run left it.
inline bool has_edits_of(checkout_place const& where, std::string const& run_id) {
  auto const top = open_top(where.root);
  return std::ranges::any_of(published_by(where, run_id).files, [&](auto const& file) {
    return file_content_of(top, file.first) == file.second;
  });
}

/// Moves what one run published, and leaves the link `moved/RUN_ID`, which names the new checkout.
inline void move_publications(checkout_place const& from, checkout_place const& to,
                              std::string const& run_id) {
  make_private_folder(to.state / "published");
  make_private_folder(from.state / "moved");
  // A checkout that already has the run in its journal published it for itself.
  if (auto const old = from.state / "published" / run_id, now = to.state / "published" / run_id;
      std::filesystem::exists(old) && !std::filesystem::exists(now))
    move_durably(old, now);
  for (auto const* const place : {&to, &from}) std::filesystem::remove(place->state / "moved" / run_id);
  std::filesystem::create_directory_symlink(to.root, from.state / "moved" / run_id);
}

inline void move_journal(checkout_place const& from, checkout_place const& to, std::string const& run_id) {
  auto const top = lock_checkout(to.root, LOCK_EX, {});
  for (auto const* const phase : publication::phases) {
    if (!std::filesystem::exists(from.state / phase)) continue;
    publication::recover(top, to.state); // A journal has room for one open publication.
    move_publications(from, to, load_entry(from.state / phase).run_id);
    move_durably(from.state / phase, to.state / phase);
  }
  move_publications(from, to, run_id);
}

} // namespace detail

REMIT_DECL std::filesystem::path follow_checkout(std::filesystem::path const& recorded,
                                                 std::string const& run_id,
                                                 std::filesystem::path const& renamed,
                                                 std::filesystem::path const& state_home) {
  using namespace detail;
  if (!is_safe_id(run_id)) throw error(cat("the run id '", run_id, "' is not a plain name"));
  auto const place_of = [&](std::filesystem::path const& root) {
    return checkout_place{root, state_folder(root, state_home)};
  };
  auto last = place_of(recorded);
  if (last.state.empty()) return top_at(recorded);
  for (std::set<std::filesystem::path> seen; seen.insert(last.root).second;)
    if (auto const link = last.state / "moved" / run_id; std::filesystem::is_symlink(link))
      last = place_of(std::filesystem::read_symlink(link));

  auto top = top_at(last.root);
  // An earlier call may have been given the wrong folder, and that must not strand the journal.
  if (top.empty() || (!renamed.empty() && last.root != recorded && !has_edits_of({top, last.state}, run_id)))
    top = renamed;
  if (!top.empty() && top != last.root) move_journal(last, place_of(top), run_id);
  return top;
}

REMIT_DECL bool has_published(checkout_place const& where, std::string const& run_id) {
  return !detail::published_by(where, run_id).files.empty();
}

} // namespace remit
