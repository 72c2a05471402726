#include "workers.hpp"

#include "signals.hpp"
#include "team.hpp"

#ifdef REMIT_HAS_NATS
#include <remit/remote/workers.hpp>
#endif

namespace cli {

#ifdef REMIT_HAS_NATS

child_executor join_pool(remote::broker_settings const& broker, std::stop_token const& stop) {
  remote::pool workers(broker);
  if (workers.wait_for_worker({})) return workers;
  // A script may have started its workers only a moment ago.
  note("waiting for a worker");
  if (!workers.wait_for_worker(std::chrono::seconds(5), {stop}))
    throw error("no worker is serving the pool '" + broker.pool +
                "'; start one with: remit worker --nats URL --repo CLONE --model MODEL");
  return workers;
}

void serve(run_arguments& arguments, std::size_t slots) {
  finish_checks(arguments);
  auto const& options = arguments.options;
  interrupt_watcher const interrupts;
  // This root has every child that the others have.
  auto const team =
      with_revision_readers([](auto const&... readers) { return checkout_team<lead>(readers...); });
  remote::serve(team, choose_models(arguments.models, roles_in(team.manifest()), {}, false),
                {.broker = arguments.broker,
                 .repository = options.repository,
                 .slots = slots,
                 .checks = options.checks,
                 .secrets = secrets_in(arguments.models),
                 .sandbox = options.sandbox,
                 .log = note,
                 .stop = interrupts.token(),
                 .shell = arguments.grants_shell && !arguments.forbids_shell});
}

#else

constexpr char const* lacks_nats = "this remit was built without nats.c, so it cannot use workers";

child_executor join_pool(remote::broker_settings const& /*broker*/, std::stop_token const& /*stop*/) {
  throw error(lacks_nats);
}
void serve(run_arguments& /*arguments*/, std::size_t /*slots*/) { throw error(lacks_nats); }

#endif

} // namespace cli
