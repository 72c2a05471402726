#pragma once

#include <remit/agent/detail/agent_context.hpp>

namespace remit::detail {

/// Estimates tokens, for a model that does not say how many it used.
inline std::uint64_t tokens_in(std::size_t bytes) { return (bytes + 3) / 4; }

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
  void add_result(tool_call const& call, std::string text) {
    add({{}, speaker::tool, std::move(text), {}, call.id});
  }

  /// Adds the agent's instruction, or a follow-up.
  void add_task(std::string_view text) {
    events::message_added task{{}, speaker::user, to_utf8(text)};
    task.is_task = true;
    add(std::move(task));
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
  agent_context const& agent_;
  file_view& files_;
  std::vector<std::string> delivered_;
};

} // namespace remit::detail
