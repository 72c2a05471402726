#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/event.hpp>
#include <remit/core/text.hpp>
#include <remit/testing/replay_model.hpp>

namespace remit::testing {

REMIT_DECL replay_model::replay_model(std::filesystem::path const& run_directory, divergence policy)
    : policy_(policy) {
  auto const path = run_directory / "events.jsonl";
  read_events(path, [this](event const& happened) { add(happened); });
  if (recordings_.empty()) throw error(path.string() + " has no conversation in it");
}

REMIT_DECL void replay_model::add(event const& happened) {
  auto const& [seq, time, type, agent, data] = happened;
  if (type == "run_started") {
    instruction_ = data.at("instruction").get<std::string>();
  } else if (type == "agent_finished" || type == "run_finished") {
    if (recordings_.contains(agent.run_id)) recordings_[agent.run_id].ending = data;
  } else if (type == "message") {
    auto& [texts, replies, ending] = recordings_[agent.run_id];
    if (texts.empty()) unplayed_[agent.id].push_back(agent.run_id);
    auto entry = data.get<message>();
    texts.push_back(entry.text);
    if (entry.from == speaker::assistant)
      replies[texts.size() - 1] = {std::move(entry.text), std::move(entry.calls),
                                   data.at("estimated") == true ? token_usage{}
                                                                : data.at("usage").get<token_usage>(),
                                   data.at("cut_short"), std::move(entry.extra)};
  }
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
  if (run_id.empty()) throw error(cat("the recording has no more of '", id, "'"));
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
                    excerpt(sent.text), "', not '", excerpt(recorded), "'"));
  }
  if (turns < replies.size()) return std::next(replies.begin(), static_cast<std::ptrdiff_t>(turns))->second;

  auto const reason = ending.is_null() ? "" : ending.value("error", "");
  if (reason.empty()) throw error(cat("the recording of '", id, "' ends here"));
  for (auto const& [status, cause] : {std::pair{"cancelled", stop_cause::cancelled},
                                      {"timeout", stop_cause::timeout},
                                      {"budget", stop_cause::budget}})
    if (ending.value("status", "") == status) throw stopped_error(cause, reason);
  throw error(reason);
}

} // namespace remit::testing
