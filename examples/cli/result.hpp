#pragma once

#include "run.hpp"

#include <remit/agent/result.hpp>

namespace cli {

/// Prints the summary or the JSON on standard output, and what to do next on standard error.
void print_result(remit::run_result result, run_arguments const& arguments);

} // namespace cli
