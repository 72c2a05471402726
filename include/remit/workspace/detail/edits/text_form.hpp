#pragma once

#include <remit/core/config.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// A model sees a file as plain text: UTF-8, with LF line endings and no BOM. These functions go from a
/// file's bytes to that form, and put an edit of that form back without disturbing the bytes around it.
namespace remit::detail {

struct text_line {
  std::string_view body;
  std::string_view ending; ///< LF, CRLF, or nothing on a last line.
};

/// Removes one line from `rest`.
REMIT_DECL text_line take_line(std::string_view& rest);

REMIT_DECL std::vector<text_line> lines_of(std::string_view bytes);

REMIT_DECL bool is_utf8(std::string_view bytes);

/// Returns the plain form of `bytes`, which have no BOM.
REMIT_DECL std::string plain_text(std::string_view bytes);

/// Returns how many of `bytes` make the first `size` bytes of their plain form.
REMIT_DECL std::size_t stored_size(std::string_view bytes, std::size_t size);

/// Returns the ending of the line around `offset`, or else of the line before it, or else LF.
REMIT_DECL std::string_view ending_near(std::string_view bytes, std::size_t offset);

/// Returns how many times `text` has U+FFFD.
REMIT_DECL std::size_t count_replacements(std::string_view text);

/// Converts `text` to the form of the `original` bytes that it replaces. A line that stays, or only moves,
/// keeps its bytes. A new line takes the ending of the line that it replaces or follows, and gets back the
/// bytes that were shown as U+FFFD where it is clear which they are. `ending` is used where `original` has no
/// line ending.
REMIT_DECL std::string restore_form(std::string_view original, std::string_view text,
                                    std::string_view ending);

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/workspace/impl/text_form.ipp>
#endif
