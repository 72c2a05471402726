// The engine of `trace/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/trace/impl/page.ipp>
#include <remit/trace/impl/report.ipp>
#include <remit/trace/impl/run_directory.ipp>
#include <remit/trace/impl/runs.ipp>
#include <remit/trace/impl/trace.ipp>
