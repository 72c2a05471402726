#pragma once

#include <remit/core/detail/loose_json.hpp>
#include <remit/core/detail/number.hpp>
#include <remit/core/detail/strings.hpp>
#include <remit/core/text.hpp>
#include <remit/http/detail/quirks.hpp>
#include <remit/http/transport.hpp>
#include <remit/model/model.hpp>

#include <curl/curl.h>

#include <cmath>
#include <ctime>

/// Turns the status and the body of a failed response into an exception.
namespace remit::detail {

/// The server limits how much it is asked. Every request to it should pause.
class rate_limited : public http::transient_error {
public:
  using transient_error::transient_error;
};

/// Returns the message in an error's JSON, or else the start of the text itself. OpenRouter's own message is
/// followed by the cause, which is the provider's error.
inline std::string error_message_in(std::string_view body) try {
  auto value = parse_json(body);
  if (value.is_array() && !value.empty()) value = json(value[0]);
  if (value.contains("error")) value = json(value["error"]);
  auto const as_text = [](json const& part) {
    return part.is_string() ? part.get<std::string>() : dump_json(part);
  };
  auto text = as_text(value.contains("message") ? value["message"] : value);
  if (auto const& cause = field_of(value, "metadata", "raw"); !cause.is_null() && value.contains("message"))
    text += ": " + error_message_in(bounded(as_text(cause), 4 * kibibyte));
  return bounded(text, 2 * kibibyte);
} catch (error const&) {
  return to_utf8(bounded(trim(body), 2 * kibibyte));
}

/// Reads a span such as `2.5s`, `1m30s` or `20 seconds` at the start of `text`, and returns its milliseconds.
inline std::optional<double> span_at(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 5> units{
      {{"ms", 1}, {"milli", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}}};
  auto const take_all = [&](std::string_view letters) {
    auto const taken = text.substr(0, text.find_first_not_of(letters));
    text.remove_prefix(taken.size());
    return taken;
  };
  take_all("\\\": ");
  for (std::optional<double> sum;; take_all(" ")) {
    auto const number = parse_number<double>(take_all("0123456789."));
    take_all(" ");
    auto const word = take_all("abcdefghijklmnopqrstuvwxyz");
    auto const* const unit =
        std::ranges::find_if(units, [&](auto const& each) { return word.starts_with(each.first); });
    if (!number || unit == units.end()) return sum;
    sum = sum.value_or(0) + (*number * unit->second);
  }
}

/// Holds a response that is no success, or an error inside a stream, before its cause is known.
class failed_response : public error {
public:
  failed_response(http::response_head head, std::string_view body)
      : error(cat("HTTP ", head.status, ": ", error_message_in(body))),
        parts_(
            std::make_shared<parts const>(parts{std::move(head), lowercase(body.substr(0, 16 * kibibyte))})) {
  }

  [[nodiscard]] long status() const { return parts_->head.status; }
  [[nodiscard]] bool says(std::string_view phrase) const {
    return parts_->text.find(lowercase(phrase)) != npos;
  }

  /// Tells whether the body has one of the phrases, which are separated by `|`.
  [[nodiscard]] bool says_any(std::string_view phrases) const {
    return std::ranges::any_of(split(phrases, '|'), [this](std::string_view phrase) { return says(phrase); });
  }

  [[nodiscard]] bool is_rate_limit() const { return status() == 429 || says_any(quirks::rate_limit_phrases); }
  [[nodiscard]] bool is_too_long() const {
    return status() == 413 || (!is_rate_limit() && says_any(quirks::too_long_phrases));
  }

  /// Returns the pause that the server asks for: in a header, or else in the body.
  [[nodiscard]] std::optional<std::chrono::milliseconds> retry_after() const {
    auto const pause = [](double milliseconds) {
      return std::chrono::milliseconds(std::lround(milliseconds > 0 ? std::min(milliseconds, 1e9) : 0));
    };
    auto const& [head, text] = *parts_;
    for (auto const& [name, unit] : {std::pair{"retry-after-ms", 1.0}, std::pair{"retry-after", 1000.0}})
      if (auto const number = parse_number<double>(head.header(name))) return pause(*number * unit);
    if (auto const date = curl_getdate(std::string(head.header("retry-after")).c_str(), nullptr); date >= 0)
      return pause(std::difftime(date, std::time(nullptr)) * 1000);
    for (auto const phrase : split(quirks::delay_phrases, '|'))
      if (auto const at = text.find(phrase); at != npos)
        if (auto const span = span_at(std::string_view(text).substr(at + phrase.size()))) return pause(*span);
    return std::nullopt;
  }

  /// Throws `context_error` if the conversation is too long; `transient_error` for 408, 409, 429 and 5xx,
  /// unless a quota is exhausted, and for a 402 that asks for a pause; and otherwise an `error` that says
  /// what to check.
  [[noreturn]] void throw_cause(std::string_view key_advice) const {
    std::string const reason = what();
    auto const code = status();
    auto const pause = retry_after();
    if ((code == 402 && !pause) || says_any(quirks::no_credit_phrases))
      throw error(reason + " (the account's quota is used up)");
    if (is_too_long()) throw context_error(reason);
    if (is_rate_limit() && code >= 429) throw rate_limited(reason, pause);
    if (code == 402 || code == 408 || code == 409 || code >= 500 || says_any(quirks::bad_generation_phrases))
      throw http::transient_error(reason, pause);
    if (code == 401 || code == 403 || says("api key not valid"))
      throw error(cat(reason, " (check the API key)", key_advice.empty() ? "" : ": ", key_advice));
    if (code == 404 || code == 405 || code < 400)
      throw error(reason + " (check the base URL and the model's name)");
    if (says("max_tokens")) throw error(reason + " (set a lower limit on output tokens)");
    if (says("model") && says_any("not exist|not a valid")) throw error(reason + " (check the model's name)");
    throw error(reason);
  }

private:
  struct parts {
    http::response_head head;
    std::string text; ///< The start of the body, in lower case.
  };

  std::shared_ptr<parts const> parts_;
};

} // namespace remit::detail
