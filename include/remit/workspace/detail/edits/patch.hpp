#pragma once

#include <remit/workspace/detail/edits/codex_patch_parser.hpp>
#include <remit/workspace/detail/edits/edit.hpp>
#include <remit/workspace/detail/edits/hunk_applier.hpp>
#include <remit/workspace/detail/edits/patch_parser.hpp>
#include <remit/workspace/detail/edits/text_file.hpp>
#include <remit/workspace/detail/files/view.hpp>
#include <remit/workspace/paths.hpp>

#include <set>
#include <string_view>

namespace remit::detail {

inline void create_from_patch(file_view& view, std::string const& path, file_content content,
                              file_record const* moved = nullptr) {
  auto const place = view.locate(path, file_view::last_link::keep);
  if (place.entry.file) throw error(cat("the patch creates ", path, ", which exists; edit it instead"));
  view.put(place, std::move(content), moved);
}

/// Returns the file that a section edits in place. The first name may be its backup, as in `diff -u a.orig
/// a`.
inline std::string const& edited_name(patched_file const& patch) {
  auto const& from = patch.from;
  auto const& to = patch.to;
  bool const is_backup = from.starts_with(to) && is_one_of(from.substr(to.size()), ".orig .old .bak ~");
  if (is_backup || clean_path(from) == clean_path(to)) return to;
  throw error(cat("the patch names both ", from, " and ", to,
                  "; to edit a file, name it twice, and to move it, start with the lines 'diff --git a/",
                  from, " b/", to, "', 'rename from ", from, "' and 'rename to ", to, "'"));
}

inline void apply_to_file(file_view& view, patched_file const& patch) {
  if (patch.from.empty() && patch.to.empty()) throw error("the patch names no file");
  if (patch.omits_lines) return delete_file(view, patch.from);
  auto const& secrets = view.source().settings().secrets;
  if (patch.from.empty()) {
    auto text = share_bytes(hunk_applier(patch.to, "", secrets).apply(patch.hunks));
    return create_from_patch(view, patch.to, {std::move(text), patch.mode.value_or(file_mode::regular)});
  }

  bool const stays = !patch.to.empty() && !patch.moves;
  auto const& name = stays ? edited_name(patch) : patch.from;
  auto const old = view.open(name, stays ? file_view::last_link::follow : file_view::last_link::keep);
  auto content = view.content_of(old);
  if (!patch.hunks.empty()) {
    text_file const file(view, old);
    content = file.with_body(hunk_applier(file.name(), file.body(), secrets).apply(patch.hunks));
    if (stays && !patch.mode && *content.bytes == file.bytes())
      throw error(cat("the hunks for ", file.name(), " change nothing"));
  }
  content.mode = patch.mode.value_or(content.mode);
  if (stays) return view.put(place_of(old), std::move(content));

  if (patch.to.empty() && !content.bytes->empty() && *content.bytes != byte_order_mark)
    throw error(
        cat("the patch deletes ", patch.from, " but not all of its lines; read it, or use delete_file"));
  if (!patch.to.empty() && old->mode == file_mode::link)
    throw error(patch.from + " is a link, which a patch cannot move");
  // Nothing unseen is lost: the patch has spelled out every line, or has carried them to the new name.
  bool const is_in_the_way =
      !patch.to.empty() && (is_under(patch.to, old->path) || is_under(old->path, patch.to));
  if (is_in_the_way) view.put(place_of(old), {});
  if (!patch.to.empty()) create_from_patch(view, patch.to, std::move(content), old.get());
  if (!is_in_the_way) view.put(place_of(old), {});
}

/// Makes an absolute name relative. In `a/home/me/repo/file`, the name has lost its first `/` to the prefix.
/// That reading is taken only if it cannot be a folder of the repository, or one that is named after it.
inline std::string relative_name(file_view& view, std::string const& name) {
  if (name.empty()) return name;
  if (auto rest = view.relative('/' + name);
      !name.starts_with('/') && !rest.starts_with('/') && !rest.empty() &&
      std::ranges::count(name, '/') > std::ranges::count(rest, '/') + 1 &&
      view.table()->is_vacant(name.substr(0, name.find('/'))))
    return rest;
  auto const rest = view.relative(name);
  return rest.empty() ? "." : rest;
}

/// Applies a unified diff, or a patch in Codex's format, to a view. Hunks are found by their text: line
/// numbers only choose between equal places, and counts may be wrong. Lines keep the form of their file.
inline void apply_patch(file_view& view, std::string_view patch) {
  consume_prefix(patch, byte_order_mark);
  auto files =
      codex_patch_parser::recognises(patch) ? codex_patch_parser::parse(patch) : patch_parser::parse(patch);
  for (auto& file : files)
    for (auto* const name : {&file.from, &file.to}) *name = relative_name(view, *name);
  // Git goes by name, so a file that takes a folder's place comes before the folder is emptied.
  std::set<std::string> sources;
  for (auto const& file : files) sources.insert(file.from);
  auto const must_wait = [&](patched_file const& file) {
    auto const inside = sources.lower_bound(file.to + '/');
    return !file.to.empty() && inside != sources.end() && is_under(*inside, file.to);
  };
  for (bool const later : {false, true})
    for (auto const& file : files)
      if (must_wait(file) == later) apply_to_file(view, file);
}

} // namespace remit::detail
