#include "signals.hpp"

#include <csignal>

#include <pthread.h>

namespace cli {

interrupt_watcher::interrupt_watcher() {
  sigset_t signals{};
  ::sigemptyset(&signals);
  for (int const number : {SIGINT, SIGTERM, SIGHUP}) ::sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  thread_ = std::jthread([this, signals](std::stop_token const& done) {
    std::stop_callback const wake(done, [self = ::pthread_self()] { ::pthread_kill(self, SIGHUP); });
    int number = 0;
    if (::sigwait(&signals, &number) == 0 && !done.stop_requested()) interrupted_.request_stop();
  });
}

} // namespace cli
