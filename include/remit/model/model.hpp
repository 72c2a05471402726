#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/identity.hpp>
#include <remit/model/message.hpp>

#include <chrono>
#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace remit {

/// Holds the input of one turn. It is valid only during the call.
struct model_request {
  agent_identity const& agent;
  std::span<message const> messages;
  std::span<tool_spec const> tools;
  cancellation const& cancel;
  std::string_view wanted_tool{}; ///< A tool to make the model call, if that can be done.
  std::function<void(std::string const& reason, std::chrono::milliseconds pause)> on_retry{};

  /// Tells the run that the model will be asked again after `pause`. Call it on the thread of `complete`.
  void report_retry(std::string const& reason, std::chrono::milliseconds pause = {}) const {
    if (on_retry) on_retry(reason, pause);
  }
};

/// Holds the prices of a million tokens, in any one currency. Cached tokens cost as much as input, unless
/// they have a price of their own.
struct token_prices {
  double input = 0;
  double output = 0;
  std::optional<double> cache_read{};
  std::optional<double> cache_write{};

  [[nodiscard]] double cost_of(token_usage const& used) const {
    auto const at = [](std::uint64_t tokens, double price) {
      return static_cast<double>(tokens) * price / 1e6;
    };
    return at(used.uncached_tokens(), input) + at(used.output_tokens, output) +
           at(used.cache_read_tokens, cache_read.value_or(input)) +
           at(used.cache_write_tokens, cache_write.value_or(input));
  }
};

/// Holds what a model may say about itself.
struct model_traits {
  /// A conversation that nears this size continues from a summary. Zero means that the size is not known.
  std::uint64_t context_tokens = 0;
  std::optional<token_prices> prices{};
};

/// Reports that a conversation is too long. The model that throws it is then sent a shorter one.
class context_error : public error {
public:
  explicit context_error(std::string const& reason) : error(reason, error_kind::model) {}
};

/// Reports that the provider withheld its reply. The turn is still billed, so the run counts its usage.
class refusal_error : public error {
public:
  refusal_error(std::string const& reason, token_usage usage)
      : error(reason, error_kind::model), usage_(usage) {}

  [[nodiscard]] token_usage usage() const { return usage_; }

private:
  token_usage usage_;
};

struct model_reply {
  std::string text{};
  std::vector<tool_call> calls{};
  token_usage usage{};
  bool cut_short = false; ///< The reply hit a token limit, so none of its calls is run.
  json extra{};           ///< Data that comes back in `message::extra`.
  token_usage overhead{}; ///< The usage of any further requests that this turn took.
};

/// Anything that can take a turn in a conversation. It may also have `model_traits traits(agent_identity
/// const&)`.
///
/// Laws: `complete` may be called from several threads at once. It ends soon after `request.cancel` says
/// so. It reports failure by throwing, which fails that one agent.
template <class T>
concept chat_model = requires(T& model, model_request const& request) {
  { model.complete(request) } -> std::convertible_to<model_reply>;
};

/// Holds any model behind one type. It refers to an lvalue, which must outlive it, and owns an rvalue. Copies
/// share the model.
class any_model {
public:
  template <class Model>
    requires(!std::same_as<std::remove_cvref_t<Model>, any_model> && chat_model<Model>)
  any_model(Model&& model) { // NOLINT(bugprone-forwarding-reference-overload): it is constrained.
    std::shared_ptr<std::remove_reference_t<Model>> held;
    if constexpr (std::is_reference_v<Model>)
      held = {held, &model}; // This aliases an empty pointer, and so owns nothing.
    else
      held = std::make_shared<Model>(std::forward<Model>(model));
    complete_ = [held](model_request const& request) -> model_reply { return held->complete(request); };
    if constexpr (requires(agent_identity agent) { held->traits(agent); })
      traits_ = [held](agent_identity const& agent) -> model_traits { return held->traits(agent); };
  }

  [[nodiscard]] model_reply complete(model_request const& request) const { return complete_(request); }
  [[nodiscard]] model_traits traits(agent_identity const& agent) const {
    return traits_ ? traits_(agent) : model_traits{};
  }

private:
  std::function<model_reply(model_request const&)> complete_;
  std::function<model_traits(agent_identity const&)> traits_;
};

} // namespace remit
