// The engine of `transaction/`, for programs that define REMIT_SEPARATE_COMPILATION.

#include <remit/transaction/impl/hook.ipp>
#include <remit/transaction/impl/publish.ipp>
#include <remit/transaction/impl/renamed_checkout.ipp>
#include <remit/transaction/impl/state_folder.ipp>
#include <remit/transaction/impl/terminal_approver.ipp>
