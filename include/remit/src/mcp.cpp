// The engine of `mcp/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/mcp/impl/config.ipp>
#include <remit/mcp/impl/server.ipp>
