#pragma once

#include <remit/core/config.hpp>
#include <remit/workspace/detail/files/view.hpp>

#include <string>
#include <string_view>

/// These functions edit a view. Each changes only what it names, and throws an `error` that says how to mend
/// the call.
namespace remit::detail {

/// Says whether `old_text` must have exactly one match, or may have more.
enum class match_rule { one, all };

/// Replaces `old_text` in the file's plain form. Returns the number of matches.
REMIT_DECL std::size_t replace_text(file_view& view, std::string_view path, std::string_view old_text,
                                    std::string_view new_text, match_rule wanted = match_rule::one);

/// Creates a file, or rewrites one that the agent has read whole in its current version. A rewritten file
/// keeps its line endings and BOM.
REMIT_DECL void write_text(file_view& view, std::string_view path, std::string_view text);

/// Creates or replaces a file with exactly these bytes.
REMIT_DECL void write_bytes(file_view& view, std::string_view path, std::string bytes);

/// Deletes a file, or a link and not its target.
REMIT_DECL void delete_file(file_view& view, std::string_view path);

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/workspace/impl/edit.ipp>
#endif
