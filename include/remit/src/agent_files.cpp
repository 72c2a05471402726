// The engine of `agent_files/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/agent_files/impl/agent_files.ipp>
#include <remit/agent_files/impl/fitting.ipp>
