#pragma once

#include <remit/core/config.hpp>
#include <remit/core/environment.hpp>
#include <remit/http/retry.hpp>
#include <remit/http/transport.hpp>
#include <remit/model/model.hpp>

#include <string>

namespace remit::http {

struct openai_settings {
  std::string model{};
  std::string base_url = "https://api.openai.com/v1";
  std::string api_key = environment_variable("OPENAI_API_KEY"); ///< A local server needs none.
  json extra_body{}; ///< More fields for each request, such as `{"temperature": 0}`.
  http::timeouts timeouts{};
  retry_policy retries{};
};

/// A model behind OpenAI's Chat Completions API or a server like it, with replies streamed. One object
/// serves any number of agents and runs at once.
class openai_chat {
public:
  /// Throws `error` if there is no model name, or the URL is not HTTP.
  REMIT_DECL explicit openai_chat(openai_settings settings);

  [[nodiscard]] REMIT_DECL model_reply complete(model_request const& turn) const;

private:
  openai_settings settings_;
  std::string url_;
  transport transport_;
};

} // namespace remit::http

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/http/impl/openai_chat.ipp>
#endif
