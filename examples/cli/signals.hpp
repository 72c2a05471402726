#pragma once

#include <stop_token>
#include <thread>

namespace cli {

/// Turns SIGINT, SIGTERM and SIGHUP into a request to stop, so that the run still writes its result. Make it
/// before any other thread starts.
class interrupt_watcher {
public:
  interrupt_watcher();

  [[nodiscard]] std::stop_token token() const { return interrupted_.get_token(); }

private:
  std::stop_source interrupted_;
  std::jthread thread_;
};

} // namespace cli
