// The engine of `agent/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/agent/impl/engine.ipp>
#include <remit/agent/impl/history.ipp>
#include <remit/agent/impl/manifest.ipp>
#include <remit/agent/impl/spec.ipp>
