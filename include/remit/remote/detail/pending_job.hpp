#pragma once

#include <remit/remote/detail/child_proxy.hpp>

namespace remit::detail {

/// Offers a job to the pool, and lets one worker at a time run it. The queue has only the job's name, so a
/// dead parent leaves no work behind, and no file or prompt is stored on the server.
class pending_job {
public:
  pending_job(broker const& nats, child_proxy& child) : broker_(nats), child_(child) {}

  ~pending_job() {
    broker_.publish(topic_of_end(name_), "");
    if (ticket_ && !child_.has_ended()) broker_.withdraw(*ticket_, name_);
  }

  /// Answers the workers' calls until the child has ended.
  void await(cancellation const& cancel) {
    while (!child_.has_ended()) {
      cancel.check();
      if (clock::now() >= next_check_) check_queue();
      if (auto const message = next_message(calls_, std::chrono::milliseconds(50))) receive(message);
    }
  }

private:
  using clock = cancellation::clock;
  static constexpr std::size_t max_workers = 4;

  [[nodiscard]] bool is_held() const {
    return holder_ && clock::now() < last_contact_ + (broker_.lease() / 2);
  }

  void receive(nats_message const& message) {
    auto const received = frame::parse(body_of(message));
    if (received.number == 1 && !is_held() && !contains(clients_, received.client))
      assign_to(received.client);
    if (!holder_ || clients_.back() != received.client) return broker_.reply(message, frame{}.text());
    if (received.type == frame::leaving) return holder_.reset();
    if (received.type != frame::alive) {
      auto const reply =
          holder_->receive(received, broker_, [&](rpc_message const& request) { return answer(request); });
      if (reply) broker_.reply(message, *reply);
    }
    saw_worker_ = last_contact_ = clock::now();
  }

  rpc_message answer(rpc_message const& request) try {
    return child_.answer(request.head);
  } catch (stopped_error const&) {
    throw;
  } catch (std::exception const& failure) {
    throw pool_error("its worker's work was refused: ", failure.what());
  }

  void assign_to(std::string_view client) {
    if (clients_.size() == max_workers) throw pool_error(max_workers, " workers were lost while they ran it");
    clients_.emplace_back(client);
    holder_.emplace();
  }

  /// While no worker has the job, keeps its ticket in the queue. Throws if no worker can get it any more.
  void check_queue() {
    auto const lease = broker_.lease();
    next_check_ = clock::now() + (lease / 8);
    if (is_held()) return;
    child_.release_turn();
    bool const is_connected = broker_.is_connected();
    if (!is_connected) may_return_until_ = clock::now() + lease;
    if (is_connected && (!ticket_ || broker_.has_lost(*ticket_, name_))) ticket_ = broker_.post(name_);
    if (clock::now() < began_ + (lease / 8)) return; // Most jobs are taken by then.
    if (ticket_ && broker_.has_worker()) saw_worker_ = clock::now();

    auto const waited = clock::now() - saw_worker_.value_or(began_);
    if (!is_connected || !ticket_) {
      if (waited > 2 * lease) throw pool_error("the NATS server is gone, or takes no jobs");
    } else if (waited > (saw_worker_ ? 2 * lease : lease / 4) && clock::now() > may_return_until_) {
      throw pool_error("no worker is serving the pool");
    }
  }

  broker const& broker_;
  child_proxy& child_;
  std::string const name_ = random_name() + random_name();
  nats_subscription const calls_ = broker_.subscribe(topic_of_calls(name_));
  std::optional<broker::ticket_number> ticket_;
  std::optional<rpc_server> holder_; ///< It serves the worker that has the job.
  std::vector<std::string> clients_; ///< Every worker that has had the job, with the latest last.
  clock::time_point last_contact_;
  clock::time_point next_check_;
  clock::time_point const began_ = clock::now();
  std::optional<clock::time_point> saw_worker_;
  clock::time_point may_return_until_; ///< Workers need a moment after the server is back.
};

} // namespace remit::detail
