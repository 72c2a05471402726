// The engine of `core/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/core/impl/capacity.ipp>
#include <remit/core/impl/event.ipp>
#include <remit/core/impl/event_log.ipp>
#include <remit/core/impl/json.ipp>
#include <remit/core/impl/secret_files.ipp>
#include <remit/core/impl/secret_texts.ipp>
#include <remit/core/impl/text.ipp>
