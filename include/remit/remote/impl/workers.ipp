#pragma once

#include <remit/remote/detail/lease.hpp>
#include <remit/remote/detail/pending_job.hpp>
#include <remit/remote/workers.hpp>

namespace remit::detail {

inline constexpr std::size_t max_worker_slots = 1024;

struct pool_state {
  explicit pool_state(remote::broker_settings const& settings) : nats(settings) {}

  broker nats;
  manifest_cache manifests;
};

REMIT_DECL void serve_jobs(spec_ptr team, any_model const& model, remote::worker_options options,
                           resource_map resources) {
  if (options.slots == 0 || options.slots > max_worker_slots)
    throw error(cat("a worker has 1 to ", max_worker_slots, " slots"));
  if (!options.log) options.log = [](std::string const& /*line*/) {};
  // Opening a run here reports at once any setting that would fail every job.
  auto const state = run_context(*team,
                                 {.repository = options.repository,
                                  .checks = options.checks,
                                  .state_home = options.state_home,
                                  .agents_md = false},
                                 {})
                         .place.state;
  broker const nats(options.broker);
  worker_context worker{std::move(team), model, options, std::move(resources), {options.repository, state}};
  std::vector<nats_subscription> queues;
  for (std::size_t slot = 0; slot < options.slots; ++slot) queues.push_back(nats.open_queue());
  auto const pings = nats.subscribe("who");

  std::vector<std::jthread> slots;
  for (auto const& queue : queues)
    slots.emplace_back([&](std::stop_token const& failed) {
      while (!options.stop.stop_requested() && !failed.stop_requested()) {
        try {
          if (auto ticket = broker::take_ticket(queue)) job_lease(nats, worker, std::move(ticket)).run();
        } catch (...) {
          options.log(current_message());
        }
      }
    });
  options.log(cat("serving the pool '", options.broker.pool, "' with ", options.slots, " slots"));
  while (!options.stop.stop_requested())
    if (auto const ping = next_message(pings, std::chrono::milliseconds(100))) nats.reply(ping, "");
}

} // namespace remit::detail

namespace remit::remote {

REMIT_DECL pool::pool(broker_settings const& settings)
    : state_(std::make_shared<detail::pool_state>(settings)) {}

REMIT_DECL bool pool::has_worker() const { return state_->nats.has_worker(detail::broker::long_wait); }

REMIT_DECL bool pool::wait_for_worker(std::chrono::milliseconds patience, cancellation const& cancel) const {
  auto const deadline = cancellation::after(patience);
  while (!state_->nats.has_worker()) {
    if (cancellation::clock::now() >= deadline) return false;
    cancel.sleep_for(std::chrono::milliseconds(50));
  }
  return true;
}

REMIT_DECL agent_result pool::operator()(child_job const& job) const {
  detail::child_proxy proxy(job, state_->manifests);
  detail::capture_status(proxy.ending, [&] { detail::pending_job(state_->nats, proxy).await(job.cancel); });
  return std::move(proxy.ending);
}

} // namespace remit::remote
