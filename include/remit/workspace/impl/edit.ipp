#pragma once

#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/core/words.hpp>
#include <remit/workspace/detail/edits/edit.hpp>
#include <remit/workspace/detail/edits/incomplete_text.hpp>
#include <remit/workspace/detail/edits/text_file.hpp>
#include <remit/workspace/detail/edits/text_form.hpp>

namespace remit::detail {

REMIT_DECL void replace_text(file_view& view, std::string_view path, std::string_view old_text,
                             std::string_view new_text) {
  text_file const file(view, view.open(path));
  auto const text = file.body();
  if (consume_prefix(old_text, byte_order_mark)) consume_prefix(new_text, byte_order_mark);
  if (old_text.empty()) throw error("old_text is empty; to make a file, use write_file");

  auto const plain = plain_text(text);
  auto const wanted = plain_text(old_text);
  auto const at = find_text(plain, wanted, 0);
  if (at == npos)
    throw error(cat("old_text is not in ", file.name(),
                    "; read the file, and copy the text without its line numbers"));
  if (auto const again = find_text(plain, wanted, at + 1); again != npos) {
    auto const line = [&](std::size_t offset) {
      return 1 + std::ranges::count(plain.substr(0, offset), '\n');
    };
    throw error(cat("old_text is in ", file.name(), " more than once, at lines ", line(at), " and ",
                    line(again), "; add some of the text around it"));
  }

  auto const start = stored_size(text, at);
  auto const original = text.substr(start, stored_size(text.substr(start), wanted.size()));
  auto const replacement = restore_form(original, new_text, ending_near(text, start + original.size()));
  if (replacement == original) throw error("new_text is the same as old_text");
  file.save(cat(text.substr(0, start), replacement, text.substr(start + original.size())));
}

/// Keeps the file's last newline, or its lack of one, unless that is the only difference.
inline void keep_last_newline(std::string_view before, std::string& after) {
  auto const without_newline = [](std::string_view text) {
    if (consume_suffix(text, "\n")) consume_suffix(text, "\r");
    return text;
  };
  auto const old_text = without_newline(before);
  auto const new_text = without_newline(after);
  if (old_text != new_text && !old_text.empty() && !new_text.empty())
    after = cat(new_text, before.substr(old_text.size()));
}

REMIT_DECL void write_text(file_view& view, std::string_view path, std::string_view text) {
  auto const place = view.locate(path);
  if (!place.entry.file) return view.put(place, {share_bytes(std::string(text))});

  text_file const file(view, place.entry.file);
  if (view.read_state_of(*place.entry.file) != read_state::whole)
    throw conflict_error(
        file.name() + " exists, and you have not read all of it as it now is; read it, or use replace_text");
  if (view.source().settings().secrets.occur_in(file.body()))
    throw conflict_error(file.name() + " has a key in it that you were not shown; use replace_text");
  if (file.has_bom()) consume_prefix(text, byte_order_mark);
  check_complete(file.name(), plain_text(file.body()), text);
  auto body = restore_form(file.body(), text, ending_near(file.body(), file.body().size()));
  keep_last_newline(file.body(), body);
  file.save(body);
}

inline void require_known(file_view const& view, file_record const& file) {
  if (view.read_state_of(file) == read_state::none)
    throw conflict_error(quote_path(file.path) +
                         " was changed by someone else during this run; read all of it first");
}

REMIT_DECL void write_bytes(file_view& view, std::string_view path, std::string bytes) {
  auto const place = view.locate(path);
  auto const& old = place.entry.file;
  if (old) require_known(view, *old);
  view.put(place, {share_bytes(std::move(bytes)), old ? old->mode : file_mode::regular});
}

REMIT_DECL void delete_file(file_view& view, std::string_view path) {
  auto const file = view.open(path, file_view::last_link::keep);
  require_known(view, *file);
  view.put(place_of(file), {});
}

} // namespace remit::detail
