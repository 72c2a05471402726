#pragma once

#include <remit/core/detail/c_handle.hpp>
#include <remit/remote/detail/queue_fit.hpp>
#include <remit/remote/settings.hpp>

#include <nats/nats.h>

#include <optional>

namespace remit::detail {

using nats_message = c_handle<natsMsg, natsMsg_Destroy>;
using nats_subscription = c_handle<natsSubscription, natsSubscription_Destroy>;

/// Makes the error for a fault of the NATS server, or of the other side of a job.
error pool_error(auto const&... reason) { return error(cat(reason...), error_kind::service); }

inline std::string_view body_of(nats_message const& message) {
  return {natsMsg_GetData(message.get()), static_cast<std::size_t>(natsMsg_GetDataLength(message.get()))};
}

/// Returns the next message, or null if none comes in time.
inline nats_message next_message(nats_subscription const& from, std::chrono::milliseconds wait) {
  nats_message message;
  auto const status = natsSubscription_NextMsg(out(message), from.get(), wait.count());
  if (status != NATS_OK && status != NATS_TIMEOUT) cancellation{}.sleep_for(wait);
  return message;
}

/// Wraps a NATS connection, which reconnects by itself, and the pool's work queue. Each entry of the queue is
/// a ticket: the name of a job. It is thread-safe.
class broker {
public:
  using ticket_number = std::uint64_t;

  /// A loop that will ask the server again uses the short wait, and a single try uses the long one.
  static constexpr std::chrono::milliseconds short_wait{400};
  static constexpr std::chrono::milliseconds long_wait{5000};

  explicit broker(remote::broker_settings const& settings)
      : lease_(settings.lease), prefix_(cat("remit.", settings.pool, '.')),
        stream_("remit_" + settings.pool) {
    if (!is_safe_id(settings.pool)) throw error("a pool's name is 1 to 64 letters, digits, _ and -");
    if (lease_ < std::chrono::milliseconds(100)) throw error("a lease is at least 100 ms");
    connect(settings);
    declare();
  }

  [[nodiscard]] std::chrono::milliseconds lease() const { return lease_; }
  [[nodiscard]] bool is_connected() const {
    return natsConnection_Status(connection_.get()) == NATS_CONN_STATUS_CONNECTED;
  }
  [[nodiscard]] std::size_t max_payload() const {
    return static_cast<std::size_t>(natsConnection_GetMaxPayload(connection_.get()));
  }

  [[nodiscard]] nats_subscription subscribe(std::string_view topic) const {
    nats_subscription made;
    check(natsConnection_SubscribeSync(out(made), connection_.get(), subject(topic).c_str()),
          "cannot subscribe");
    return made;
  }

  /// A message that is sent with `publish` or `reply` may be lost.
  void publish(std::string_view topic, std::string_view body) const { send(subject(topic).c_str(), body); }
  void reply(nats_message const& to, std::string_view body) const {
    if (auto const* const inbox = natsMsg_GetReply(to.get())) send(inbox, body);
  }

  struct response {
    nats_message message;
    bool has_listener = false; ///< Someone is subscribed, and may just be slow.
  };

  [[nodiscard]] response request(std::string_view topic, std::string_view body,
                                 std::chrono::milliseconds wait) const {
    if (!is_connected()) return {};
    nats_message reply;
    auto const status = natsConnection_Request(out(reply), connection_.get(), subject(topic).c_str(),
                                               body.data(), static_cast<int>(body.size()), wait.count());
    return {std::move(reply), status == NATS_OK || status == NATS_TIMEOUT};
  }

  [[nodiscard]] bool has_worker(std::chrono::milliseconds wait = short_wait) const {
    return request("who", "", wait).has_listener;
  }

  /// Adds a ticket to the queue. Returns its number, or nothing if the server did not confirm it.
  [[nodiscard]] std::optional<ticket_number> post(std::string const& ticket) const try {
    c_handle<jsPubAck, jsPubAck_Destroy> receipt;
    auto const status = js_Publish(out(receipt), jetstream_.get(), subject("jobs").c_str(), ticket.data(),
                                   static_cast<int>(ticket.size()), nullptr, nullptr);
    if (status == NATS_NO_RESPONDERS) declare(); // The server has lost its storage.
    return receipt ? std::optional(receipt.get()->Sequence) : std::nullopt;
  } catch (error const&) {
    return std::nullopt;
  }

