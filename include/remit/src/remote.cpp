// The engine of `remote/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/remote/impl/workers.ipp>
