#include "signals.hpp"

#include <csignal>

#include <pthread.h>

namespace cli {

interrupt_watcher::interrupt_watcher() {
  sigset_t signals{};
  ::sigemptyset(&signals);
  for (int const number : {SIGINT, SIGTERM}) ::sigaddset(&signals, number);
  // Under nohup, a hang-up is to be ignored.
  if (struct sigaction on_hang_up{};
      ::sigaction(SIGHUP, nullptr, &on_hang_up) == 0 && on_hang_up.sa_handler != SIG_IGN)
    ::sigaddset(&signals, SIGHUP);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  thread_ = std::jthread([this, signals](std::stop_token const& done) {
    std::stop_callback const wake(done, [self = ::pthread_self()] { ::pthread_kill(self, SIGINT); });
    int number = 0;
    if (::sigwait(&signals, &number) == 0 && !done.stop_requested()) interrupted_.request_stop();
  });
}

} // namespace cli
