#pragma once

#include <remit/core/event.hpp>

namespace cli {

/// A listener that says on standard error what the run is doing, a line at a time.
void show_progress(remit::event const& happened);

} // namespace cli
