#pragma once

#include <remit/core/config.hpp>

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

namespace remit {

using json = nlohmann::json;

/// Copying and printing a `json` recurse, so text from outside may nest no deeper than this.
inline constexpr int max_json_depth = 128;

/// Parses untrusted text. Throws `error` if it is not JSON or nests too deeply.
REMIT_DECL json parse_json(std::string_view text, int max_depth = max_json_depth);

/// Returns `value` as one line of JSON. Bytes that are not UTF-8 become U+FFFD.
REMIT_DECL std::string dump_json(json const& value);

namespace detail {

/// Parses a settings file, which may have `//` and `/* */` comments. Throws as `parse_json` does.
REMIT_DECL json parse_commented_json(std::string_view text);

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/core/impl/json.ipp>
#endif
