#pragma once

#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/detail/edits/text_form.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <map>

namespace remit::detail {

/// Returns whether `after` has some character that is not ASCII more often than `before` has.
inline bool adds_non_ascii(std::string_view before, std::string_view after) {
  std::map<char32_t, std::ptrdiff_t> gained;
  for (auto [rest, sign] : {std::pair(before, -1), std::pair(after, 1)})
    while (!rest.empty())
      if (auto const next = take_character(rest); next.bytes.size() > 1) gained[next.code] += sign;
  return std::ranges::any_of(gained, [](auto const& each) { return each.second > 0; });
}

/// Opens a file for editing as text. Its BOM and its mode are set aside, and put back on saving.
class text_file {
public:
  text_file(file_view& view, file_ptr file) : view_(view), file_(std::move(file)), bytes_(view.read(*file_)) {
    if (is_binary(*bytes_)) throw error(name() + " is binary, or is UTF-16, and cannot be edited as text");
  }

  [[nodiscard]] std::string name() const { return quote_path(file_->path); }
  [[nodiscard]] std::string_view bytes() const { return *bytes_; }
  [[nodiscard]] bool has_bom() const { return bytes().starts_with(byte_order_mark); }
  [[nodiscard]] std::string_view body() const {
    return bytes().substr(has_bom() ? byte_order_mark.size() : 0);
  }

  /// Returns the file's content with a new body. Throws if `body` has gained a U+FFFD that probably stands
  /// for a byte which could not be put back, or if it would put UTF-8 text into a file that has another
  /// encoding.
  [[nodiscard]] file_content with_body(std::string_view body) const {
    auto& invalid_files = view_.log().had_invalid_utf8;
    bool const is_invalid = !is_utf8(bytes());
    if (is_invalid) invalid_files.insert(file_->path);
    if (invalid_files.contains(file_->path) && count_replacements(body) > count_replacements(bytes()))
      throw error(name() +
                  " has bytes that are not UTF-8, shown as U+FFFD, and it is unclear which of them to keep; "
                  "make smaller edits that leave them where they are");
    if (is_invalid && adds_non_ascii(bytes(), body))
      throw error(
          name() +
          " is not UTF-8, so new text in it must be ASCII; use escapes, or have the user convert the file");
    return {share_bytes(cat(has_bom() ? byte_order_mark : "", body)), file_->mode};
  }

  void save(std::string_view body) const { view_.put(place_of(file_), with_body(body)); }

private:
  file_view& view_;
  file_ptr file_;
  shared_bytes bytes_;
};

} // namespace remit::detail
