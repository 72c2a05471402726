#pragma once

#include <remit/core/detail/number.hpp>
#include <remit/core/detail/random.hpp>
#include <remit/remote/detail/broker.hpp>

/// A worker's calls to a parent: of any size, and answered exactly once, over messages that are small and may
/// be lost or repeated.
namespace remit::detail {

inline constexpr std::size_t max_letter_bytes = 512 * mebibyte;

/// A call, or its answer.
struct letter {
  json head{};
  std::string bytes{}; ///< What JSON cannot carry.

  static letter parse(std::string_view text) {
    auto head = parse_json(take_until(text, '\n'), 2 * max_json_depth);
    return {std::move(head), std::string(text)};
  }
  [[nodiscard]] std::string text() const { return cat(dump_json(head), '\n', bytes); }
};

/// One message. A worker's are numbered from 1, and a reply has its request's number.
struct frame {
  enum kind : char {
    part = '+',    ///< More of the letter follows.
    last = '.',    ///< Its end.
    pull = '?',    ///< Asks for the next part of an answer.
    alive = '~',   ///< Needs no reply, and has no number.
    leaving = '-', ///< The same.
    refused = '!', ///< Another worker has the job.
  };

  kind is = refused;
  std::string_view caller{};
  std::uint64_t number = 0;
  std::string_view bytes{};

  static frame parse(std::string_view text) {
    frame parsed;
    if (text.empty()) return parsed;
    parsed.is = static_cast<kind>(text[0]);
    text.remove_prefix(1);
    parsed.caller = take_until(text, ' ');
    parsed.number = parse_number<std::uint64_t>(take_until(text, '\n')).value_or(0);
    parsed.bytes = text;
    return parsed;
  }
  [[nodiscard]] std::string text() const {
    return cat(static_cast<char>(is), caller, ' ', number, '\n', bytes);
  }

  /// Moves the start of `rest` into this frame.
  void fill(std::string_view& rest, broker const& through) {
    bytes = rest.substr(0, std::clamp(through.most_bytes(), 2 * kibibyte, mebibyte) - kibibyte);
    rest.remove_prefix(bytes.size());
    is = rest.empty() ? last : part;
  }

  void add_to(std::string& whole) const {
    if (whole.size() + bytes.size() > max_letter_bytes)
      throw error(
          cat("a worker and a parent exchange at most ", max_letter_bytes / mebibyte, " MiB at once"));
    whole += bytes;
  }
};

inline std::string topic_of_calls(std::string_view job) { return cat("job.", job); }
inline std::string topic_of_end(std::string_view job) { return cat("end.", job); }

/// The worker's side.
class caller {
public:
  /// `stop` ends a call that waits, and is requested when the parent can no longer be called.
  caller(broker const& through, std::string_view job, std::stop_source stop)
      : broker_(through), topic_(topic_of_calls(job)), stop_(std::move(stop)) {}

  /// Thread-safe.
  void signal(frame::kind what) const { broker_.publish(topic_, frame{what, name_}.text()); }

  letter call(letter const& question) {
    auto const text = question.text();
    std::string_view rest = text;
    nats_message reply;
    do {
      frame next;
      next.fill(rest, broker_);
      reply = deliver(next);
    } while (!rest.empty());

    for (std::string answer;; reply = deliver({frame::pull})) {
      auto const got = frame::parse(body_of(reply));
      got.add_to(answer);
      if (got.is == frame::last) return letter::parse(answer);
    }
  }

private:
  /// A parent that listens is waited for, since it may be in a slow hook. After a restart of the server, it
  /// needs a moment to listen again.
  nats_message deliver(frame next) {
    using clock = cancellation::clock;
    next.caller = name_;
    next.number = ++sent_;
    auto const text = next.text();
    cancellation const cancel{stop_.get_token()};
    for (auto heard = clock::now();; cancel.sleep_for(std::chrono::milliseconds(100))) {
      cancel.check();
      auto [reply, may_be_heard] = broker_.request(topic_, text, std::chrono::seconds(1));
      if (reply && frame::parse(body_of(reply)).is != frame::refused) return std::move(reply);
      if (may_be_heard) heard = clock::now();
      bool const is_connected = broker_.is_connected();
      if (!is_connected) parent_may_return_until_ = clock::now() + broker_.lease();
      bool const is_gone =
          is_connected && clock::now() > std::max(heard + (broker_.lease() / 4), parent_may_return_until_);
      if (reply || is_gone || clock::now() > heard + (4 * broker_.lease())) stop_.request_stop();
    }
  }

  broker const& broker_;
  std::string const topic_;
  std::string const name_ = random_name();
  std::stop_source stop_;
  std::uint64_t sent_ = 0;
  cancellation::clock::time_point parent_may_return_until_;
};

/// The parent's side, for one caller.
class callee {
public:
  explicit callee(std::string_view name) : name_(name) {}

  [[nodiscard]] std::string const& name() const { return name_; }

  /// Returns the reply to a frame; nothing if the caller has long had it.
  template <class Answer>
  std::optional<std::string> take(frame const& got, broker const& through, Answer answer) {
    if (got.number == handled_) return reply_;
    if (got.number != handled_ + 1) return std::nullopt;
    frame reply{frame::part, name_, ++handled_};
    if (got.is != frame::pull) got.add_to(question_);
    if (got.is == frame::last) unsent_ = answer_ = answer(letter::parse(std::exchange(question_, {}))).text();
    if (got.is != frame::part) reply.fill(unsent_, through);
    return reply_ = reply.text();
  }

private:
  std::string name_;
  std::uint64_t handled_ = 0;
  std::string question_;
  std::string answer_;
  std::string_view unsent_;
  std::string reply_;
};

} // namespace remit::detail
