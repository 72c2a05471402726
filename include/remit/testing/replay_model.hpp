#pragma once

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

/// What to do when an agent is sent something else than it was in the recording.
enum class divergence { fail, ignore };

/// A model that says what the one in a recorded run said. The tools, rules and approvals are real, so this
/// shows what a changed team or repository would have made of that run. One object replays once.
class replay_model {
public:
  /// Reads `events.jsonl` in a run directory, as `read_events` does.
  REMIT_DECL explicit replay_model(std::filesystem::path const& run_directory,
                                   divergence policy = divergence::fail);

  /// The recorded root's task.
  [[nodiscard]] std::string const& instruction() const { return instruction_; }

  REMIT_DECL model_reply complete(model_request const& request);

private:
  struct recording {
    std::vector<std::string> texts{};             ///< Of every message.
    std::map<std::size_t, model_reply> replies{}; ///< By position among the messages.
    json ending{};                                ///< The data of its last event.
  };

  REMIT_DECL void add(event const& happened);

  divergence policy_;
  std::string instruction_;
  std::map<std::string, recording> recordings_; ///< By recorded run id.
  std::map<std::string, std::deque<std::string>>
      unplayed_; ///< Recorded run ids by agent id, which may be reused.
  std::mutex mutex_;
  std::map<std::string, std::string> playing_; ///< From a live run id to a recorded one.
};

} // namespace remit::testing

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/testing/impl/replay_model.ipp>
#endif
