#pragma once

#include <remit/agent/detail/agent_context.hpp>

namespace remit::detail {

/// Estimates tokens, for a model that does not say how many it used.
inline std::uint64_t tokens_in(std::size_t bytes) { return (bytes + 3) / 4; }

/// Returns how many bytes one message may have, for a context of this many tokens, which is 0 if it is not
/// known. A token is about four bytes, so as many bytes as the context has tokens fill a quarter of it.
inline std::size_t room_in(std::uint64_t context_tokens) {
  return context_tokens == 0 ? npos : std::max<std::size_t>(context_tokens, 2 * kibibyte);
}

/// Adds to an agent's conversation, with secrets redacted. The conversation only grows or starts over, and
/// its messages are in the agent's record.
class transcript {
public:
  transcript(agent_context const& agent, file_view& files) : agent_(agent), files_(files) {}

  [[nodiscard]] std::span<message const> messages() const { return agent_.record.messages; }

  void add(events::message_added next) {
    next.text = files_.source().settings().secrets.redact(std::move(next.text));
    if (!delivered_.empty()) next.heard = std::exchange(delivered_, {});
    if (auto read = files_.log().take_unsaved(); !read.is_null()) next.read = std::move(read);
    agent_.emit(std::move(next));
  }

  void add(speaker from, std::string_view text) { add({{}, from, to_utf8(text)}); }
  void add_result(tool_call const& call, std::string text, std::vector<image> images = {}) {
    add(with_images({{}, speaker::tool, std::move(text), {}, call.id}, std::move(images)));
  }

  /// Adds the agent's instruction, or a follow-up.
  void add_task(std::string_view text, std::vector<image> images = {}) {
    auto task = with_images({{}, speaker::user, to_utf8(text)}, std::move(images));
    task.is_task = true;
    add(std::move(task));
  }

  /// Tells whether the engine has said this in the conversation as it now is.
  [[nodiscard]] bool has_told(std::string_view text) const {
    return std::ranges::any_of(messages(), [&](message const& each) {
      return each.from == speaker::user && find_text(each.text, text) != npos;
    });
  }

  /// Notes that the next message has this child's report in it.
  void note_delivered(agent_record const& child) { delivered_.push_back(child.identity.run_id); }

  /// Keeps only the system prompt. The agent has lost what it had read, so it must read a file again to
  /// rewrite it.
  void start_over(events::compacted summary) {
    agent_.emit(std::move(summary));
    files_.log() = {};
  }

private:
  static events::message_added with_images(events::message_added added, std::vector<image> images) {
    if (!images.empty()) added.images = std::move(images);
    return added;
  }

  agent_context const& agent_;
  file_view& files_;
  std::vector<std::string> delivered_;
};

} // namespace remit::detail
