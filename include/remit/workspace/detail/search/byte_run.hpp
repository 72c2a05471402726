#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace remit::detail {

/// Finds `length` bytes in a row, within one line, each of which is one of `ascii` or is not ASCII.
class byte_run {
public:
  explicit byte_run(std::string_view ascii = {}, std::size_t length = 1)
      : length_(length), has_ascii_(!ascii.empty()) {
    std::fill(members_.begin() + 0x80, members_.end(), true);
    for (char const c : ascii) members_.at(static_cast<unsigned char>(c)) = c != '\n';
  }

  /// Returns the position of the first run, or the text's size. Each window is checked from its last byte, so
  /// one byte that does not belong skips a whole length.
  [[nodiscard]] std::size_t find_in(std::string_view text) const {
    auto const is_member = [&](std::size_t at) { return members_[static_cast<unsigned char>(text[at])]; };
    for (auto end = (has_ascii_ ? 0 : ascii_blocks_in(text)) + length_; end <= text.size();) {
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
  /// Returns how much of the text's start is ASCII, in whole blocks.
  static std::size_t ascii_blocks_in(std::string_view text) {
    std::size_t at = 0;
    for (std::array<std::uint64_t, 4> words{}; text.size() - at >= sizeof words; at += sizeof words) {
      std::memcpy(words.data(), &text[at], sizeof words);
      if (((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080) != 0) break;
    }
    return at;
  }

  std::array<bool, 256> members_{};
  std::size_t length_;
  bool has_ascii_;
};

} // namespace remit::detail
