#pragma once

#include <remit/remote/detail/job_runner.hpp>

#include <thread>

namespace remit::detail {

/// A worker's hold on one ticket. It keeps the ticket from going to another, and heeds the job's end.
class shift {
public:
  shift(broker const& through, workshop& shop, nats_message ticket)
      : broker_(through), shop_(shop), ticket_(std::move(ticket)), parent_(through, body_of(ticket_), stop_) {
  }

  /// The ticket is used up, whatever happens: a parent that still waits posts another.
  void work() {
    if (is_safe_id(body_of(ticket_))) serve();
    natsMsg_Ack(ticket_.get(), nullptr);
  }

private:
  void log(std::string const& line) const {
    if (shop_.options.log) shop_.options.log(line);
  }

  void serve() {
    auto const end = broker_.subscribe(topic_of_end(body_of(ticket_)));
    std::jthread const watcher([&](std::stop_token const& done) { watch(end, done); });
    try {
      parent_.call({ending_of(perform())});
    } catch (error const&) {
      parent_.signal(frame::leaving);
    }
    natsSubscription_Unsubscribe(end.get()); // That wakes the watcher.
  }

  void watch(nats_subscription const& end, std::stop_token const& done) {
    auto const pace = std::min(broker_.lease() / 8, std::chrono::milliseconds(1000));
    while (!done.stop_requested() && !stop_.stop_requested()) {
      nats_message word;
      auto const status = natsSubscription_NextMsg(out(word), end.get(), pace.count());
      if (word) stop_.request_stop();
      if (status != NATS_TIMEOUT) return;
      natsMsg_InProgress(ticket_.get(), nullptr);
      parent_.signal(frame::alive);
    }
  }

  agent_result perform() {
    agent_result result;
    std::string name = "a job";
    capture_status(result, [&] {
      auto const answer = parent_.call({{{"call", "job"}}}).head;
      if (answer.at("format") != job_format) throw error("the worker has another version of remit");
      auto const given = decode<job>(answer.at("job"));
      name = cat(given.who.id, " (", given.who.role, ')');
      log(name + " started");
      result = job_runner(shop_, given, parent_, stop_.get_token()).run();
    });
    log(stop_.stop_requested()
            ? name + " was stopped"
            : cat(name, ": ", to_string(result.status), result.error.empty() ? "" : ": ", result.error));
    return result;
  }

  static json ending_of(agent_result const& result) {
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
  workshop& shop_;
  nats_message ticket_;
  std::stop_source stop_;
  std::stop_callback<stop_forwarder> const stop_with_worker_{shop_.options.stop, stop_forwarder{stop_}};
  caller parent_;
};

} // namespace remit::detail
