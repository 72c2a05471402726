#pragma once

#include <remit/core/config.hpp>
#include <remit/http/transport.hpp>
#include <remit/model/model.hpp>

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace remit::http {

enum class wire_format { openai_chat, openai_responses, anthropic };

struct retry_policy {
  unsigned attempts = 5;                      ///< The total. An unreachable server gets at most two.
  std::chrono::milliseconds first_pause{500}; ///< The pause doubles each time, with jitter.
  /// A request fails if the server asks for a longer pause than this.
  std::chrono::milliseconds longest_pause = std::chrono::minutes(2);
  /// A request that meets a rate limit goes on past its `attempts`, unless that is 1, until it has waited
  /// this long. Such limits usually last up to a minute.
  std::chrono::milliseconds rate_limit_wait = std::chrono::seconds(90);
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
  /// How hard the model should think, such as `low` or `high`. The server knows which levels it has.
  std::string effort{};
  /// More lines of the form `Name: value`. Each replaces any earlier header of its name, such as remit's own.
  /// What `secrets_in_headers` finds in them belongs in `run_options::secrets` too.
  std::vector<std::string> headers{};
  std::filesystem::path ca_bundle{}; ///< The certificates to trust, as in `request::ca_bundle`.
  /// Returns a bearer token, which takes the place of any key. It is called before each request, by one
  /// thread at a time, and should keep a token until that expires. After a 401 it is called once more, with
  /// true.
  std::function<std::string(bool was_refused)> token{};
};

/// This variable holds a bearer token, which goes to the same servers as `ANTHROPIC_API_KEY`.
inline constexpr char const* anthropic_token_variable = "ANTHROPIC_AUTH_TOKEN";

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

/// Returns the values in these headers that may be secret: any under a name such as `X-Api-Key`, and any that
/// looks like a token. Words and URLs are not among them, since files may well have those in them.
REMIT_DECL std::vector<std::string> secrets_in_headers(std::vector<std::string> const& headers);

/// Calls a model behind an HTTP API, and streams its replies. One object serves any number of agents and runs
/// at once, and its copies share its connections and its pauses for a rate limit.
class endpoint {
public:
  /// Throws `error` if there is no model name, the URL is not HTTP, a header is malformed, or `api_key_env`
  /// names a variable that is not set.
  REMIT_DECL endpoint(wire_format format, endpoint_settings settings);

  /// Returns an endpoint for another model at the same URL, which shares this one's connections and pauses.
  [[nodiscard]] REMIT_DECL endpoint with_model(std::string name, model_traits traits) const;
  /// Returns an endpoint that differs only in its `effort`, and shares the same.
  [[nodiscard]] REMIT_DECL endpoint with_effort(std::string effort) const;

  [[nodiscard]] REMIT_DECL model_reply complete(model_request const& turn) const;
  [[nodiscard]] REMIT_DECL model_traits traits(agent_identity const& agent) const;

private:
  class state;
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
