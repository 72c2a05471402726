#pragma once

#include <remit/core/detail/number.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/core/json.hpp>
#include <remit/core/text.hpp>
#include <remit/http/retry.hpp>
#include <remit/model/model.hpp>

#include <curl/curl.h>

#include <ctime>
#include <random>

namespace remit::detail {

inline std::optional<std::chrono::milliseconds> pause_asked_by(http::response_head const& head) {
  auto const pause = [](double milliseconds) {
    return std::chrono::milliseconds(static_cast<long>(milliseconds > 0 ? std::min(milliseconds, 1e9) : 0));
  };
  for (auto const& [name, unit] : {std::pair{"retry-after-ms", 1.0}, std::pair{"retry-after", 1000.0}}) {
    if (auto const number = detail::number_in<double>(head.header(name))) return pause(*number * unit);
  }
  auto const date = curl_getdate(std::string(head.header("retry-after")).c_str(), nullptr);
  if (date < 0) return std::nullopt;
  return pause(std::difftime(date, std::time(nullptr)) * 1000);
}

/// No two servers say this alike, and most have no code for it.
inline constexpr std::array too_long_phrases{"context_length_exceeded", "context length",
                                             "context window",          "context size",
                                             "context limit",           "exceed_context_size",
                                             "prompt is too long",      "prompt too long",
                                             "input is too long",       "maximum number of tokens allowed",
                                             "maximum model length"};
inline constexpr std::array no_credit_phrases{"insufficient_quota",   "credit_balance",
                                              "credit balance",       "spend_limit",
                                              "usage_limit_exceeded", "api usage limits"};

/// The message in an error's JSON, or else the start of the text itself.
inline std::string complaint_in(std::string_view body) {
  try {
    auto value = parse_json(body);
    if (value.is_array() && !value.empty()) value = json(value[0]);
    for (auto const* const field : {"error", "message"})
      if (value.contains(field)) value = json(value[field]);
    return bounded(value.is_string() ? value.get<std::string>() : dump_json(value), 2 * kibibyte);
  } catch (error const&) {
    return to_utf8(bounded(trim(body), 2 * kibibyte));
  }
}

} // namespace remit::detail

namespace remit::http {

REMIT_DECL void with_retries(retry_policy const& policy, cancellation const& cancel,
                             std::function<void()> const& attempt) {
  auto backoff = policy.first_pause;
  for (unsigned tries = 1;; ++tries, backoff = std::min(backoff * 2, policy.longest_pause)) {
    try {
      return attempt();
    } catch (passing_fault const& fault) {
      auto const most = dynamic_cast<unreachable const*>(&fault) != nullptr ? std::min(policy.attempts, 2U)
                                                                            : policy.attempts;
      if (tries >= most) throw error(detail::cat(fault.what(), " (attempts: ", tries, ')'));
      std::random_device source;
      auto const pause =
          fault.retry_after().value_or(backoff * std::uniform_int_distribution(50, 100)(source) / 100);
      if (pause > policy.longest_pause)
        throw error(
            detail::cat(fault.what(), " (the server asks for a pause of ", pause.count() / 1000, " s)"));
      cancel.sleep_for(pause);
    }
  }
}

REMIT_DECL void throw_for(response_head const& head, std::string_view body) {
  auto const status = head.status;
  auto const reason = detail::cat("HTTP ", status, ": ", detail::complaint_in(body));
  auto const says = [lower = detail::lowercase(body.substr(0, 16 * detail::kibibyte))](char const* phrase) {
    return lower.find(phrase) != detail::npos;
  };
  auto const pause = detail::pause_asked_by(head);
  if ((status == 402 && !pause) || std::ranges::any_of(detail::no_credit_phrases, says))
    throw error(reason + " (the account's quota is used up)");
  if (status == 413 || (status != 429 && std::ranges::any_of(detail::too_long_phrases, says)))
    throw context_error(reason);
  if (status == 402 || status == 408 || status == 409 || status == 429 || status >= 500)
    throw passing_fault(reason, pause);
  if (status == 401 || status == 403 || says("api key not valid"))
    throw unauthorized(reason + " (check the API key)");
  if (status == 404 || status == 405 || status < 400)
    throw error(reason + " (check the base URL and the model's name)");
  if (says("max_tokens")) throw bad_request(reason + " (set a lower limit on output tokens)", body);
  if (says("model") && (says("not exist") || says("not a valid")))
    throw bad_request(reason + " (check the model's name)", body);
  throw bad_request(reason, body);
}

} // namespace remit::http
