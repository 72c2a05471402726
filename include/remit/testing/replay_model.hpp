#pragma once

#include <remit/agent/result.hpp>
#include <remit/core/config.hpp>
#include <remit/core/event_log.hpp>
#include <remit/model/model.hpp>

#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace remit::testing {

/// Says what to do when an agent is sent something other than it was in the recording.
enum class divergence { fail, ignore };

/// This model says what the one in a recorded run said. The tools, rules and approvals are real, so this
/// shows what a changed team or repository would have made of that run. One object replays once.
class replay_model {
public:
  /// Reads `events.jsonl` in a run directory, as `read_events` does.
  REMIT_DECL explicit replay_model(std::filesystem::path const& run_directory,
                                   divergence policy = divergence::fail);

  /// Returns the recorded root's task.
  [[nodiscard]] std::string const& instruction() const { return instruction_; }

  REMIT_DECL model_reply complete(model_request const& request);

private:
  struct recording {
    std::vector<std::string> texts{};             ///< The text of every message.
    std::map<std::size_t, model_reply> replies{}; ///< The replies, by position among the messages.
    agent_result ending{};
  };

  struct loader;

  divergence policy_;
  std::string instruction_;
  std::map<std::string, recording> recordings_; ///< The recordings, by recorded run id.
  /// An agent's id may be reused, so each has a queue of the recorded run ids that are still to be played.
  std::map<std::string, std::deque<std::string>> unplayed_;
  std::mutex mutex_;
  std::map<std::string, std::string> playing_; ///< The recorded run id for each live one.
};

} // namespace remit::testing

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/testing/impl/replay_model.ipp>
#endif
