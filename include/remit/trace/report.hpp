#pragma once

#include <remit/trace/trace.hpp>

namespace remit {

/// For a person, and safe for a terminal.
REMIT_DECL std::string to_text(run_trace const& trace);

/// With agents named by id. docs/trace.md has the layout.
REMIT_DECL json to_report(run_trace const& trace);

/// As `0.4 ms`, `12 ms`, `3.4 s` or `5 min 6 s`.
REMIT_DECL std::string duration_text(double seconds);

/// As `90 input tokens, 10 cached, 5 output`.
REMIT_DECL std::string usage_text(token_usage const& used);

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/trace/impl/report.ipp>
#endif
