#pragma once

#include <remit/remote/detail/child_proxy.hpp>

namespace remit::detail {

/// A job that is on offer to the pool, or with one worker at a time. The queue has only its name, so a dead
/// parent leaves no work behind, and no file or prompt is stored on the server.
class posting {
public:
  posting(broker const& through, child_proxy& child) : broker_(through), child_(child) {}
  posting(posting const&) = delete;
  posting& operator=(posting const&) = delete;

  ~posting() {
    broker_.publish(topic_of_end(name_), "");
    if (ticket_ && !child_.has_ended()) broker_.withdraw(*ticket_, name_);
  }

  /// Returns when the child has ended.
  void await(cancellation const& cancel) {
    while (!child_.has_ended()) {
      cancel.check();
      if (clock::now() >= next_look_) look_around();
      if (auto const message = next_message(calls_, std::chrono::milliseconds(50))) take(message);
    }
  }

private:
  using clock = cancellation::clock;
  static constexpr std::size_t most_workers = 4;

  [[nodiscard]] bool is_held() const { return holder_ && clock::now() < heard_ + (broker_.lease() / 2); }

  void take(nats_message const& message) {
    auto const got = frame::parse(body_of(message));
    if (got.number == 1 && !is_held() && !contains(callers_, got.caller)) hand_to(got.caller);
    if (!holder_ || holder_->name() != got.caller) return broker_.reply(message, frame{}.text());
    if (got.is == frame::leaving) return holder_.reset();
    if (got.is != frame::alive) {
      auto const reply =
          holder_->take(got, broker_, [&](letter const& question) { return answer(question); });
      if (reply) broker_.reply(message, *reply);
    }
    saw_worker_ = heard_ = clock::now();
  }

  letter answer(letter const& question) {
    try {
      return child_.answer(question);
    } catch (stopped_error const&) {
      throw;
    } catch (std::exception const& failure) {
      throw error(cat("its worker's work was refused: ", failure.what()), error_kind::service);
    }
  }

  void hand_to(std::string_view caller) {
    if (callers_.size() == most_workers)
      throw error(cat(most_workers, " workers were lost while they ran it"), error_kind::service);
    callers_.emplace_back(caller);
    holder_.emplace(caller);
  }

  /// While no worker has the job, sees that one still could get it.
  void look_around() {
    auto const lease = broker_.lease();
    next_look_ = clock::now() + (lease / 8);
    if (is_held()) return;
    child_.drop_turn();
    bool const is_connected = broker_.is_connected();
    if (!is_connected) may_return_until_ = clock::now() + lease;
    if (is_connected && (!ticket_ || broker_.has_lost(*ticket_, name_))) ticket_ = broker_.post(name_);
    if (clock::now() < began_ + (lease / 8)) return; // Most jobs are taken by then.
    if (ticket_ && broker_.has_worker()) saw_worker_ = clock::now();

    auto const waited = clock::now() - saw_worker_.value_or(began_);
    if (!is_connected || !ticket_) {
      if (waited > 2 * lease) throw error("the NATS server is gone, or takes no jobs", error_kind::service);
    } else if (waited > (saw_worker_ ? 2 * lease : lease / 4) && clock::now() > may_return_until_) {
      throw error("no worker is serving the pool", error_kind::service);
    }
  }

  broker const& broker_;
  child_proxy& child_;
  std::string const name_ = random_name() + random_name();
  nats_subscription const calls_ = broker_.subscribe(topic_of_calls(name_));
  std::optional<broker::ticket_number> ticket_;
  std::optional<callee> holder_;
  std::vector<std::string> callers_;
  clock::time_point heard_;
  clock::time_point next_look_;
  clock::time_point const began_ = clock::now();
  std::optional<clock::time_point> saw_worker_;
  clock::time_point may_return_until_; ///< Workers need a moment after the server is back.
};

} // namespace remit::detail
