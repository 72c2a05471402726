#pragma once

#include <remit/workspace/detail/edits/patch_parser.hpp>
#include <remit/workspace/detail/edits/text_file.hpp>
#include <remit/workspace/detail/files/view.hpp>
#include <remit/workspace/paths.hpp>

#include <boost/algorithm/searching/knuth_morris_pratt.hpp>

#include <string_view>
#include <unordered_map>

namespace remit::detail {

/// Applies one file's hunks, in order, to its text.
class hunk_applier {
public:
  hunk_applier(std::string name, std::string_view text)
      : name_(std::move(name)), text_(text), lines_(lines_of(text)) {}

  std::string apply(std::vector<hunk> const& hunks) && {
    assign_ids(hunks);
    for (auto const& each : hunks) {
      ++hunk_number_;
      copy_until(find(each));
      for (auto line = each.lines.begin(); line != each.lines.end();) {
        auto const context =
            std::find_if(line, each.lines.end(), [](auto const& next) { return next.sign == ' '; });
        if (context == line)
          copy_until(at_ + 1);
        else
          replace({line, context});
        line = context == line ? line + 1 : context;
      }
    }
    copy_until(lines_.size());
    return std::move(out_);
  }

private:
  /// An extent runs from the first line that has some text to just past the last line that has it.
  using extent = std::pair<std::size_t, std::size_t>;

  [[nodiscard]] std::size_t offset_of(std::size_t line) const {
    return line < lines_.size() ? static_cast<std::size_t>(lines_[line].body.data() - text_.data())
                                : text_.size();
  }

  std::string_view take_until_line(std::size_t end) {
    auto const start = offset_of(std::exchange(at_, end));
    return text_.substr(start, offset_of(end) - start);
  }

  void copy_until(std::size_t end) { emit(take_until_line(end)); }

  void emit(std::string_view text) {
    if (!text.empty() && !out_.empty() && !out_.ends_with('\n')) out_ += ending_near(text_, text_.size());
    out_ += text;
  }

  /// Applies one run of removed and added lines.
  void replace(std::span<hunk_line const> run) {
    std::string added;
    std::size_t removed = 0;
    bool names_last_newline = false;
    for (auto const& [sign, text] : run) {
      if (sign == '+') added += cat(without_bom(text.body), text.ending);
      removed += sign == '-' ? 1U : 0U;
      names_last_newline = names_last_newline || text.ending.empty();
    }
    auto const ending = ending_near(text_, offset_of(at_));
    auto const original = take_until_line(at_ + removed);
    emit(restore_form(original, added, ending));
    if (at_ == lines_.size() && !text_.empty() && !text_.ends_with('\n') && !names_last_newline &&
        out_.ends_with('\n'))
      out_.resize(out_.size() - (out_.ends_with("\r\n") ? 2 : 1));
  }

  /// Strips a BOM from a hunk's line. Git puts a file's BOM on its first line, but `text_file` has set it
  /// aside.
  [[nodiscard]] std::string_view without_bom(std::string_view body) const {
    if (at_ == 0 && !text_.empty()) consume_prefix(body, byte_order_mark);
    return body;
  }

  /// Gives equal lines equal ids, so that a hunk can be found by a string search. Lines that no hunk has get
  /// 0.
  void assign_ids(std::vector<hunk> const& hunks) {
    for (auto const& each : hunks)
      for (auto const& [sign, text] : each.lines)
        if (sign != '+') ids_.try_emplace(to_utf8(without_bom(text.body)), ids_.size() + 1);
    line_ids_.reserve(lines_.size());
    extents_.resize(ids_.size() + 1, {lines_.size(), 0});
    for (auto const& line : lines_) {
      auto& [first, end] = extents_[line_ids_.emplace_back(id_of(line.body))];
      first = std::min(first, line_ids_.size() - 1);
      end = line_ids_.size();
    }
  }

  [[nodiscard]] std::uint32_t id_of(std::string_view body) const {
    if (!text_.empty()) consume_prefix(body, byte_order_mark);
    auto const found = ids_.find(to_utf8(body));
    return found == ids_.end() ? 0 : found->second;
  }

