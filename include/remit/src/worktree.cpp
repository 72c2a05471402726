// The engine of `worktree/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/worktree/impl/worktree.ipp>
