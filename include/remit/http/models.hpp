#pragma once

#include <remit/core/config.hpp>
#include <remit/http/transport.hpp>
#include <remit/model/model.hpp>

#include <chrono>
#include <memory>
#include <optional>
#include <string>

namespace remit::http {

enum class wire_format { openai_chat, openai_responses, anthropic };

struct retry_policy {
  unsigned attempts = 5;                      ///< The total. An unreachable server gets at most two.
  std::chrono::milliseconds first_pause{500}; ///< The pause doubles each time, with jitter.
  /// A request fails if the server asks for a longer pause than this.
  std::chrono::milliseconds longest_pause = std::chrono::minutes(2);
};

struct endpoint_settings {
  std::string model{};
  /// The default is the value of the format's `base_url_variable`, or else its `provider_url`.
  std::string base_url{};
  /// The default is the value of the format's `key_variable`, but only if `base_url` has the origin of the
  /// `provider_url` or of the `base_url_variable`. A key that you give here belongs in `run_options::secrets`
  /// too.
  std::optional<std::string> api_key{};
  json extra_body{}; ///< More fields for each request, such as `{"temperature": 0}`.
  /// The default is the server's own limit, or up to 32,000 for Anthropic, which has no default.
  std::uint64_t max_output_tokens = 0;
  model_traits traits{.context_tokens = 200'000};
  http::timeouts timeouts{};
  retry_policy retries{};
  /// Names the variable that holds the key, for any `base_url`, unless there is an `api_key`. Its value
  /// belongs in `run_options::secrets` too.
  std::string api_key_env{};
};

constexpr char const* key_variable(wire_format format) {
  return format == wire_format::anthropic ? "ANTHROPIC_API_KEY" : "OPENAI_API_KEY";
}

constexpr char const* base_url_variable(wire_format format) {
  return format == wire_format::anthropic ? "ANTHROPIC_BASE_URL" : "OPENAI_BASE_URL";
}

constexpr char const* provider_url(wire_format format) {
  return format == wire_format::anthropic ? "https://api.anthropic.com/v1" : "https://api.openai.com/v1";
}

/// Tells whether `key` is a word such as `ollama`, which local servers are given in place of a key. Code may
/// well have such a word in it, so it is no secret.
REMIT_DECL bool is_placeholder(std::string_view key);

/// Calls a model behind an HTTP API, and streams its replies. One object serves any number of agents and runs
/// at once, and its copies share its connections.
class endpoint {
public:
  /// Throws `error` if there is no model name, the URL is not HTTP, or `api_key_env` names a variable that is
  /// not set.
  REMIT_DECL endpoint(wire_format format, endpoint_settings settings);

  /// Returns an endpoint for another model at the same URL, which shares this one's connections.
  [[nodiscard]] REMIT_DECL endpoint with_model(std::string name, model_traits traits) const;

  [[nodiscard]] REMIT_DECL model_reply complete(model_request const& turn) const;
  [[nodiscard]] REMIT_DECL model_traits traits(agent_identity const& agent) const;

private:
  struct state;
  std::shared_ptr<state> state_;
};

/// Makes an endpoint for Chat Completions, which most other servers speak too.
inline endpoint openai_chat(endpoint_settings settings) {
  return {wire_format::openai_chat, std::move(settings)};
}
/// Makes an endpoint for Responses, which OpenAI's own reasoning models need for tools.
inline endpoint openai_responses(endpoint_settings settings) {
  return {wire_format::openai_responses, std::move(settings)};
}
/// Makes an endpoint for Anthropic's Messages.
inline endpoint anthropic(endpoint_settings settings) {
  return {wire_format::anthropic, std::move(settings)};
}

} // namespace remit::http

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/http/impl/models.ipp>
#endif
