#pragma once

#include "cluster.hpp"

#include <remit/remote/detail/rpc.hpp>

/// Records every message to and from the test's own server, as the server's operator could.
class tap {
public:
  explicit tap(nats_server const& server, bool repeats_calls = false) {
    natsConnection* connection = nullptr;
    natsSubscription* everything = nullptr;
    REQUIRE(natsConnection_ConnectTo(&connection, server.settings().url.c_str()) == NATS_OK);
    connection_.reset(connection);
    REQUIRE(natsConnection_SubscribeSync(&everything, connection, ">") == NATS_OK);
    everything_.reset(everything);
    natsConnection_Flush(connection);
    thread_ = std::jthread([this, repeats_calls](std::stop_token const& done) {
      for (detail::nats_message message;
           (message = detail::next_message(everything_, 50ms)) || !done.stop_requested();)
        if (message) record(message, repeats_calls);
    });
  }

  /// Stops recording, and returns all the messages.
  std::string const& all() {
    thread_ = {};
    return recorded_;
  }

private:
  void record(detail::nats_message const& message, bool repeats_calls) {
    auto const body = detail::body_of(message);
    // A frame whose answer is slow is sent again, byte for byte.
    if (repeats_calls || bodies_.emplace(body).second) recorded_ += body;
    auto const* const subject = natsMsg_GetSubject(message.get());
    auto const* const inbox = natsMsg_GetReply(message.get());
    if (repeats_calls && inbox != nullptr && std::string_view(inbox) != "again" &&
        std::string_view(subject).starts_with("remit.default.job."))
      natsConnection_PublishRequest(connection_.get(), subject, "again", body.data(),
                                    static_cast<int>(body.size()));
  }

  detail::c_handle<natsConnection, natsConnection_Destroy> connection_;
  detail::nats_subscription everything_;
  std::set<std::string> bodies_;
  std::string recorded_;
  std::jthread thread_;
};

inline std::size_t times_in(std::string const& text, std::string const& part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}
