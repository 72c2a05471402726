#pragma once

#include <remit/http/detail/anthropic_wire.hpp>
#include <remit/http/detail/chat_wire.hpp>
#include <remit/http/detail/credential.hpp>
#include <remit/http/detail/reply_reader.hpp>
#include <remit/http/detail/responses_wire.hpp>
#include <remit/http/detail/retries.hpp>
#include <remit/http/models.hpp>

#include <mutex>

namespace remit::detail {

/// Calls `use` with an object of the format's class.
auto with_wire(http::wire_format format, auto use) {
  if (format == http::wire_format::anthropic) return use(anthropic_wire());
  if (format == http::wire_format::openai_responses) return use(responses_wire());
  return use(chat_wire());
}

/// Returns the URL that requests go to, and puts the base URL in `settings` if that has none.
inline std::string resolve_url(http::wire_format format, http::endpoint_settings& settings) {
  bool const is_given = !settings.base_url.empty();
  if (!is_given) settings.base_url = trimmed_variable(base_url_variable(format));
  if (settings.base_url.empty()) settings.base_url = provider_url(format);
  settings.base_url = std::string(trim(settings.base_url));
  std::string_view query = settings.base_url;
  auto base = take_until(query, '?');
  if (!base.starts_with("http://") && !base.starts_with("https://"))
    throw error(
        cat(is_given ? "the base URL" : base_url_variable(format), " must start with http:// or https://"));
  auto const path = with_wire(format, []<class Wire>(Wire const&) { return Wire::path; });
  consume_suffix(base, "/");
  consume_suffix(base, path);
  // Anthropic's own clients take the URL without its version.
  bool const lacks_version = format == http::wire_format::anthropic && !base.ends_with("/v1");
  return cat(base, lacks_version ? "/v1" : "", path, query.empty() ? "" : "?", query);
}

/// Holds what the models at one endpoint share.
struct server_link {
  http::transport connections;
  shared_pause pause;
  std::mutex token_mutex;
};

} // namespace remit::detail

namespace remit::http {

REMIT_DECL bool is_placeholder(std::string_view key) {
  auto const only = [&](std::string_view letters) { return key.find_first_not_of(letters) == detail::npos; };
  return key.size() < 5 ||
         detail::contains(std::array{"EMPTY", "sk-no-key-required", "sk-1234", "token-abc123"}, key) ||
         (key.size() < 12 && !key.starts_with("sk-") &&
          (only("abcdefghijklmnopqrstuvwxyz-_") || only("0123456789")));
}

REMIT_DECL std::vector<std::string> secrets_in_headers(std::vector<std::string> const& headers) {
  using namespace detail;
  std::vector<std::string> secrets;
  for (std::string_view line : headers) {
    auto const name = lowercase(take_until(line, ':'));
    auto const is_named = [&](std::string_view words) {
      return std::ranges::any_of(split(words, ' '),
                                 [&](std::string_view word) { return name.find(word) != npos; });
    };
    auto const value = trim(line);
    auto const last_word = value.substr(value.rfind(' ') + 1); // A scheme such as `Bearer` may come first.
    bool const looks_like_token =
        last_word.size() >= 8 && last_word.find("://") == npos &&
        last_word.substr(1).find_first_not_of("abcdefghijklmnopqrstuvwxyz-_.") != npos &&
        !is_named("beta version user-agent content- accept");
    if (!looks_like_token && !is_named("key token auth secret cookie pass signature credential")) continue;
    for (auto const part : {value, last_word})
      if (!is_placeholder(part) && !contains(secrets, part)) secrets.emplace_back(part);
  }
  return secrets;
}

class endpoint::state {
public:
  state(wire_format format, endpoint_settings settings, std::shared_ptr<detail::server_link> link)
      : format_(format), settings_(std::move(settings)), link_(std::move(link)) {
    if (settings_.model.empty()) throw error("no model is named");
    url_ = detail::resolve_url(format_, settings_);
    credential_ = detail::credential_for(format_, settings_);
    std::ranges::for_each(settings_.headers, detail::check_header);
  }

  [[nodiscard]] endpoint_settings const& settings() const { return settings_; }

  /// Returns a state for the same server, with the settings that `change` makes.
  [[nodiscard]] std::shared_ptr<state> with(auto change) const {
    auto changed = settings_;
    change(changed);
    return std::make_shared<state>(format_, std::move(changed), link_);
  }

  model_reply complete(model_request const& turn) {
    token_usage overhead;
    auto reply = detail::with_retries(settings_.retries, link_->pause, turn, [&] {
      auto got = exchange(turn);
      if (!got.lacks_call || is_whole_answer(turn, got.reply, overhead)) return std::move(got.reply);
      overhead += got.reply.usage;
      throw transient_error("the reply says that it ends in a tool call, but has none");
    });
    reply.overhead = overhead;
    return reply;
  }

private:
  struct received {
    model_reply reply;
    bool lacks_call = false;
  };

