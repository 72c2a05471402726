#pragma once

#include <remit/core/detail/strings.hpp>

#include <nats/nats.h>

#include <chrono>
#include <span>

/// Says whether a stream and a consumer that an administrator made can be a pool's work queue.
namespace remit::detail {

/// A ticket, which is a job's name, has this many bytes.
inline constexpr int max_ticket_bytes = 24;

/// Tells whether a NATS subject filter matches some subject that `subject`, which may have a `*`, does.
inline bool overlaps_subject(std::string_view filter, std::string_view subject) {
  while (!filter.empty() && !subject.empty()) {
    auto const wanted = take_until(filter, '.');
    auto const token = take_until(subject, '.');
    if (wanted == ">") return true;
    if (wanted != "*" && token != "*" && wanted != token) return false;
  }
  return filter.empty() && subject.empty();
}

inline bool stores_subject(jsStreamConfig const& stream, std::string_view subject) {
  return std::ranges::any_of(std::span(stream.Subjects, static_cast<std::size_t>(stream.SubjectsLen)),
                             [&](char const* filter) { return overlaps_subject(filter, subject); });
}

inline bool stores_only(jsStreamConfig const& stream, std::string_view subject) {
  return stream.SubjectsLen == 1 && *stream.Subjects == subject;
}

/// Returns what is wrong with the stream of the pool whose subjects start with `prefix`, or an empty string.
inline std::string stream_fault(jsStreamConfig const& stream, std::string_view prefix) {
  if (!stores_subject(stream, cat(prefix, "jobs")))
    return cat("its subjects do not include ", prefix, "jobs");
  for (auto const* const topic : {"who", "job.*", "end.*"})
    if (stores_subject(stream, cat(prefix, topic)))
      return cat("it would store ", prefix, topic, " too; give it only the subject ", prefix, "jobs");
  // A parent learns that a worker has used up its ticket from the ticket's absence.
  if (stream.Retention == js_LimitsPolicy) return "its retention must be workqueue or interest";
  if (stream.Sealed) return "it is sealed";
  if (stream.NoAck) return "it does not acknowledge messages";
  if (stream.MaxMsgSize > 0 && stream.MaxMsgSize < max_ticket_bytes)
    return cat("its messages must be allowed ", max_ticket_bytes, " bytes");
  return {};
}

/// Returns what is wrong with a consumer of `stream`, from which workers pull `jobs` for `wait` at a time, or
/// an empty string.
inline std::string consumer_fault(jsConsumerConfig const& consumer, jsStreamConfig const& stream,
                                  std::string_view jobs, std::chrono::nanoseconds wait) {
  auto const text = [](char const* value) { return std::string_view(value != nullptr ? value : ""); };
  if (!text(consumer.DeliverSubject).empty()) return "it must be a pull consumer";
  if (consumer.AckPolicy != js_AckExplicit) return "its acknowledgements must be explicit";
  if (consumer.HeadersOnly) return "it delivers only headers";
  if (auto const filter = text(consumer.FilterSubject);
      filter.empty() ? !stores_only(stream, jobs) : filter != jobs)
    return cat("its filter must be ", jobs);
  if (consumer.MaxRequestExpires > 0 && consumer.MaxRequestExpires < wait.count())
    return cat("it must let a pull wait ", wait / std::chrono::milliseconds(1), " ms");
  return {};
}

} // namespace remit::detail
