#pragma once

#include <remit/agent/detail/model_client.hpp>
#include <remit/agent/detail/prompts.hpp>

namespace remit::detail {

inline constexpr std::size_t max_summary_bytes = 32 * kibibyte;

/// Returns the messages as text of at most `room` bytes. Long ones are cut first, and then the oldest are
/// dropped.
inline std::string excerpt_of(std::span<message const> messages, std::size_t room) {
  std::vector<std::string> entries;
  for (auto const& entry : messages) {
    if (!entry.text.empty()) entries.push_back(cat('[', to_string(entry.from), "] ", entry.text));
    for (auto const& call : entry.calls)
      entries.push_back(to_utf8(cat("[call] ", call.name, ' ', call.arguments)));
  }
  auto const size_within = [&](std::size_t most) {
    std::size_t size = 0;
    for (auto const& entry : entries) size += std::min(entry.size(), most) + 1;
    return size;
  };
  auto most = room;
  while (most > 200 && size_within(most) > room) most -= most / 8;
  std::string text;
  for (auto const& entry : entries) text += bounded(entry, most) + '\n';
  return std::string(utf8_suffix(text, room));
}

/// Keeps an agent's conversation within its model's context, by starting over from its tasks and a summary. A
/// sliding window would break signed reasoning, and every prompt cache.
class compactor {
public:
  compactor(agent_context const& agent, transcript& conversation, model_client& model,
            std::span<tool_spec const> tools, std::function<std::string()> known_facts)
      : agent_(agent), transcript_(conversation), model_(model), known_facts_(std::move(known_facts)),
        limit_(model.traits().context_tokens) {
    for (auto const& tool : tools)
      tool_bytes_ += tool.name.size() + tool.description.size() + tool.parameters.size();
    counted_tokens_ = tokens_in(tool_bytes_);
  }

  /// Returns what the next request will take: what the model last counted, and an estimate of the newer
  /// messages.
  [[nodiscard]] std::uint64_t tokens() const {
    return counted_tokens_ + tokens_in(size_of(transcript_.messages().subspan(counted_messages_)));
  }

  /// Notes the model's own count of the whole conversation, which has just grown by its reply. A count that
  /// is far too low is not believed.
  void note_count(token_usage const& counted) {
    auto const messages = transcript_.messages();
    auto const estimate = tokens_in(tool_bytes_ + size_of(messages));
    auto const growth = tokens_in(size_of(messages.subspan(counted_messages_)));
    bool const is_too_low = counted.total() < estimate / 2;
    // A server that drops old messages counts a full window each time. One that leaves out its cache counts
    // the growth.
    if (is_too_low && counted.input_tokens >= std::max(smallest_window, 2 * growth) &&
        counted.input_tokens <= largest_count_ + (largest_count_ / 20))
      lower_limit();
    largest_count_ = std::max(largest_count_, counted.input_tokens);
    counted_tokens_ = is_too_low ? estimate : counted.total();
    counted_messages_ = messages.size();
  }

  /// Returns how many bytes one tool result may have.
  [[nodiscard]] std::size_t room() const { return room_in(limit_); }

  /// Compacts at four fifths of the limit, unless little has been added to what must stay.
  void compact_if_near_limit() {
    if (limit_ > 0 && tokens() >= limit_ - (limit_ / 5) &&
        std::ranges::count(transcript_.messages(), speaker::assistant, &message::from) >
            (was_compacted_ ? 1 : 0))
      compact(0.66);
  }

  /// Compacts a conversation that the model has refused, and takes its size for the limit from now on.
  void compact_after_refusal() {
    limit_ = tokens();
    compact(0.5);
  }

private:
  static constexpr std::uint64_t smallest_window = 1024;

  /// Takes the server's window for the limit, but leaves some room beside the prompt and the tools.
  void lower_limit() {
    auto const lowered =
        std::max(largest_count_, 2 * tokens_in(tool_bytes_ + size_of(transcript_.messages().first(1))));
    if (limit_ != 0 && limit_ <= lowered) return;
    limit_ = lowered;
    agent_.emit(events::context_lowered{{}, largest_count_});
  }

  /// Starts the conversation over from a summary. The request for that takes about `share` of the limit. It
  /// is a turn like any other, so with no step to spare, an excerpt takes the summary's place.
  void compact(double share) {
    auto const history = transcript_.messages().subspan(1);
    auto const tasks = prompts::tasks_of(agent_.record);
    auto room = static_cast<std::size_t>(
        static_cast<double>(size_of(history)) *
        std::min(static_cast<double>(limit_) / static_cast<double>(tokens()) * share, 1.0));
    std::string summary;
    events::turn_cost cost;
    for (; !cost.usage && agent_.steps_left() > 1 && room >= kibibyte / 4; room /= 2) {
      std::array const request{
          message{speaker::system, std::string(prompts::summariser)},
          message{speaker::user,
                  prompts::to_summarise(bounded(tasks, room / 4), excerpt_of(history, room - (room / 4)))}};
      try {
        model_reply reply;
        std::tie(reply, cost) = model_.ask(request, {}, tokens_in(size_of(request)));
        if (!reply.cut_short) summary = trim(reply.text);
      } catch (context_error const&) {
        continue;
      }
    }
    auto const most = std::clamp(room, kibibyte, max_summary_bytes);
    transcript_.start_over(
        {cost, prompts::after_summary(tasks, agent_.steps_left() - (cost.usage ? 1 : 0), known_facts_(),
                                      summary.empty() ? excerpt_of(history.subspan(1), most / 2)
                                                      : bounded(summary, most))});
    counted_tokens_ = tokens_in(tool_bytes_);
    counted_messages_ = 0;
    was_compacted_ = true;
  }

  agent_context const& agent_;
  transcript& transcript_;
  model_client& model_;
  std::function<std::string()> known_facts_;
  std::uint64_t largest_count_ = 0; ///< The most input that the model has counted.
  std::uint64_t limit_;             ///< It is in tokens, and 0 if it is not known.
  std::size_t tool_bytes_ = 0;
  std::uint64_t counted_tokens_ = 0;
  std::size_t counted_messages_ = 0;
  bool was_compacted_ = false;
};

} // namespace remit::detail
