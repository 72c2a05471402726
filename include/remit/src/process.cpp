// The engine of `process/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/process/impl/command.ipp>
#include <remit/process/impl/sandbox.ipp>
#include <remit/process/impl/toolchains.ipp>
