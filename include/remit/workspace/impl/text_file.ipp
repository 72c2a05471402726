#pragma once

#include <remit/core/error.hpp>
#include <remit/core/text.hpp>
#include <remit/workspace/view.hpp>

namespace remit::detail {

/// A file opened for editing as text. Its BOM and its mode are set aside, and put back on saving.
class text_file {
public:
  text_file(file_view const& view, file_ptr file) : file_(std::move(file)), bytes_(view.read(*file_)) {
    if (is_binary(*bytes_)) throw error(name() + " is binary, or is UTF-16, and cannot be edited as text");
  }

  [[nodiscard]] std::string name() const { return quote_path(file_->path); }
  [[nodiscard]] std::string_view bytes() const { return *bytes_; }
  [[nodiscard]] bool has_mark() const { return bytes().starts_with(byte_order_mark); }
  [[nodiscard]] std::string_view body() const {
    return bytes().substr(has_mark() ? byte_order_mark.size() : 0);
  }

  [[nodiscard]] file_content with_body(std::string_view body) const {
    return {std::make_shared<std::string const>(cat(has_mark() ? byte_order_mark : "", body)), file_->mode};
  }

  void save(file_view& view, std::string_view body) const {
    view.put({file_->path, {path_entry::kind::file, file_}}, with_body(body));
  }

private:
  file_ptr file_;
  shared_bytes bytes_;
};

} // namespace remit::detail
