#pragma once

#include <remit/core/config.hpp>
#include <remit/core/json.hpp>

#include <string>

/// Handles JSON Schemas that arrive as JSON, such as a model's `output_schema`.
namespace remit::detail {

/// Throws `error` for a schema that is wrong, or has a keyword that would not be enforced.
REMIT_DECL void check_foreign_schema(json const& schema, std::string const& place);

/// Throws `error`, naming the place and what belongs there, unless `value` fits `schema`. The schema must
/// have passed `check_foreign_schema`.
REMIT_DECL void check_against(json const& schema, json const& value, std::string const& place);

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/tool/impl/foreign_schema.ipp>
#endif
