#pragma once

#include <remit/core/detail/number.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/core/json.hpp>
#include <remit/core/text.hpp>
#include <remit/http/transport.hpp>
#include <remit/model/model.hpp>

#include <curl/curl.h>

#include <ctime>

/// Turns the status and the body of a failed response into an exception.
namespace remit::detail {

/// The server rejects the request as it is written.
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

inline std::optional<std::chrono::milliseconds> retry_after_of(http::response_head const& head) {
  auto const pause = [](double milliseconds) {
    return std::chrono::milliseconds(static_cast<long>(milliseconds > 0 ? std::min(milliseconds, 1e9) : 0));
  };
  for (auto const& [name, unit] : {std::pair{"retry-after-ms", 1.0}, std::pair{"retry-after", 1000.0}})
    if (auto const number = parse_number<double>(head.header(name))) return pause(*number * unit);
  auto const date = curl_getdate(std::string(head.header("retry-after")).c_str(), nullptr);
  if (date < 0) return std::nullopt;
  return pause(std::difftime(date, std::time(nullptr)) * 1000);
}

/// These phrases mean that the conversation is too long. Servers word that differently, and most have no code
/// for it.
inline constexpr std::array too_long_phrases{"context_length_exceeded", "context length",
                                             "context window",          "context size",
                                             "context limit",           "exceed_context_size",
                                             "prompt is too long",      "prompt too long",
                                             "input is too long",       "maximum number of tokens allowed",
                                             "maximum model length"};
inline constexpr std::array no_credit_phrases{"insufficient_quota",   "credit_balance",
                                              "credit balance",       "spend_limit",
                                              "usage_limit_exceeded", "api usage limits"};

/// Returns the message in an error's JSON, or else the start of the text itself.
inline std::string error_message_in(std::string_view body) try {
  auto value = parse_json(body);
  if (value.is_array() && !value.empty()) value = json(value[0]);
  for (auto const* const field : {"error", "message"})
    if (value.contains(field)) value = json(value[field]);
  return bounded(value.is_string() ? value.get<std::string>() : dump_json(value), 2 * kibibyte);
} catch (error const&) {
  return to_utf8(bounded(trim(body), 2 * kibibyte));
}

/// Throws for a reply that is not a success: `context_error` if the conversation is too long;
/// `transient_error` for 408, 409, 429 and 5xx, unless a quota is exhausted, and for a 402 with
/// `Retry-After`; and otherwise an `error` that says what to check.
[[noreturn]] inline void throw_for(http::response_head const& head, std::string_view body) {
  auto const status = head.status;
  auto const reason = cat("HTTP ", status, ": ", error_message_in(body));
  auto const says = [lower = lowercase(body.substr(0, 16 * kibibyte))](char const* phrase) {
    return lower.find(phrase) != npos;
  };
  auto const pause = retry_after_of(head);
  if ((status == 402 && !pause) || std::ranges::any_of(no_credit_phrases, says))
    throw error(reason + " (the account's quota is used up)");
  if (status == 413 || (status != 429 && std::ranges::any_of(too_long_phrases, says)))
    throw context_error(reason);
  if (status == 402 || status == 408 || status == 409 || status == 429 || status >= 500)
    throw http::transient_error(reason, pause);
  if (status == 401 || status == 403 || says("api key not valid"))
    throw unauthorized(reason + " (check the API key)");
  if (status == 404 || status == 405 || status < 400)
    throw error(reason + " (check the base URL and the model's name)");
  if (says("max_tokens")) throw bad_request(reason + " (set a lower limit on output tokens)", body);
  if (says("model") && (says("not exist") || says("not a valid")))
    throw bad_request(reason + " (check the model's name)", body);
  throw bad_request(reason, body);
}

} // namespace remit::detail
