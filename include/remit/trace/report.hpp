#pragma once

#include <remit/trace/trace.hpp>
#include <remit/trace/units.hpp>

namespace remit {

/// Formats a trace for a person. The text is safe for a terminal.
REMIT_DECL std::string to_text(run_trace const& trace);

/// Returns a trace as JSON, with agents named by id. docs/trace.md has the layout.
REMIT_DECL json to_report(run_trace const& trace);

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/trace/impl/report.ipp>
#endif
