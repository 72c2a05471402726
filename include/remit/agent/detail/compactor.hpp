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
            std::span<tool_spec const> tools)
      : agent_(agent), transcript_(conversation), model_(model), limit_(model.traits().context_tokens) {
    for (auto const& tool : tools)
      tool_bytes_ += tool.name.size() + tool.description.size() + tool.parameters.size();
    counted_tokens_ = tokens_in(tool_bytes_);
  }

  /// Returns what the next request will take: what the model last counted, and an estimate of the newer
  /// messages.
  [[nodiscard]] std::uint64_t tokens() const {
    return counted_tokens_ + tokens_in(size_of(transcript_.messages().subspan(counted_messages_)));
  }

  /// Notes the model's own count of the whole conversation.
  void note_count(std::uint64_t so_far) {
    counted_tokens_ = so_far;
    counted_messages_ = transcript_.messages().size();
  }

  /// Returns how many bytes one tool result may have. A token is about four bytes, so as many bytes as the
  /// context has tokens fill a quarter of it.
  [[nodiscard]] std::size_t page_size() const {
    return limit_ == 0 ? page_bytes : std::clamp<std::size_t>(limit_, 2 * kibibyte, page_bytes);
  }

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
  /// Starts the conversation over from a summary. The request for that takes about `share` of the limit. It
  /// is a turn like any other, so with no step to spare, an excerpt takes the summary's place.
  void compact(double share) {
    auto const history = transcript_.messages().subspan(1);
    auto const tasks = join(agent_.record.tasks, "\n\n");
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
        {cost, prompts::after_summary(tasks, agent_.steps_left() - (cost.usage ? 1 : 0),
                                      summary.empty() ? excerpt_of(history.subspan(1), most / 2)
                                                      : bounded(summary, most))});
    counted_tokens_ = tokens_in(tool_bytes_);
    counted_messages_ = 0;
    was_compacted_ = true;
  }

  agent_context const& agent_;
  transcript& transcript_;
  model_client& model_;
  std::uint64_t limit_; ///< It is in tokens, and 0 if it is not known.
  std::size_t tool_bytes_ = 0;
  std::uint64_t counted_tokens_ = 0;
  std::size_t counted_messages_ = 0;
  bool was_compacted_ = false;
};

} // namespace remit::detail