  /// Tells whether the queue no longer has this ticket.
  [[nodiscard]] bool has_lost(ticket_number number, std::string_view ticket) const {
    nats_message found;
    jsErrCode cause{};
    auto const status = js_GetMsg(out(found), jetstream_.get(), stream_.c_str(), number, nullptr, &cause);
    return found ? body_of(found) != ticket : status == NATS_NOT_FOUND || cause == JSStreamNotFoundErr;
  }

  void withdraw(ticket_number number, std::string_view ticket) const {
    if (is_connected() && !has_lost(number, ticket))
      js_DeleteMsg(jetstream_.get(), stream_.c_str(), number, nullptr, nullptr);
  }

  [[nodiscard]] nats_subscription open_queue() const {
    jsSubOptions bound{};
    jsSubOptions_Init(&bound);
    bound.Stream = stream_.c_str();
    bound.Consumer = consumer;
    auto options = with_timeout(long_wait);
    nats_subscription made;
    check(js_PullSubscribe(out(made), jetstream_.get(), subject("jobs").c_str(), consumer, &options, &bound,
                           nullptr),
          "cannot join the work queue");
    return made;
  }

  /// Returns the next ticket, or null if none comes within a short wait.
  [[nodiscard]] static nats_message take_ticket(nats_subscription const& queue) {
    natsMsgList list{};
    auto const status = natsSubscription_Fetch(&list, queue.get(), 1, short_wait.count(), nullptr);
    nats_message ticket(list.Count > 0 ? std::exchange(*list.Msgs, nullptr) : nullptr);
    natsMsgList_Destroy(&list);
    if (status != NATS_OK && status != NATS_TIMEOUT) cancellation{}.sleep_for(short_wait);
    return ticket;
  }

private:
  static constexpr char const* consumer = "workers";
  static constexpr std::int64_t max_deliveries = 8;

  static jsOptions with_timeout(std::chrono::milliseconds time) {
    jsOptions options{};
    jsOptions_Init(&options);
    options.Wait = time.count();
    return options;
  }

  static void check(natsStatus status, std::string_view what) {
    if (status == NATS_OK) return;
    auto const* const detail = nats_GetLastError(nullptr);
    std::string_view cause = detail != nullptr ? detail : natsStatus_GetText(status);
    if (cause.starts_with('(')) take_until(cause, ' '); // Drops the place in the source of nats.c.
    // A cause that quotes the URL is replaced, since the URL may have a password in it.
    throw pool_error(what, ": ", cause.find("://") == npos ? cause : natsStatus_GetText(status));
  }

  [[nodiscard]] std::string subject(std::string_view topic) const { return cat(prefix_, topic); }

  void send(char const* to, std::string_view body) const {
    natsConnection_Publish(connection_.get(), to, body.data(), static_cast<int>(body.size()));
  }

