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
    auto reply = complete({agent_.who(), messages, tools, agent_.cancel, wanted_tool});

    reply.text = to_utf8(reply.text);
    bool const is_estimated = reply.usage.total() == 0;
    if (is_estimated)
      reply.usage = {tokens, tokens_in(size_of(message{.text = reply.text, .calls = reply.calls}))};
    events::turn_cost const cost{reply.usage, prices.cost_of(reply.usage), is_estimated};
    budget_.add({reply.usage.total(), prices.cost_of(reply.usage)});
    return {std::move(reply), cost};
  }

private:
  /// Calls the model. Whatever it throws becomes an error of the kind `model`, except a `stopped_error`.
  [[nodiscard]] model_reply complete(model_request const& request) const try {
    return model_.complete(request);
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
