#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/identity.hpp>
#include <remit/model/message.hpp>

#include <concepts>
#include <functional>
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
};

struct model_reply {
  std::string text{};
  std::vector<tool_call> calls{};
  token_usage usage{};
  bool cut_short = false; ///< It hit a token limit, so none of its calls is run.
  json extra{};           ///< Comes back in `message::extra`.
};

/// Anything that can take a turn in a conversation.
///
/// Laws: `complete` may be called from several threads at once. It ends soon after `request.cancel` says
/// so. It reports failure by throwing, which fails that one agent.
template <class T>
concept chat_model = requires(T& model, model_request const& request) {
  { model.complete(request) } -> std::convertible_to<model_reply>;
};

namespace detail {

using model_ref = std::function<model_reply(model_request const&)>;

model_ref refer_to(chat_model auto& model) {
  return [&model](model_request const& request) -> model_reply { return model.complete(request); };
}

} // namespace detail
} // namespace remit