  void connect(remote::broker_settings const& settings) {
    c_handle<natsOptions, natsOptions_Destroy> owned;
    check(natsOptions_Create(out(owned)), "cannot start the NATS client");
    auto* const options = owned.get();
    check(natsOptions_SetURL(options, settings.url.c_str()), "the NATS URL is not valid");
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetMaxReconnect(options, -1);
    natsOptions_SetReconnectWait(options, 250);
    natsOptions_SetReconnectJitter(options, 100, 100);
    natsOptions_SetPingInterval(options, 5000);
    // Without a handler, nats.c prints its errors.
    natsOptions_SetErrorHandler(
        options, [](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr);
    if (settings.url.starts_with("tls://") || !settings.authority.empty() || !settings.certificate.empty())
      check(natsOptions_SetSecure(options, true), "cannot use TLS");
    if (!settings.authority.empty())
      check(natsOptions_LoadCATrustedCertificates(options, settings.authority.c_str()),
            "cannot read " + settings.authority.string());
    if (!settings.certificate.empty())
      check(natsOptions_LoadCertificatesChain(
                options, settings.certificate.c_str(),
                (settings.key.empty() ? settings.certificate : settings.key).c_str()),
            "cannot read " + settings.certificate.string() + " and its key");
    if (!settings.credentials.empty())
      check(natsOptions_SetUserCredentialsFromFiles(options, settings.credentials.c_str(), nullptr),
            "cannot read " + settings.credentials.string());

    check(natsConnection_Connect(out(connection_), options), "cannot connect to the NATS server");
    auto timeout = with_timeout(2 * short_wait);
    check(natsConnection_JetStream(out(jetstream_), connection_.get(), &timeout), "cannot use JetStream");
  }

  using stream_info = c_handle<jsStreamInfo, jsStreamInfo_Destroy>;

  /// Creates the stream and its consumer, unless they exist. Throws `error` if an administrator has made
  /// them with settings that do not fit.
  void declare() const {
    auto options = with_timeout(long_wait);
    stream_info stream;
    js_GetStreamInfo(out(stream), jetstream_.get(), stream_.c_str(), &options, nullptr);
    if (!stream) stream = add_stream();
    auto const& config = *stream.get()->Config;
    if (auto const fault = stream_fault(config, prefix_); !fault.empty())
      throw pool_error("the NATS stream ", stream_, " cannot be the work queue: ", fault);

    c_handle<jsConsumerInfo, jsConsumerInfo_Destroy> found;
    auto const status =
        js_GetConsumerInfo(out(found), jetstream_.get(), stream_.c_str(), consumer, &options, nullptr);
    if (status == NATS_NOT_FOUND) return add_consumer(!stores_only(config, subject("jobs")));
    check(status, cat("cannot look up the consumer ", consumer, " of the NATS stream ", stream_));
    if (auto const fault = consumer_fault(*found.get()->Config, config, subject("jobs"), short_wait);
        !fault.empty())
      throw pool_error("the consumer ", consumer, " of the NATS stream ", stream_, " does not fit: ", fault);
  }

  [[nodiscard]] stream_info add_stream() const {
    auto options = with_timeout(long_wait);
    auto const jobs = subject("jobs");
    auto const* subjects = jobs.c_str();
    jsStreamConfig config{};
    jsStreamConfig_Init(&config);
    config.Name = stream_.c_str();
    config.Subjects = &subjects;
    config.SubjectsLen = 1;
    config.Retention = js_WorkQueuePolicy;
    // A parent that still waits posts its ticket again.
    config.MaxAge = std::chrono::nanoseconds(std::chrono::hours(1)).count();
    stream_info made;
    jsErrCode cause{};
    auto status = js_AddStream(out(made), jetstream_.get(), &config, &options, &cause);
    // An account may demand a limit, which is then reserved from its storage, so a smaller one may succeed.
    bool const needs_limit = cause == JSStreamMaxBytesRequiredErr;
    for (config.MaxBytes = 1 << 24; needs_limit && status == NATS_ERR && config.MaxBytes >= 1 << 14;
         config.MaxBytes /= 4)
      status = js_AddStream(out(made), jetstream_.get(), &config, &options, &cause);
    if (cause == JSStreamSubjectOverlapErr)
      throw pool_error("another NATS stream has the subject ", jobs, "; the pool's stream must be ", stream_);
    if (status == NATS_NO_RESPONDERS || cause == JSNotEnabledErr || cause == JSNotEnabledForAccountErr)
      throw pool_error("cannot set up the work queue; the NATS server needs JetStream (nats-server -js)");
    // Another process may have just made it.
    if (!made && cause == JSStreamNameExistErr)
      status = js_GetStreamInfo(out(made), jetstream_.get(), config.Name, &options, nullptr);
    check(status, "cannot create the NATS stream " + stream_);
    return made;
  }

  void add_consumer(bool needs_filter) const {
    auto options = with_timeout(long_wait);
    auto const jobs = subject("jobs");
    jsConsumerConfig config{};
    jsConsumerConfig_Init(&config);
    config.Durable = consumer;
    config.FilterSubject = needs_filter ? jobs.c_str() : nullptr;
    config.AckPolicy = js_AckExplicit;
    config.AckWait = std::chrono::nanoseconds(lease_).count();
    config.MaxDeliver = max_deliveries;
    config.MaxAckPending = 100'000;
    config.MaxWaiting = 10'000;
    if (js_AddConsumer(nullptr, jetstream_.get(), stream_.c_str(), &config, &options, nullptr) == NATS_OK)
      return;
    config.MaxAckPending = 0; // The account may allow fewer, and the server then chooses.
    check(js_AddConsumer(nullptr, jetstream_.get(), stream_.c_str(), &config, &options, nullptr),
          cat("cannot create the consumer ", consumer, " of the NATS stream ", stream_));
  }

  std::chrono::milliseconds lease_;
  std::string prefix_;
  std::string stream_;
  c_handle<natsConnection, natsConnection_Destroy> connection_;
  c_handle<jsCtx, jsCtx_Destroy> jetstream_;
};

} // namespace remit::detail
