#pragma once

#include "run.hpp"

namespace cli {

/// Connects to the pool. Throws `remit::error` if there is no server, or no worker appears within a few
/// seconds.
remit::child_executor join_pool(remit::remote::broker_settings const& broker, std::stop_token const& stop);

/// Serves the command's team until it is interrupted. Throws `remit::error` if it cannot start.
void serve(run_arguments& arguments, std::size_t slots);

} // namespace cli
