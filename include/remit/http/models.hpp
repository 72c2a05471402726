#pragma once

#include <remit/core/config.hpp>
#include <remit/http/retry.hpp>
#include <remit/http/transport.hpp>
#include <remit/model/model.hpp>

#include <memory>
#include <optional>
#include <string>

namespace remit::http {

enum class wire_format { openai_chat, openai_responses, anthropic };

struct endpoint_settings {
  std::string model{};
  std::string base_url{}; ///< By default, that of the format's maker.
  /// By default, from the format's `key_variable`. A local server needs none. One that you give here belongs
  /// in `run_options::secrets` too.
  std::optional<std::string> api_key{};
  json extra_body{}; ///< More fields for each request, such as `{"temperature": 0}`.
  std::uint64_t max_output_tokens =
      0; ///< By default the server's, or up to 32,000 for Anthropic, which has none.
  model_traits traits{.context_tokens = 200'000};
  http::timeouts timeouts{};
  retry_policy retries{};
};

constexpr char const* key_variable(wire_format format) {
  return format == wire_format::anthropic ? "ANTHROPIC_API_KEY" : "OPENAI_API_KEY";
}

/// A model behind an HTTP API, with replies streamed. One object serves any number of agents and runs at
/// once, and its copies share its connections.
class endpoint {
public:
  /// Throws `error` if there is no model name, or the URL is not HTTP.
  REMIT_DECL endpoint(wire_format format, endpoint_settings settings);

  /// Another model at the same place, over the same connections.
  [[nodiscard]] REMIT_DECL endpoint with_model(std::string name, model_traits traits) const;

  [[nodiscard]] REMIT_DECL model_reply complete(model_request const& turn) const;
  [[nodiscard]] REMIT_DECL model_traits traits(agent_identity const& agent) const;

private:
  struct state;
  std::shared_ptr<state> state_;
};

/// Chat Completions, which most other servers speak too.
inline endpoint openai_chat(endpoint_settings settings) {
  return {wire_format::openai_chat, std::move(settings)};
}
/// Responses, which OpenAI's own reasoning models need for tools.
inline endpoint openai_responses(endpoint_settings settings) {
  return {wire_format::openai_responses, std::move(settings)};
}
/// Anthropic's Messages.
inline endpoint anthropic(endpoint_settings settings) {
  return {wire_format::anthropic, std::move(settings)};
}

} // namespace remit::http

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/http/impl/models.ipp>
#endif
