#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/text.hpp>

#include <utility>

namespace remit::detail {

/// Joins UTF-16 surrogate pairs across events. A server that counts text in UTF-16 may end an event between
/// the two `\u` escapes of one character, so the first half is held until the second arrives.
class surrogate_joiner {
public:
  std::string feed(std::string_view text) {
    std::string out;
    for (auto at = text.find('\\'); at != npos; at = text.find('\\')) {
      out += text.substr(0, at);
      text.remove_prefix(at);
      auto const escape = text.substr(0, half_in(text, "89abcdef") ? 6 : 2);
      text.remove_prefix(escape.size());
      if (half_in(escape, "89ab") && !half_in(text, "cdef") && !text.starts_with('"'))
        out += replacement_character;
      else if (half_in(escape, "89ab"))
        first_half_ = escape;
      else if (!half_in(escape, "cdef"))
        out += escape;
      else
        out += first_half_.empty() ? std::string(replacement_character)
                                   : cat(std::exchange(first_half_, {}), escape);
    }
    return out.append(text);
  }

private:
  static bool half_in(std::string_view text, std::string_view second_digits) {
    return text.size() >= 6 && text.starts_with("\\u") && to_lower(text[2]) == 'd' &&
           contains(second_digits, to_lower(text[3]));
  }

  std::string first_half_;
};

} // namespace remit::detail
