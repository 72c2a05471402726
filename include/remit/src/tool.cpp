// The engine of `tool/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/tool/impl/editing.ipp>
#include <remit/tool/impl/history.ipp>
#include <remit/tool/impl/reading.ipp>
#include <remit/tool/impl/schema.ipp>
#include <remit/tool/impl/shell.ipp>
