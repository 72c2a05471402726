#pragma once

#include <remit/agent/impl/agent_state.ipp>

namespace remit::detail {

/// For a model that does not say how many tokens it used.
inline std::uint64_t tokens_in(std::size_t bytes) { return (bytes + 3) / 4; }

/// An agent's messages, which only ever grow or start over, and their size.
class transcript {
public:
  transcript(agent_state& self, std::span<tool_spec const> tools)
      : self_(self), messages_(self.record.messages) {
    for (auto const& tool : tools)
      tools_size_ += tool.name.size() + tool.description.size() + tool.parameters.size();
    measure();
  }

  [[nodiscard]] std::vector<message> const& messages() const { return messages_; }

  /// What the next request will take: what the model last counted, and an estimate of the rest.
  [[nodiscard]] std::uint64_t tokens() const { return counted_ + tokens_in(uncounted_size_); }
  void note_count(std::uint64_t so_far) {
    counted_ = so_far;
    uncounted_size_ = 0;
  }

  /// `data` is what else the event says.
  void add(message next, json data = json::object()) {
    next.text = self_.run.without_keys(std::move(next.text));
    auto heard = std::exchange(self_.heard, {});
    auto read = self_.files.log().take_news();
    if (self_.run.events.is_heard()) {
      data.update(json(next));
      if (!heard.empty()) data["heard"] = std::move(heard);
      if (!read.is_null()) data["read"] = std::move(read);
      self_.emit("message", std::move(data));
    }
    self_.record.calls += next.from == speaker::tool ? 1 : 0;
    self_.record.interrupted = {};
    uncounted_size_ += size_of(next);
    messages_.push_back(std::move(next));
  }

  void add_task(std::string_view text) {
    self_.record.blocked.clear();
    add({speaker::user, self_.record.tasks.emplace_back(self_.run.without_keys(to_utf8(text)))},
        {{"is_task", true}});
  }

  /// Keeps only the system prompt. What the agent had read is gone, so it must read a file again to rewrite
  /// it.
  void start_over(std::string opening, json data) {
    data["text"] = opening;
    self_.emit("compacted", std::move(data));
    messages_.resize(1);
    messages_.push_back({speaker::user, std::move(opening)});
    self_.files.log() = {};
    measure();
  }

private:
  void measure() {
    note_count(tokens_in(tools_size_));
    for (auto const& entry : messages_) uncounted_size_ += size_of(entry);
  }

  agent_state& self_;
  std::vector<message>& messages_;
  std::size_t tools_size_ = 0;
  std::uint64_t counted_ = 0;
  std::size_t uncounted_size_ = 0;
};

} // namespace remit::detail
