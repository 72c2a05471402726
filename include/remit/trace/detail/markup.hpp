#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/text.hpp>

namespace remit::detail {

/// Builds HTML. Only a string literal is taken as markup; any other text that is added is escaped.
class markup {
public:
  template <class... Parts>
  markup& operator()(Parts const&... parts) {
    (add(parts), ...);
    return *this;
  }

  [[nodiscard]] std::size_t size() const { return html_.size(); }
  [[nodiscard]] std::string take() && { return std::move(html_); }

private:
  template <std::size_t Size>
  void add(char const (&literal)[Size]) { // NOLINT(*-avoid-c-arrays)
    html_.append(&literal[0], Size - 1);
  }
  void add(markup const& inner) { html_ += inner.html_; }
  void add(std::size_t number) { append(html_, number); }
  void add(std::string_view text) {
    for (char const c : printable(text))
      if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'')
        html_ += cat("&#", int{c}, ';');
      else
        html_ += c;
  }

  std::string html_;
};

} // namespace remit::detail
