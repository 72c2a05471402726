#pragma once

#include <remit/core/cancellation.hpp>
#include <remit/core/config.hpp>
#include <remit/http/transport.hpp>

#include <chrono>
#include <functional>
#include <string_view>

namespace remit::http {

struct retry_policy {
  unsigned attempts = 5;                      ///< In all. An unreachable server gets two.
  std::chrono::milliseconds first_pause{500}; ///< It doubles each time, with jitter.
  std::chrono::milliseconds longest_pause =
      std::chrono::minutes(2); ///< A server that asks for more has failed.
};

/// Calls `attempt` until it ends without a `passing_fault`, or the policy gives up.
REMIT_DECL void with_retries(retry_policy const& policy, cancellation const& cancel,
                             std::function<void()> const& attempt);

/// The server does not take the request as it is written.
class bad_request : public error {
public:
  bad_request(std::string const& reason, std::string_view body)
      : error(reason), body_(std::make_shared<std::string const>(body)) {}

  [[nodiscard]] bool names(std::string_view field) const { return body_->find(field) != std::string::npos; }

private:
  std::shared_ptr<std::string const> body_;
};

/// The server wants a key, or refuses the one that it was sent.
class unauthorized : public error {
public:
  using error::error;
};

/// Throws for a reply that is not a success: `context_error` if the conversation is too long; `passing_fault`
/// for 408, 409, 429 and 5xx, unless a quota is exhausted, and for a 402 with `Retry-After`; and otherwise an
/// `error` that says what to check.
[[noreturn]] REMIT_DECL void throw_for(response_head const& head, std::string_view body);

} // namespace remit::http

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/http/impl/retry.ipp>
#endif
