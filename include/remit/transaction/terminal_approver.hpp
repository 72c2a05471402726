#pragma once

#include <remit/core/config.hpp>
#include <remit/transaction/approver.hpp>

#include <string>
#include <string_view>

namespace remit {

/// Makes a diff safe for a terminal, and colours it if asked.
REMIT_DECL std::string diff_for_terminal(std::string_view diff, bool colour);

/// Tells whether `descriptor` is a terminal, and neither `NO_COLOR` nor `TERM=dumb` is set.
REMIT_DECL bool wants_colour(int descriptor);

/// Makes an approver that shows each request on `output` and reads the answer from `input`: yes once, yes for
/// this run, no with a reason, or cancel. Keys pressed before the question do not count. Unless both are
/// terminals, it answers at once that there is nobody to ask. A terminal that closes cancels the run. This is
/// the one part of remit that prints, and only if you ask for it.
REMIT_DECL approver terminal_approver(int input = 0, int output = 2);

} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/transaction/impl/terminal_approver.ipp>
#endif
