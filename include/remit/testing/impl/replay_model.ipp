#pragma once

#include <remit/agent/events.hpp>
#include <remit/core/text.hpp>
#include <remit/testing/replay_model.hpp>

namespace remit::testing {

/// Adds one agent's event to the recordings.
struct replay_model::loader {
  replay_model& model;
  agent_identity const& agent;

  void operator()(events::notice const& /*ignored*/) const {}
  void operator()(one_of<events::run_resumed, events::compacted, events::dispatch_started,
                         events::agent_started, events::merge_started, events::transaction_proposed,
                         events::approval_requested, events::approval_answered, events::paths_hidden,
                         events::transaction_committed, events::transaction_abandoned, events::draft_changed,
                         events::denied> auto const& /*ignored*/) const {}

  void operator()(events::run_started const& started) const { model.instruction_ = started.instruction; }

  void operator()(one_of<events::agent_finished, events::run_finished> auto const& ending) const {
    if (model.recordings_.contains(agent.run_id)) model.recordings_[agent.run_id].ending = ending;
  }

  void operator()(events::message_added const& added) const {
    auto& [texts, replies, ending] = model.recordings_[agent.run_id];
    if (texts.empty()) model.unplayed_[agent.id].push_back(agent.run_id);
    if (added.from == speaker::assistant)
      replies[texts.size()] = {added.text, added.calls.value_or(std::vector<tool_call>()),
                               added.estimated == true ? token_usage{} : added.usage.value_or(token_usage{}),
                               added.cut_short == true, added.extra.value_or(json())};
    texts.push_back(added.text);
  }
};

REMIT_DECL replay_model::replay_model(std::filesystem::path const& run_directory, divergence policy)
    : policy_(policy) {
  auto const path = run_directory / "events.jsonl";
  read_events(path, [this](event const& happened) {
    std::visit(loader{*this, happened.agent}, decode_event(happened));
  });
  if (recordings_.empty()) throw error(path.string() + " has no conversation in it");
}

REMIT_DECL model_reply replay_model::complete(model_request const& request) {
  using detail::cat;
  auto const& id = request.agent.id;
  std::scoped_lock const lock(mutex_);
  auto& run_id = playing_[request.agent.run_id];
  if (auto& waiting = unplayed_[id]; run_id.empty() && !waiting.empty()) {
    run_id = std::move(waiting.front());
    waiting.pop_front();
  }
  if (run_id.empty()) throw error(cat("the recording has no more of '", id, "'"), error_kind::model);
  auto const& [texts, replies, ending] = recordings_.at(run_id);

  std::size_t turns = 0;
  for (std::size_t at = 0; at < request.messages.size(); ++at) {
    auto const& sent = request.messages[at];
    turns += sent.from == speaker::assistant ? 1U : 0U;
    std::string_view const recorded = at < texts.size() ? std::string_view(texts[at]) : "";
    if (policy_ == divergence::ignore || sent.text == recorded) continue;
    auto const differs =
        static_cast<std::size_t>(std::ranges::mismatch(sent.text, recorded).in2 - recorded.begin());
    auto const excerpt = [&](std::string_view text) {
      return detail::to_utf8(text.substr(differs - std::min<std::size_t>(differs, 40), 200));
    };
    throw error(cat("'", id, "' left the recording at message ", at + 1, ": it was sent '",
                    excerpt(sent.text), "', not '", excerpt(recorded), "'"),
                error_kind::model);
  }
  if (turns < replies.size()) return std::next(replies.begin(), static_cast<std::ptrdiff_t>(turns))->second;

  if (ending.error.empty()) throw error(cat("the recording of '", id, "' ends here"), error_kind::model);
  using enum agent_status;
  switch (ending.status) {
  case cancelled: throw stopped_error(stop_cause::cancelled, ending.error);
  case timeout: throw stopped_error(stop_cause::timeout, ending.error);
  case budget: throw stopped_error(stop_cause::budget, ending.error);
  case running:
  case completed:
  case incomplete:
  case step_limit:
  case repeating:
  case skipped:
  case failed: break;
  }
  throw error(ending.error, ending.error_kind.value_or(error_kind::model));
}

} // namespace remit::testing
