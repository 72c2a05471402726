#pragma once

#include <remit/http/detail/anthropic_wire.hpp>
#include <remit/http/detail/chat_wire.hpp>
#include <remit/http/detail/credential.hpp>
#include <remit/http/detail/reply_reader.hpp>
#include <remit/http/detail/responses_wire.hpp>
#include <remit/http/models.hpp>

#include <mutex>

namespace remit::detail {

template <class Use>
auto with_wire(http::wire_format format, Use use) {
  if (format == http::wire_format::anthropic) return use(std::type_identity<anthropic_wire>());
  if (format == http::wire_format::openai_responses) return use(std::type_identity<responses_wire>());
  return use(std::type_identity<chat_wire>());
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
  state(wire_format speaks, endpoint_settings given, std::shared_ptr<transport const> shared)
      : format(speaks), settings(std::move(given)), connections(std::move(shared)) {
    using namespace detail;
    bool const is_anthropic = format == wire_format::anthropic;
    if (settings.model.empty()) throw error("no model is named");
    bool const is_given = !settings.base_url.empty();
    if (!is_given) settings.base_url = trimmed_variable(base_url_variable(format));
    if (settings.base_url.empty()) settings.base_url = maker_url(format);
    settings.base_url = std::string(trim(settings.base_url));
    std::string_view query = settings.base_url;
    auto base = take_until(query, '?');
    if (!base.starts_with("http://") && !base.starts_with("https://"))
      throw error(
          cat(is_given ? "the base URL" : base_url_variable(format), " must start with http:// or https://"));
    auto const path = with_wire(format, [](auto wire) { return decltype(wire)::type::path; });
    consume_suffix(base, "/");
    consume_suffix(base, path);
    // Anthropic's own clients take the URL without its version.
    url =
        cat(base, is_anthropic && !base.ends_with("/v1") ? "/v1" : "", path, query.empty() ? "" : "?", query);

    sent = credential_for(format, settings);
    if (!sent.key.empty())
      headers.push_back(cat(is_anthropic ? "x-api-key: " : "Authorization: Bearer ", sent.key));
    if (is_anthropic) headers.emplace_back("anthropic-version: 2023-06-01");
  }

  /// One try, and one more for each optional field that the server turns out to refuse.
  template <class Wire>
  model_reply exchange(model_request const& turn) {
    for (;;) {
      std::unique_lock lock(mutex);
      auto const left_out = refused;
      lock.unlock();
      detail::wire_request request{settings, turn, left_out};
      detail::reply_reader<Wire> reader(sent.key, !is_placeholder(sent.key));
      try {
        auto const head = connections->send(
            {url, headers, Wire::body(request), settings.timeouts}, turn.cancel,
            [&](response_head const& so_far, std::string_view piece) { return reader.feed(so_far, piece); });
        return std::move(reader).finish(head);
      } catch (unauthorized const& failure) {
        if (sent.advice.empty()) throw;
        throw unauthorized(detail::cat(failure.what(), ": ", sent.advice));
      } catch (bad_request const& failure) {
        // Refusals of `tool_choice` do not all name it.
        auto const blamed = std::ranges::find_if(request.offered, [&](std::string const& name) {
          return failure.names(name) || name == "tool_choice";
        });
        if (blamed == request.offered.end()) throw;
        lock.lock();
        refused.insert(*blamed);
      }
    }
  }

  wire_format format;
  endpoint_settings settings;
  std::shared_ptr<transport const> connections;
  std::string url;
  detail::credential sent;
  std::vector<std::string> headers{"Content-Type: application/json"};
  std::mutex mutex;
  std::set<std::string> refused;
};

REMIT_DECL endpoint::endpoint(wire_format format, endpoint_settings settings)
    : state_(std::make_shared<state>(format, std::move(settings), std::make_shared<transport const>())) {}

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

REMIT_DECL model_reply endpoint::complete(model_request const& turn) const {
  auto& self = *state_;
  model_reply reply;
  try {
    with_retries(self.settings.retries, turn.cancel, [&] {
      reply = detail::with_wire(
          self.format, [&](auto wire) { return self.exchange<typename decltype(wire)::type>(turn); });
    });
  } catch (stopped_error const&) {
    throw;
  } catch (error& failure) {
    failure.add_context(detail::cat("the request to ", self.settings.model, " failed: "));
    throw;
  }
  return reply;
}

} // namespace remit::http
