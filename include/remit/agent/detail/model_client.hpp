#pragma once

#include <remit/agent/detail/budget_tracker.hpp>
#include <remit/agent/detail/transcript.hpp>
#include <remit/model/model.hpp>

namespace remit::detail {

/// Sends one agent's requests to the model, within the run's budget.
class model_client {
public:
  /// `requests` bounds how many are in flight.
  model_client(agent_context const& agent, any_model const& model, budget_tracker& budget, quota& requests)
      : agent_(agent), model_(model), budget_(budget), requests_(requests),
        traits_(model.traits(agent.who())) {
    if (budget.limits_cost() && !traits_.prices)
      throw error("the run has a limit on cost, and this agent's model has no prices");
  }

  [[nodiscard]] model_traits const& traits() const { return traits_; }

  /// Throws `stopped_error` if the agent can take no more turns.
  void check_can_go_on() const {
    agent_.cancel.check();
    budget_.check();
  }

  /// Takes one turn, whose input is about `tokens` long. The caller records the cost in an event.
  std::pair<model_reply, events::turn_cost> ask(std::span<message const> messages,
                                                std::span<tool_spec const> tools, std::uint64_t tokens,
                                                std::string_view wanted_tool = {}) {
    auto const prices = traits_.prices.value_or(token_prices{});
    agent_.cancel.check();
    auto const reserved = budget_.reserve_turn({tokens, prices.cost_of({tokens})}, agent_.cancel);
    auto const in_flight = requests_.borrow(agent_.cancel);
    auto const on_retry = [this](std::string const& reason, std::chrono::milliseconds pause) {
      agent_.emit(events::request_retried{{}, to_utf8(reason), pause.count()});
    };
    auto reply = complete({agent_.who(), messages, tools, agent_.cancel, wanted_tool, on_retry});

    reply.text = to_utf8(reply.text);
    bool const is_estimated = reply.usage.total() == 0;
    if (is_estimated)
      reply.usage = {tokens, tokens_in(size_of(message{.text = reply.text, .calls = reply.calls}))};
    auto billed = reply.usage;
    billed += reply.overhead;
    return {std::move(reply), charge(billed, is_estimated)};
  }

private:
  /// Counts a turn against the budget, and returns its cost.
  [[nodiscard]] events::turn_cost charge(token_usage const& used, bool is_estimated) const {
    auto const cost = traits_.prices.value_or(token_prices{}).cost_of(used);
    budget_.add({used.weighted_total(), cost});
    return {used, cost, is_estimated};
  }

  /// Calls the model. Whatever it throws becomes an error of the kind `model`, except a `stopped_error`. A
  /// refusal is recorded as an empty reply, so that its usage is in the run's totals.
  [[nodiscard]] model_reply complete(model_request const& request) const try {
    return model_.complete(request);
  } catch (refusal_error const& refusal) {
    agent_.emit(events::message_added{charge(refusal.usage(), false), speaker::assistant});
    throw;
  } catch (...) {
    if (auto const kind = current_kind(); kind == error_kind::stopped || kind == error_kind::model) throw;
    throw error(current_message(), error_kind::model);
  }

  agent_context const& agent_;
  any_model const& model_;
  budget_tracker& budget_;
  quota& requests_;
  model_traits traits_;
};

} // namespace remit::detail
