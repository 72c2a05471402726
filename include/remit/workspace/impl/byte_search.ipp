#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

/// Two things to look for that need no regular expression. `find_in` gives the first place, or the text's
/// size.
namespace remit::detail {

struct not_ascii_byte {
  static std::size_t find_in(std::string_view text) {
    std::size_t at = 0;
    for (std::array<std::uint64_t, 4> words{}; text.size() - at >= sizeof words; at += sizeof words) {
      std::memcpy(words.data(), &text[at], sizeof words);
      if (((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080) != 0) break;
    }
    while (at < text.size() && static_cast<unsigned char>(text[at]) < 0x80) ++at;
    return at;
  }
};

/// `length` bytes in a row, within one line, each of which is one of `ascii` or is not ASCII.
class byte_run {
public:
  byte_run(std::string_view ascii, std::size_t length) : length_(length) {
    std::fill(members_.begin() + 0x80, members_.end(), true);
    for (char const c : ascii) members_.at(static_cast<unsigned char>(c)) = c != '\n';
  }

  /// Each place is tried from its far end, so a byte that is not in the set rules out a whole length.
  [[nodiscard]] std::size_t find_in(std::string_view text) const {
    auto const is_member = [&](std::size_t at) { return members_[static_cast<unsigned char>(text[at])]; };
    for (std::size_t end = length_; end <= text.size();) {
      if (!is_member(end - 1)) {
        end += length_;
        continue;
      }
      auto start = end - 1;
      while (start > end - length_ && is_member(start - 1)) --start;
      if (start == end - length_) return start;
      end = start + length_;
    }
    return text.size();
  }

private:
  std::array<bool, 256> members_{};
  std::size_t length_;
};

} // namespace remit::detail