  /// Returns the line where the hunk's old text starts.
  [[nodiscard]] std::size_t find(hunk const& each) {
    std::vector<std::uint32_t> wanted;
    for (auto const& [sign, text] : each.lines)
      if (sign != '+') wanted.push_back(id_of(text.body));
    if (wanted.empty()) {
      auto const after = each.start.value_or(lines_.empty() ? 0 : npos);
      if (after < at_ || after > lines_.size()) fail("has no context, and no line number that the file has");
      return after;
    }

    // Try where the header points, allowing for how far off the previous header was.
    std::span<std::uint32_t const> const file = line_ids_;
    for (auto const offset : {drift_, std::size_t{0}}) {
      auto const start = each.start ? *each.start - 1 + offset : npos;
      if (start >= at_ && start < file.size() && wanted.size() <= file.size() - start &&
          std::ranges::equal(wanted, file.subspan(start, wanted.size())))
        return start;
    }

    // The hunk's rarest line narrows the search, or a long patch would take quadratic time.
    auto from = at_;
    auto to = file.size();
    for (auto const id : wanted) {
      auto const [first, end] = extents_[id];
      from = std::max(from, first - std::min(first, wanted.size()));
      to = std::min(to, end + wanted.size());
    }
    auto const places = occurrences(wanted, file.subspan(from, std::max(from, to) - from));
    if (places.empty()) fail_unmatched(each);
    if (places.size() > 1)
      fail(cat("fits at lines ", from + places[0] + 1, " and ", from + places[1] + 1,
               "; add context, or give its line number"));
    if (each.start) drift_ = from + places[0] - (*each.start - 1);
    return from + places[0];
  }

  /// Returns the first two positions of `wanted` in `text`, in linear time.
  static std::vector<std::size_t> occurrences(std::span<std::uint32_t const> wanted,
                                              std::span<std::uint32_t const> text) {
    boost::algorithm::knuth_morris_pratt const search(wanted.begin(), wanted.end());
    std::vector<std::size_t> places;
    for (auto from = text.begin(); places.size() < 2; ++from) {
      from = search(from, text.end()).first;
      if (from == text.end()) break;
      places.push_back(static_cast<std::size_t>(from - text.begin()));
    }
    return places;
  }

  [[noreturn]] void fail_unmatched(hunk const& each) const {
    for (auto const& [sign, text] : each.lines)
      if (sign != '+' && extents_[id_of(text.body)].second == 0)
        fail(cat("expects the line '", bounded(text.body, 200), "', which the file does not have"));
    fail("does not match the file, or is out of order; read the file, and copy its lines exactly");
  }

  [[noreturn]] void fail(std::string_view why) const {
    throw error(cat("hunk ", hunk_number_, " for ", name_, ' ', why));
  }

  std::string name_;
  std::string_view text_;
  std::vector<text_line> lines_;
  std::unordered_map<std::string, std::uint32_t> ids_;
  std::vector<std::uint32_t> line_ids_;
  std::vector<extent> extents_; ///< Indexed by a line's id.
  std::string out_;
  std::size_t at_ = 0;
  std::size_t hunk_number_ = 0;
  std::size_t drift_ = 0; ///< The last header's error, which wraps around when it is negative.
};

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
  if (patch.from.empty()) {
    auto text = share_bytes(hunk_applier(patch.to, "").apply(patch.hunks));
    return create_from_patch(view, patch.to, {std::move(text), patch.mode.value_or(file_mode::regular)});
  }

  bool const stays = !patch.to.empty() && !patch.moves;
  auto const& name = stays ? edited_name(patch) : patch.from;
  auto const old = view.open(name, stays ? file_view::last_link::follow : file_view::last_link::keep);
  auto content = view.content_of(old);
  if (!patch.hunks.empty()) {
    text_file const file(view, old);
    content = file.with_body(hunk_applier(file.name(), file.body()).apply(patch.hunks));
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

/// Applies a unified diff to a view, as git or a model writes one. Hunks are found by their text: line
/// numbers only choose between equal places, and counts may be wrong. Lines keep the form of their file.
inline void apply_patch(file_view& view, std::string_view patch) {
  consume_prefix(patch, byte_order_mark);
  auto const files = patch_parser::parse(patch);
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
