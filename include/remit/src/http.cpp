// The engine of `http/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/http/impl/fetch_url.ipp>
#include <remit/http/impl/models.ipp>
#include <remit/http/impl/transport.ipp>
