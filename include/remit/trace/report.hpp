#pragma once

#include <remit/trace/trace.hpp>
#include <remit/trace/units.hpp>

namespace remit {

/// For a person, and safe for a terminal.
REMIT_DECL std::string to_text(run_trace const& trace);

/// With agents named by id. docs/trace.md has the layout.
REMIT_DECL json to_report(run_trace const& trace);

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/trace/impl/report.ipp>
#endif
