#pragma once

#include <remit/core/config.hpp>

#include <filesystem>
#include <string>

namespace remit {

/// Renders a run directory as one HTML page, which has no script and loads nothing: the dependency graphs, a
/// timeline, each diff with its verdicts and approval, and the transcripts. A message is cut at 16 KiB and a
/// diff at 256 KiB, and after 32 MiB of either the rest are left out.
REMIT_DECL std::string trace_page(std::filesystem::path const& folder);

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/trace/impl/page.ipp>
#endif
