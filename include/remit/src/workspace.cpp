// The engine of `workspace/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/workspace/impl/compare.ipp>
#include <remit/workspace/impl/diff.ipp>
#include <remit/workspace/impl/edit.ipp>
#include <remit/workspace/impl/glob.ipp>
#include <remit/workspace/impl/repository.ipp>
#include <remit/workspace/impl/search.ipp>
#include <remit/workspace/impl/view.ipp>
