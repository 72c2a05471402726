#pragma once

#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/text_form.hpp>
#include <remit/workspace/view.hpp>

namespace remit::detail {

/// A file opened for editing as text. Its BOM and its mode are set aside, and put back on saving.
class text_file {
public:
  text_file(file_view& view, file_ptr file) : view_(view), file_(std::move(file)), bytes_(view.read(*file_)) {
    if (is_binary(*bytes_)) throw error(name() + " is binary, or is UTF-16, and cannot be edited as text");
  }

  [[nodiscard]] std::string name() const { return quote_path(file_->path); }
  [[nodiscard]] std::string_view bytes() const { return *bytes_; }
  [[nodiscard]] bool has_mark() const { return bytes().starts_with(byte_order_mark); }
  [[nodiscard]] std::string_view body() const {
    return bytes().substr(has_mark() ? byte_order_mark.size() : 0);
  }

  /// Throws if `body` has gained a U+FFFD that probably stands for a byte which could not be put back.
  [[nodiscard]] file_content with_body(std::string_view body) const {
    auto& strays = view_.log().had_stray_bytes;
    if (to_utf8(bytes()).size() != bytes().size()) strays.insert(file_->path);
    if (strays.contains(file_->path) && count_stand_ins(body) > count_stand_ins(bytes()))
      throw error(name() +
                  " has bytes that are not UTF-8, shown as U+FFFD, and it is unclear which of them to keep; "
                  "make smaller edits that leave them where they are");
    return {std::make_shared<std::string const>(cat(has_mark() ? byte_order_mark : "", body)), file_->mode};
  }

  void save(std::string_view body) const { view_.put(place_of(file_), with_body(body)); }

private:
  file_view& view_;
  file_ptr file_;
  shared_bytes bytes_;
};

} // namespace remit::detail
