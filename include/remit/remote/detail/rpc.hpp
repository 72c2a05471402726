#pragma once

#include <remit/core/detail/number.hpp>
#include <remit/core/detail/random.hpp>
#include <remit/core/json.hpp>
#include <remit/remote/detail/broker.hpp>

/// Carries a worker's calls to a parent. A call may be large and is answered exactly once, although NATS
/// messages are small and may be lost or repeated.
namespace remit::detail {

inline constexpr std::size_t max_rpc_bytes = 512 * mebibyte;

/// Holds a call, or its answer.
struct rpc_message {
  json head{};
  std::string bytes{}; ///< Binary data, which JSON cannot carry.

  static rpc_message parse(std::string_view text) {
    auto head = parse_json(take_until(text, '\n'), 2 * max_json_depth);
    return {std::move(head), std::string(text)};
  }
  [[nodiscard]] std::string text() const { return cat(dump_json(head), '\n', bytes); }
};

/// A frame is one NATS message, with a part of an `rpc_message` or a signal. A worker numbers its frames from
/// 1, and a reply has its request's number.
struct frame {
  enum kind : char {
    part = '+',    ///< More of the message follows.
    last = '.',    ///< The message ends here.
    pull = '?',    ///< The worker asks for the next part of an answer.
    alive = '~',   ///< The worker still has the job. This signal has no number and no reply.
    leaving = '-', ///< The worker gives the job up. This is a signal too.
    refused = '!', ///< Another worker has the job.
  };

  kind type = refused;
  std::string_view client{};
  std::uint64_t number = 0;
  std::string_view bytes{};

  static frame parse(std::string_view text) {
    frame parsed;
    if (text.empty()) return parsed;
    parsed.type = static_cast<kind>(text[0]);
    text.remove_prefix(1);
    parsed.client = take_until(text, ' ');
    parsed.number = parse_number<std::uint64_t>(take_until(text, '\n')).value_or(0);
    parsed.bytes = text;
    return parsed;
  }
  [[nodiscard]] std::string text() const {
    return cat(static_cast<char>(type), client, ' ', number, '\n', bytes);
  }

  /// Moves the start of `rest` into this frame.
  void fill(std::string_view& rest, broker const& nats) {
    bytes = rest.substr(0, std::clamp(nats.max_payload(), 2 * kibibyte, mebibyte) - kibibyte);
    rest.remove_prefix(bytes.size());
    type = rest.empty() ? last : part;
  }

  void add_to(std::string& whole) const {
    if (whole.size() + bytes.size() > max_rpc_bytes)
      throw pool_error("a worker and a parent exchange at most ", max_rpc_bytes / mebibyte, " MiB at once");
    whole += bytes;
  }
};

inline std::string topic_of_calls(std::string_view job) { return cat("job.", job); }
inline std::string topic_of_end(std::string_view job) { return cat("end.", job); }

/// Makes a worker's calls for one job.
class rpc_client {
public:
  /// `stop` ends a call that waits, and is requested when the parent can no longer be called.
  rpc_client(broker const& nats, std::string_view job, std::stop_source stop)
      : broker_(nats), topic_(topic_of_calls(job)), stop_(std::move(stop)) {}

  /// Sends a signal. Unlike `call`, this is thread-safe.
  void signal(frame::kind what) const { broker_.publish(topic_, frame{what, name_}.text()); }

  rpc_message call(rpc_message const& request) {
    auto const text = request.text();
    std::string_view rest = text;
    nats_message reply;
    do {
      frame next;
      next.fill(rest, broker_);
      reply = deliver(next);
    } while (!rest.empty());

    for (std::string answer;; reply = deliver({frame::pull})) {
      auto const received = frame::parse(body_of(reply));
      received.add_to(answer);
      if (received.type == frame::last) return rpc_message::parse(answer);
    }
  }

private:
  /// Sends a frame until it has a reply. A parent that listens is waited for, since it may be in a slow hook.
  /// After a restart of the server, it needs a moment to listen again.
  nats_message deliver(frame next) {
    using clock = cancellation::clock;
    next.client = name_;
    next.number = ++sent_;
    auto const text = next.text();
    cancellation const cancel{stop_.get_token()};
    for (auto last_contact = clock::now();; cancel.sleep_for(std::chrono::milliseconds(100))) {
      cancel.check();
      auto [reply, has_listener] = broker_.request(topic_, text, std::chrono::seconds(1));
      if (reply && frame::parse(body_of(reply)).type != frame::refused) return std::move(reply);
      if (has_listener) last_contact = clock::now();
      bool const is_connected = broker_.is_connected();
      if (!is_connected) parent_may_return_until_ = clock::now() + broker_.lease();
      bool const is_gone = is_connected && clock::now() > std::max(last_contact + (broker_.lease() / 4),
                                                                   parent_may_return_until_);
      if (reply || is_gone || clock::now() > last_contact + (4 * broker_.lease())) stop_.request_stop();
    }
  }

  broker const& broker_;
  std::string const topic_;
  std::string const name_ = random_name();
  std::stop_source stop_;
  std::uint64_t sent_ = 0;
  cancellation::clock::time_point parent_may_return_until_;
};

/// Answers one client's calls, in the parent's process.
class rpc_server {
public:
  /// Returns the reply to a frame, or nothing if it is out of sequence. A repeated frame gets the same reply.
  std::optional<std::string> receive(frame const& received, broker const& nats, auto answer) {
    if (received.number == handled_) return reply_;
    if (received.number != handled_ + 1) return std::nullopt;
    frame reply{frame::part, received.client, ++handled_};
    if (received.type != frame::pull) received.add_to(request_);
    if (received.type == frame::last)
      unsent_ = answer_ = answer(rpc_message::parse(std::exchange(request_, {}))).text();
    if (received.type != frame::part) reply.fill(unsent_, nats);
    return reply_ = reply.text();
  }

private:
  std::uint64_t handled_ = 0;
  std::string request_;
  std::string answer_;
  std::string_view unsent_;
  std::string reply_;
};

} // namespace remit::detail
