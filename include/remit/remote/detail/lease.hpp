#pragma once

#include <remit/remote/detail/job_runner.hpp>

#include <thread>

namespace remit::detail {

/// Holds one ticket on a worker while its job runs. It renews the lease, so that no other worker gets the
/// ticket, and stops the job when the parent says that it is over.
class job_lease {
public:
  job_lease(broker const& nats, worker_context& worker, nats_message ticket)
      : broker_(nats), worker_(worker), ticket_(std::move(ticket)), parent_(nats, body_of(ticket_), stop_) {}

  /// Runs the job. The ticket is used up whatever happens: a parent that still waits posts another.
  void run() {
    if (is_safe_id(body_of(ticket_))) serve();
    natsMsg_Ack(ticket_.get(), nullptr);
  }

private:
  void serve() {
    auto const end = broker_.subscribe(topic_of_end(body_of(ticket_)));
    std::jthread const watcher([&](std::stop_token const& done) { keep_alive(end, done); });
    try {
      parent_.call({end_call(run_job())});
    } catch (error const&) {
      parent_.signal(frame::leaving);
    }
    natsSubscription_Unsubscribe(end.get()); // This wakes the watcher.
  }

  void keep_alive(nats_subscription const& end, std::stop_token const& done) {
    auto const interval = std::min(broker_.lease() / 8, std::chrono::milliseconds(1000));
    while (!done.stop_requested() && !stop_.stop_requested()) {
      nats_message notice;
      auto const status = natsSubscription_NextMsg(out(notice), end.get(), interval.count());
      if (notice) stop_.request_stop();
      if (status != NATS_TIMEOUT) return;
      natsMsg_InProgress(ticket_.get(), nullptr);
      parent_.signal(frame::alive);
    }
  }

  agent_result run_job() {
    agent_result result;
    std::string name = "a job";
    capture_status(result, [&] {
      auto const answer = parent_.call({{{"call", "job"}}}).head;
      if (answer.at("format") != job_format) throw pool_error("the worker has another version of remit");
      auto const given = decode<job>(answer.at("job"));
      name = cat(given.who.id, " (", given.who.role, ')');
      worker_.options.log(name + " started");
      result = job_runner(worker_, given, parent_, stop_.get_token()).run();
    });
    worker_.options.log(stop_.stop_requested() ? name + " was stopped"
                                               : cat(name, ": ", to_string(result.status),
                                                     result.error.empty() ? "" : ": ", result.error));
    return result;
  }

  static json end_call(agent_result const& result) {
    json report{{"summary", result.summary}};
    if (!result.data.is_null()) report["data"] = result.data;
    if (result.verdict) report["verdict"] = encode(result.verdict);
    return {{"call", "end"},
            {"status", encode(result.status)},
            {"error", result.error},
            {"error_kind", encode(result.error_kind)},
            {"report", std::move(report)},
            {"checks", encode(result.checks)}};
  }

  broker const& broker_;
  worker_context& worker_;
  nats_message ticket_;
  std::stop_source stop_;
  std::stop_callback<stop_forwarder> const stop_with_worker_{worker_.options.stop, stop_forwarder{stop_}};
  rpc_client parent_;
};

} // namespace remit::detail
