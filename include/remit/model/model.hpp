#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/identity.hpp>
#include <remit/model/message.hpp>

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace remit {

/// One turn's input. It is valid only during the call.
struct model_request {
  agent_identity const& agent;
  std::span<message const> messages;
  std::span<tool_spec const> tools;
  cancellation const& cancel;
  std::string_view wanted_tool{}; ///< A tool to make the model call, if that can be done.
};

/// Prices of a million tokens, in any one currency. Cached tokens cost as input unless they have their own.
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

/// What a model may say about itself.
struct model_traits {
  std::uint64_t context_tokens =
      0; ///< A conversation near this goes on from a summary. 0 if it is not known.
  std::optional<token_prices> prices{};
};

/// A model throws this for a conversation that is too long, and is then sent a shorter one.
class context_error : public error {
public:
  explicit context_error(std::string const& reason) : error(reason, error_kind::model) {}
};

struct model_reply {
  std::string text{};
  std::vector<tool_call> calls{};
  token_usage usage{};
  bool cut_short = false; ///< It hit a token limit, so none of its calls is run.
  json extra{};           ///< Comes back in `message::extra`.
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

/// Any model, as one type. It refers to an lvalue, which must outlive it, and owns an rvalue. Copies share.
class any_model {
public:
  template <class Model>
    requires(!std::same_as<std::remove_cvref_t<Model>, any_model> && chat_model<Model>)
  any_model(Model&& model) { // NOLINT(bugprone-forwarding-reference-overload): it is constrained.
    using plain = std::remove_reference_t<Model>;
    plain* held = nullptr;
    if constexpr (std::is_reference_v<Model>) {
      held = &model;
    } else {
      auto owned = std::make_shared<plain>(std::forward<Model>(model));
      held = owned.get();
      owner_ = std::move(owned);
    }
    complete_ = [held](model_request const& request) -> model_reply { return held->complete(request); };
    if constexpr (requires(agent_identity agent) { held->traits(agent); })
      traits_ = [held](agent_identity const& agent) -> model_traits { return held->traits(agent); };
  }

  [[nodiscard]] model_reply complete(model_request const& request) const { return complete_(request); }
  [[nodiscard]] model_traits traits(agent_identity const& agent) const {
    return traits_ ? traits_(agent) : model_traits{};
  }

private:
  std::shared_ptr<void const> owner_;
  std::function<model_reply(model_request const&)> complete_;
  std::function<model_traits(agent_identity const&)> traits_;
};

} // namespace remit
