#pragma once

#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/core/words.hpp>
#include <remit/workspace/detail/edits/edit.hpp>
#include <remit/workspace/detail/edits/incomplete_text.hpp>
#include <remit/workspace/detail/edits/near_miss.hpp>
#include <remit/workspace/detail/edits/text_file.hpp>
#include <remit/workspace/detail/edits/text_form.hpp>

namespace remit::detail {

/// Throws if `sought`, which is first at `at`, is in `plain` again. The error counts the matches that do not
/// overlap, as `replace_all` would.
inline void require_one_match(std::string const& name, std::string_view plain, std::string_view sought,
                              std::size_t at) {
  if (find_text(plain, sought, at + 1) == npos) return;
  constexpr std::size_t max_lines = 20;
  std::vector<std::string> lines;
  std::size_t count = 0;
  for (; at != npos; at = find_text(plain, sought, at + sought.size()))
    if (++count <= max_lines) lines.push_back(cat(1 + std::ranges::count(plain.substr(0, at), '\n')));
  auto const start = cat("old_text is in ", name, " more than once");
  if (count == 1)
    throw error(cat(start, ", overlapping itself at line ", lines[0], "; add some of the text around it"));
  if (count > max_lines) lines.emplace_back("later");
  throw error(cat(start, ": ", count, " times, at lines ",
                  join(std::span(lines).first(lines.size() - 1), ", "), " and ", lines.back(),
                  "; add some of the text around it, or set replace_all"));
}

REMIT_DECL std::size_t replace_text(file_view& view, std::string_view path, std::string_view old_text,
                                    std::string_view new_text, match_rule wanted) {
  text_file const file(view, view.open(path));
  auto const text = file.body();
  if (consume_prefix(old_text, byte_order_mark)) consume_prefix(new_text, byte_order_mark);
  if (old_text.empty()) throw error("old_text is empty; to make a file, use write_file");

  auto const plain = plain_text(text);
  auto const sought = plain_text(old_text);
  auto at = find_text(plain, sought, 0);
  if (at == npos)
    throw error(cat("old_text is not in ", file.name(), "; ",
                    describe_near_miss(view.source().settings().secrets.redact(plain), sought)));
  if (wanted == match_rule::one) require_one_match(file.name(), plain, sought, at);

  // Matches are mostly alike, and a long line may have many, so each form and each ending is found once.
  std::map<std::pair<std::string_view, std::string_view>, std::string> forms;
  std::string_view ending;
  std::size_t line_end = 0;
  std::string edited;
  std::size_t count = 0;
  std::size_t copied = 0;
  for (std::size_t passed = 0; at != npos; at = find_text(plain, sought, passed), ++count) {
    auto const start = copied + stored_size(text.substr(copied), at - passed);
    auto const original = text.substr(start, stored_size(text.substr(start), sought.size()));
    edited += text.substr(copied, start - copied);
    copied = start + original.size();
    passed = at + sought.size();
    if (copied > line_end) {
      ending = ending_near(text, copied);
      line_end = text.find('\n', copied);
    }
    auto const [form, is_new] = forms.try_emplace({original, ending});
    if (is_new) form->second = restore_form(original, new_text, ending);
    edited += form->second;
    check_file_size(file.name(), edited.size(), "would be");
  }
  edited += text.substr(copied);
  if (edited == text) throw error("new_text is the same as old_text");
  file.save(edited);
  return count;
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
