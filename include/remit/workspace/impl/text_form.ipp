#pragma once

#include <remit/core/error.hpp>
#include <remit/core/strings.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/diff.hpp>
#include <remit/workspace/text_form.hpp>

#include <span>

namespace remit::detail {

REMIT_DECL text_line take_line(std::string_view& rest) {
  auto const whole = rest;
  auto body = take_until(rest, '\n');
  auto const size = whole.size() - rest.size();
  if (body.size() < size) consume_suffix(body, "\r");
  return {body, whole.substr(body.size(), size - body.size())};
}

REMIT_DECL std::vector<text_line> lines_of(std::string_view bytes) {
  std::vector<text_line> lines;
  while (!bytes.empty()) lines.push_back(take_line(bytes));
  return lines;
}

REMIT_DECL std::string plain_text(std::string_view bytes) {
  return to_utf8(replace_all(bytes, "\r\n", "\n"));
}

REMIT_DECL std::size_t stored_size(std::string_view bytes, std::size_t size) {
  auto rest = bytes;
  for (std::size_t plain = 0; plain < size && !rest.empty();) {
    if (rest.starts_with("\r\n")) rest.remove_prefix(1);
    auto const next = take_character(rest);
    plain += next.valid ? next.bytes.size() : replacement_character.size();
  }
  return bytes.size() - rest.size();
}

REMIT_DECL std::string_view ending_near(std::string_view bytes, std::size_t offset) {
  auto at = bytes.find('\n', offset);
  if (at == npos) at = bytes.rfind('\n');
  return at != npos && bytes.substr(0, at).ends_with('\r') ? "\r\n" : "\n";
}

/// What each U+FFFD in the plain form of some lines stands for, to be handed back in order.
class stand_ins {
public:
  stand_ins(std::span<text_line const> removed, std::span<text_line const> added) {
    for (auto const& line : removed)
      for (auto rest = line.body; !rest.empty();)
        if (auto const next = take_character(rest); !next.valid || next.bytes == replacement_character)
          bytes_.push_back(next.bytes);
    if (std::ranges::all_of(bytes_, [](auto bytes) { return bytes == replacement_character; })) {
      bytes_.clear();
      return;
    }
    std::size_t wanted = 0;
    for (auto const& line : added)
      for (auto rest = line.body; !rest.empty();)
        wanted += take_character(rest).bytes == replacement_character ? 1U : 0U;
    if (wanted != 0 && wanted != bytes_.size())
      throw error(
          "the text has bytes that are not UTF-8, shown as U+FFFD, and it is unclear which of them to keep; "
          "make smaller edits that leave them alone");
  }

  void restore(std::string_view body, std::string& out) {
    for (std::size_t at = 0; used_ < bytes_.size() && (at = body.find(replacement_character)) != npos;) {
      out.append(body.substr(0, at)).append(bytes_[used_++]);
      body.remove_prefix(at + replacement_character.size());
    }
    out += body;
  }

private:
  std::vector<std::string_view> bytes_;
  std::size_t used_ = 0;
};

REMIT_DECL std::string in_form_of(std::string_view original, std::string_view text, std::string_view ending) {
  auto const old_lines = lines_of(original);
  auto const new_lines = lines_of(text);
  auto const comparable = [](std::vector<text_line> const& lines) {
    std::string joined;
    for (auto const& line : lines) joined.append(line.body).append("\n");
    return to_utf8(joined);
  };

  std::string out;
  std::size_t old_at = 0;
  std::size_t new_at = 0;
  auto const end_line = [&](std::string_view replaced) {
    if (!replaced.empty()) ending = replaced;
    auto const written = new_lines[new_at++].ending;
    out += written == "\n" ? ending : written;
  };
  auto const keep_until = [&](std::size_t end) {
    for (; old_at < end; ++old_at) {
      out += old_lines[old_at].body;
      end_line(old_lines[old_at].ending);
    }
  };
  for (auto const& change : changed_lines(comparable(old_lines), comparable(new_lines))) {
    keep_until(change.old_start);
    auto const removed = std::span(old_lines).subspan(old_at, change.old_count);
    auto const added = std::span(new_lines).subspan(new_at, change.new_count);
    stand_ins strays(removed, added);
    for (std::size_t at = 0; at < added.size(); ++at) {
      strays.restore(added[at].body, out);
      end_line(at < removed.size() ? removed[at].ending : "");
    }
    old_at += removed.size();
  }
  keep_until(old_lines.size());
  return out;
}

} // namespace remit::detail
