// The engine of `trace/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/trace/impl/run_directory.ipp>
