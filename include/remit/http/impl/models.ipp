#pragma once

#include <remit/http/detail/anthropic_wire.hpp>
#include <remit/http/detail/chat_wire.hpp>
#include <remit/http/detail/credential.hpp>
#include <remit/http/detail/reply_reader.hpp>
#include <remit/http/detail/responses_wire.hpp>
#include <remit/http/models.hpp>

#include <mutex>
#include <random>

namespace remit::detail {

/// Calls `use` with an object of the format's class.
auto with_wire(http::wire_format format, auto use) {
  if (format == http::wire_format::anthropic) return use(anthropic_wire());
  if (format == http::wire_format::openai_responses) return use(responses_wire());
  return use(chat_wire());
}

/// Calls `attempt` until it returns without a `transient_error`, or until the policy gives up.
model_reply with_retries(http::retry_policy const& policy, cancellation const& cancel, auto attempt) {
  auto backoff = policy.first_pause;
  for (unsigned tries = 1;; ++tries, backoff = std::min(backoff * 2, policy.longest_pause)) {
    try {
      return attempt();
    } catch (http::transient_error const& fault) {
      bool const is_unreachable = dynamic_cast<unreachable const*>(&fault) != nullptr;
      if (tries >= policy.attempts || (is_unreachable && tries >= 2))
        throw error(cat(fault.what(), " (attempts: ", tries, ')'));
      std::random_device source;
      auto const pause =
          fault.retry_after().value_or(backoff * std::uniform_int_distribution(50, 100)(source) / 100);
      if (pause > policy.longest_pause)
        throw error(cat(fault.what(), " (the server asks for a pause of ", pause.count() / 1000, " s)"));
      cancel.sleep_for(pause);
    }
  }
}

} // namespace remit::detail

namespace remit::http {

REMIT_DECL bool is_placeholder(std::string_view key) {
  auto const only = [&](std::string_view letters) { return key.find_first_not_of(letters) == detail::npos; };
  return key.size() < 5 ||
         detail::contains(std::array{"EMPTY", "sk-no-key-required", "sk-1234", "token-abc123"}, key) ||
         (key.size() < 12 && !key.starts_with("sk-") &&
          (only("abcdefghijklmnopqrstuvwxyz-_") || only("0123456789")));
}

struct endpoint::state {
  state(wire_format protocol, endpoint_settings given, transport shared)
      : format(protocol), settings(std::move(given)), connections(std::move(shared)) {
    using namespace detail;
    bool const is_anthropic = format == wire_format::anthropic;
    if (settings.model.empty()) throw error("no model is named");
    bool const is_given = !settings.base_url.empty();
    if (!is_given) settings.base_url = trimmed_variable(base_url_variable(format));
    if (settings.base_url.empty()) settings.base_url = provider_url(format);
    settings.base_url = std::string(trim(settings.base_url));
    std::string_view query = settings.base_url;
    auto base = take_until(query, '?');
    if (!base.starts_with("http://") && !base.starts_with("https://"))
      throw error(
          cat(is_given ? "the base URL" : base_url_variable(format), " must start with http:// or https://"));
    auto const path = with_wire(format, [](auto wire) { return decltype(wire)::path; });
    consume_suffix(base, "/");
    consume_suffix(base, path);
    // Anthropic's own clients take the URL without its version.
    url =
        cat(base, is_anthropic && !base.ends_with("/v1") ? "/v1" : "", path, query.empty() ? "" : "?", query);

    auth = credential_for(format, settings);
    if (!auth.key.empty())
      headers.push_back(cat(is_anthropic ? "x-api-key: " : "Authorization: Bearer ", auth.key));
    if (is_anthropic) headers.emplace_back("anthropic-version: 2023-06-01");
  }

  /// Sends the request, and sends it again without each optional field that the server refuses.
  template <class Wire>
  model_reply exchange(model_request const& turn) {
    for (;;) {
      std::unique_lock lock(mutex);
      auto const left_out = refused;
      lock.unlock();
      detail::wire_request request{settings, turn, left_out};
      detail::reply_reader<Wire> reader(auth.key, !is_placeholder(auth.key));
      try {
        auto const head = connections.send(
            {url, headers, Wire::body(request), settings.timeouts}, turn.cancel,
            [&](response_head const& so_far, std::string_view piece) { return reader.feed(so_far, piece); });
        return std::move(reader).finish(head);
      } catch (detail::unauthorized const& failure) {
        if (auth.advice.empty()) throw;
        throw detail::unauthorized(detail::cat(failure.what(), ": ", auth.advice));
      } catch (detail::bad_request const& failure) {
        // Refusals of `tool_choice` do not all name it.
        auto const blamed = std::ranges::find_if(request.optional_fields, [&](std::string const& name) {
          return failure.names(name) || name == "tool_choice";
        });
        if (blamed == request.optional_fields.end()) throw;
        lock.lock();
        refused.insert(*blamed);
      }
    }
  }

  wire_format format;
  endpoint_settings settings;
  transport connections;
  std::string url;
  detail::credential auth;
  std::vector<std::string> headers{"Content-Type: application/json"};
  std::mutex mutex;
  std::set<std::string> refused;
};

REMIT_DECL endpoint::endpoint(wire_format format, endpoint_settings settings)
    : state_(std::make_shared<state>(format, std::move(settings), transport())) {}

REMIT_DECL endpoint endpoint::with_model(std::string name, model_traits traits) const {
  auto settings = state_->settings;
  settings.model = std::move(name);
  settings.traits = traits;
  auto other = *this;
  other.state_ = std::make_shared<state>(state_->format, std::move(settings), state_->connections);
  return other;
}

REMIT_DECL model_traits endpoint::traits(agent_identity const& /*agent*/) const {
  return state_->settings.traits;
}

REMIT_DECL model_reply endpoint::complete(model_request const& turn) const try {
  auto const exchange = [&](auto wire) { return state_->exchange<decltype(wire)>(turn); };
  return detail::with_retries(state_->settings.retries, turn.cancel,
                              [&] { return detail::with_wire(state_->format, exchange); });
} catch (error& failure) {
  if (failure.kind() == error_kind::stopped) throw;
  failure.add_context(detail::cat("the request to ", state_->settings.model, " failed: "));
  if (failure.kind() == error_kind::model) throw; // A `context_error` keeps its type.
  throw error(failure.what(), error_kind::model);
}

} // namespace remit::http
