#pragma once

#include <remit/core/detail/secret_values.hpp>
#include <remit/workspace/detail/edits/near_miss.hpp>
#include <remit/workspace/detail/edits/patch_parser.hpp>

#include <boost/algorithm/searching/knuth_morris_pratt.hpp>

#include <string_view>
#include <unordered_map>

namespace remit::detail {

/// Applies one file's hunks, in order, to its text.
class hunk_applier {
public:
  hunk_applier(std::string name, std::string_view text, secret_values const& secrets)
      : name_(std::move(name)), text_(text), secrets_(secrets), lines_(lines_of(text)) {}

  std::string apply(std::vector<hunk> const& hunks) && {
    assign_ids(hunks);
    index_landmarks(hunks);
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

  void index_landmarks(std::vector<hunk> const& hunks) {
    for (auto const& each : hunks)
      for (auto const landmark : each.landmarks) landmarks_.try_emplace(landmark);
    for (std::size_t line = 0; line < lines_.size() && !landmarks_.empty(); ++line)
      if (auto const found = landmarks_.find(trim(lines_[line].body)); found != landmarks_.end())
        found->second.push_back(line);
  }

  /// Returns the line of the hunk's last landmark, if they all follow in order from the line `from`.
  [[nodiscard]] std::optional<std::size_t> follow_landmarks(hunk const& each, std::size_t from) const {
    for (auto const landmark : each.landmarks) {
      auto const& lines = landmarks_.at(landmark);
      if (lines.empty())
        fail(cat("comes after the line '", shortened(landmark, 200), "', which the file does not have"));
      auto const next = std::ranges::lower_bound(lines, from);
      if (next == lines.end()) return std::nullopt;
      from = *next + 1;
    }
    return from - 1;
  }

  /// Returns the first place of `wanted` after the hunk's landmarks, and another if the landmarks are there
  /// again. Landmarks that an earlier hunk has passed choose nothing.
  [[nodiscard]] std::vector<std::size_t> places_by_landmarks(hunk const& each,
                                                             std::span<std::uint32_t const> wanted) const {
    if (!follow_landmarks(each, at_))
      return wanted.empty() ? std::vector<std::size_t>() : places_of(wanted, at_, 2);
    std::vector<std::size_t> places;
    for (auto line = follow_landmarks(each, at_); line && places.size() < 2;) {
      auto const found = wanted.empty() ? std::vector{*line + 1} : places_of(wanted, *line, 1);
      if (found.empty()) break;
      places.push_back(found[0]);
      line = follow_landmarks(each, wanted.empty() ? found[0] : found[0] + 1);
    }
    return places;
  }

  /// Returns the line where the hunk's old text starts.
  [[nodiscard]] std::size_t find(hunk const& each) {
    std::vector<std::uint32_t> wanted;
    for (auto const& [sign, text] : each.lines)
      if (sign != '+') wanted.push_back(id_of(text.body));
    if (each.ends_file) {
      auto const start = lines_.size() - std::min(wanted.size(), lines_.size() - at_);
      if (!std::ranges::equal(wanted, std::span(line_ids_).subspan(start)))
        fail("does not match the last lines of the file");
      return start;
    }
    if (wanted.empty() && each.landmarks.empty()) {
      auto const after = each.start.value_or(lines_.empty() || each.appends ? lines_.size() : npos);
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

    auto const places =
        each.landmarks.empty() ? places_of(wanted, at_, 2) : places_by_landmarks(each, wanted);
    if (places.empty()) fail_unmatched(each, wanted);
    if (places.size() > 1)
      fail(cat("fits at lines ", places[0] + 1, " and ", places[1] + 1,
               "; add context, or give its line number"));
    if (each.start) drift_ = places[0] - (*each.start - 1);
    return places[0];
  }

  /// Returns the first `most` lines, from `from` on, at which `wanted` starts. The time is linear.
  [[nodiscard]] std::vector<std::size_t> places_of(std::span<std::uint32_t const> wanted, std::size_t from,
                                                   std::size_t most) const {
    // The hunk's rarest line narrows the search, or a long patch would take quadratic time.
    auto to = line_ids_.size();
    for (auto const id : wanted) {
      auto const [first, end] = extents_[id];
      from = std::max(from, first - std::min(first, wanted.size()));
      to = std::min(to, end + wanted.size());
    }
    auto const text = std::span(line_ids_).subspan(from, std::max(from, to) - from);
    boost::algorithm::knuth_morris_pratt const search(wanted.begin(), wanted.end());
    std::vector<std::size_t> places;
    for (auto next = text.begin(); places.size() < most; ++next) {
      next = search(next, text.end()).first;
      if (next == text.end()) break;
      places.push_back(from + static_cast<std::size_t>(next - text.begin()));
    }
    return places;
  }

  [[noreturn]] void fail_unmatched(hunk const& each, std::span<std::uint32_t const> wanted) const {
    if (wanted.empty() || !places_of(wanted, 0, 1).empty())
      fail("is out of order; it must come after the hunk before it, and after any line that its '@@' names");
    std::string problem;
    std::string old_text;
    for (auto const& [sign, text] : each.lines) {
      if (sign == '+') continue;
      old_text += cat(text.body, '\n');
      if (problem.empty() && extents_[id_of(text.body)].second == 0)
        problem = cat("expects the line '", bounded(text.body, 200), "', which the file does not have");
    }
    fail(cat(problem.empty() ? "does not match the file" : problem, "; ",
             describe_near_miss(secrets_.redact(plain_text(text_)), plain_text(old_text))));
  }

  [[noreturn]] void fail(std::string_view why) const {
    throw error(cat("hunk ", hunk_number_, " for ", name_, ' ', why));
  }

  std::string name_;
  std::string_view text_;
  secret_values const& secrets_;
  std::vector<text_line> lines_;
  std::unordered_map<std::string, std::uint32_t> ids_;
  std::vector<std::uint32_t> line_ids_;
  std::vector<extent> extents_;                                              ///< Indexed by a line's id.
  std::unordered_map<std::string_view, std::vector<std::size_t>> landmarks_; ///< The lines that have each.
  std::string out_;
  std::size_t at_ = 0;
  std::size_t hunk_number_ = 0;
  std::size_t drift_ = 0; ///< The last header's error, which wraps around when it is negative.
};

} // namespace remit::detail