  /// Asks the model whether it meant no call. Some servers announce a call after every answer, and others
  /// lose one, so only the model can tell an answer from half a turn.
  bool is_whole_answer(model_request const& turn, model_reply const& reply, token_usage& overhead) {
    if (format_ != wire_format::openai_chat || detail::trim(reply.text).empty()) return false;
    std::vector messages(turn.messages.begin(), turn.messages.end());
    messages.push_back({speaker::assistant, reply.text, {}, "", reply.extra});
    messages.push_back({speaker::user,
                        "No tool call arrived with your last message. If you made none, reply with "
                        "just the word NONE. If you made one, reply with just the word LOST."});
    auto const answer = exchange({turn.agent, messages, turn.tools, turn.cancel, {}, turn.on_retry}).reply;
    overhead += answer.usage;
    auto word = detail::lowercase(answer.text);
    std::erase_if(word, std::not_fn(detail::is_alphanumeric));
    return answer.calls.empty() && word == "none";
  }

  /// Sends the request. Sends it again without each feature that the server refuses, and once with a new
  /// token.
  received exchange(model_request const& turn) {
    std::unique_lock lock(mutex_);
    auto refused = refused_;
    lock.unlock();
    auto auth = current_credential(false);
    for (bool may_refresh = settings_.token != nullptr;;) {
      detail::wire_request request{settings_, turn, refused};
      try {
        auto got =
            detail::with_wire(format_, [&]<class Wire>(Wire const&) { return send<Wire>(request, auth); });
        // Only a success shows that the right features were blamed.
        lock.lock();
        refused_.merge(refused);
        return got;
      } catch (detail::failed_response const& failure) {
        if (failure.status() == 401 && std::exchange(may_refresh, false))
          auth = current_credential(true);
        else if (auto blamed = request.features.blame(failure, request.offer.tools()); !blamed.empty())
          refused.merge(blamed);
        else
          failure.throw_cause(auth.advice);
        turn.report_retry(failure.what());
      }
    }
  }

  template <class Wire>
  received send(detail::wire_request& request, detail::credential const& auth) const {
    auto secrets = secrets_in_headers(settings_.headers);
    if (!is_placeholder(auth.token)) secrets.push_back(auth.token);
    detail::reply_reader<Wire> reader(auth.key, !is_placeholder(auth.key), std::move(secrets));
    auto reply = reader.finish(link_->connections.send(
        {url_, detail::headers_for(format_, settings_, auth), Wire::body(request), settings_.timeouts, "",
         settings_.ca_bundle.string()},
        request.turn.cancel,
        [&](response_head const& so_far, std::string_view piece) { return reader.feed(so_far, piece); }));
    for (auto& call : reply.calls) request.offer.restore(call);
    return {std::move(reply), reader.lacks_call()};
  }

  [[nodiscard]] detail::credential current_credential(bool was_refused) const {
    if (!settings_.token) return credential_;
    std::scoped_lock const lock(link_->token_mutex);
    return {"", "the token came from the callback", std::string(detail::trim(settings_.token(was_refused)))};
  }

  wire_format format_;
  endpoint_settings settings_;
  std::shared_ptr<detail::server_link> link_;
  std::string url_;
  detail::credential credential_;
  std::mutex mutex_;
  std::set<std::string> refused_; ///< The keys of the features that the server refuses for this model.
};

REMIT_DECL endpoint::endpoint(wire_format format, endpoint_settings settings)
    : state_(std::make_shared<state>(format, std::move(settings), std::make_shared<detail::server_link>())) {}

REMIT_DECL endpoint endpoint::with_model(std::string name, model_traits traits) const {
  auto other = *this;
  other.state_ = state_->with([&](endpoint_settings& settings) {
    settings.model = std::move(name);
    settings.traits = traits;
  });
  return other;
}

REMIT_DECL endpoint endpoint::with_effort(std::string effort) const {
  auto other = *this;
  other.state_ = state_->with([&](endpoint_settings& settings) { settings.effort = std::move(effort); });
  return other;
}

REMIT_DECL model_traits endpoint::traits(agent_identity const& /*agent*/) const {
  return state_->settings().traits;
}

REMIT_DECL model_reply endpoint::complete(model_request const& turn) const try {
  return state_->complete(turn);
} catch (error& failure) {
  if (failure.kind() == error_kind::stopped) throw;
  failure.add_context(detail::cat("the request to ", state_->settings().model, " failed: "));
  if (failure.kind() == error_kind::model) throw; // A `context_error` or a `refusal_error` keeps its type.
  throw error(failure.what(), error_kind::model);
}

} // namespace remit::http
