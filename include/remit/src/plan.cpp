// The engine of `plan/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/plan/impl/schedule.ipp>
#include <remit/plan/impl/waves.ipp>
