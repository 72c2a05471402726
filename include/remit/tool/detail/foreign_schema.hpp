#pragma once

#include <remit/core/config.hpp>
#include <remit/core/json.hpp>

#include <string>

/// JSON Schemas that come as JSON, as a model's `output_schema` does.
namespace remit::detail {

/// Throws `error` for a schema that is wrong, or has a keyword that would not be enforced.
REMIT_DECL void check_foreign_schema(json const& schema, std::string const& place);

/// Throws `error`, naming the place and what belongs there, unless `value` fits a schema that has passed.
REMIT_DECL void check_against(json const& schema, json const& value, std::string const& place);

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/tool/impl/foreign_schema.ipp>
#endif
