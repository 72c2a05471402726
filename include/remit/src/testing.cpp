// The engine of `testing/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/testing/impl/replay_model.ipp>
#include <remit/testing/impl/scratch_repository.ipp>
#include <remit/testing/impl/scripted_model.ipp>
#include <remit/testing/impl/unruly_model.ipp>
