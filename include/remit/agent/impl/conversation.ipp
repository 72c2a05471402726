#pragma once

#include <remit/agent/detail/call_as_text.hpp>
#include <remit/agent/impl/toolbox.ipp>
#include <remit/agent/impl/turns.ipp>

namespace remit::detail {

inline constexpr std::size_t max_reminders = 3;
inline constexpr std::size_t max_repeats = 3;
inline constexpr std::size_t max_calls_per_turn = 256;

/// Runs `work`. If it throws, that becomes the agent's status, so that no agent's end costs another's result.
template <class Work>
void settle(agent_result& result, Work work) {
  try {
    work();
  } catch (stopped_error const& stopped) {
    switch (stopped.cause()) {
    case stop_cause::cancelled: result.status = agent_status::cancelled; break;
    case stop_cause::timeout: result.status = agent_status::timeout; break;
    case stop_cause::budget: result.status = agent_status::budget; break;
    }
    result.error = stopped.what();
  } catch (...) {
    result.status = agent_status::failed;
    result.error = current_message();
  }
}

/// What an agent is given as it starts a spell of work.
struct assignment {
  std::string task{}; ///< Its instruction, or a follow-up; empty to go on where it was interrupted.
  std::string note{}; ///< What has happened to its files meanwhile.
};

/// The agent loop: a model's turn, then its calls, until the agent ends.
class conversation {
public:
  /// `news` gives what has come in for the agent since its last turn, if anything has.
  conversation(agent_state& self, toolbox& tools, any_model const& model, std::function<std::string()> news)
      : self_(self), tools_(tools), news_(std::move(news)), transcript_(self, tools.specs()),
        turns_(self, transcript_, model, tools.specs()) {}

  /// Leaves the outcome in the agent's result.
  void hold(std::string_view system, assignment const& work) {
    auto& result = self_.result;
    settle(result, [&] {
      if (transcript_.messages().empty()) transcript_.add({speaker::system, to_utf8(system)});
      pick_up(work.task.empty());
      end_if_out_of_steps(); // Its last turn may have been on a worker that is lost.
      if (work.task.empty())
        tell(work.note);
      else
        transcript_.add_task(work.note + work.task);
      while (result.status == agent_status::running) {
        self_.check_alive();
        tell(news_());
        bool const must_yield = !self_.is_root() && (self_.steps_left() == 1 || reminders_ == max_reminders);
        react(turns_.take(must_yield ? "yield" : ""));
      }
    });
    if (result.status != agent_status::completed) result.summary = join(said_, "\n\n");
  }

private:
  void tell(std::string_view text) {
    if (!text.empty() && self_.result.status == agent_status::running)
      transcript_.add({speaker::user, to_utf8(text)});
  }

  /// Deals with a last turn that was interrupted. Each of its calls needs a result, whether or not the agent
  /// `goes_on` with it.
  void pick_up(bool goes_on) {
    auto const& messages = transcript_.messages();
    auto const last = std::ranges::find_if(messages.rbegin(), messages.rend(),
                                           [](message const& entry) { return entry.from != speaker::tool; });
    if (last->from != speaker::assistant) return;
    auto const answered = static_cast<std::size_t>(last - messages.rbegin());
    model_reply reply{last->text, last->calls, {}, self_.record.interrupted.cut_short};
    if (reply.calls.empty() && goes_on) return react(reply);

    for (std::size_t at = 0; at < reply.calls.size(); ++at) {
      auto const& call = reply.calls[at];
      if (at >= answered)
        transcript_.add({speaker::tool, tools_.answer_again(call, at == answered, goes_on), {}, call.id});
      else if (goes_on && call.name == "yield")
        tools_.answer(call); // Its report was taken, but its end was not recorded.
    }
  }

  void react(model_reply const& reply) {
    if (!trim(reply.text).empty()) said_.push_back(reply.text);
    std::string nudge;
    if (reply.cut_short) {
      unfinished_ += reply.text;
      nudge = "Your reply hit the length limit, and none of its calls was run. Go on, in smaller pieces.\n";
    } else if (!reply.calls.empty()) {
      unfinished_.clear();
      if (self_.is_root()) reminders_ = 0;
      answer(reply.calls);
    } else if (self_.is_root() && trim(unfinished_ + reply.text).empty()) {
      nudge = ask_again("Your reply was empty. Go on, or say what is done and what is not.\n",
                        "the model's replies were empty");
    } else if (self_.is_root() && has_call_as_text(reply.text, tools_.specs())) {
      nudge = ask_again(
          "Your reply has a tool call written as text, so nothing was run. Make it as a real call, or answer without it.\n",
          "the model wrote its tool calls as text; check that the server is set up to parse this model's calls");
    } else if (self_.is_root()) {
      self_.result.summary = std::exchange(unfinished_, {}) + reply.text;
      nudge = end_root();
    } else if (reminders_++ == max_reminders || self_.steps_left() == 0) {
      end(agent_status::incomplete, "it never called yield");
    } else {
      nudge = "Nobody has your findings yet. Call yield with all of them, or go on with your tools.\n";
    }

    end_if_out_of_steps();
    if (self_.steps_left() == 1)
      nudge += self_.is_root() ? "This is your last step. Call no tool, and say what is done and what is not."
                               : "This is your last step. Call yield now, with what you have.";
    tell(nudge);
  }

  /// Returns `reminder`, or fails the agent with `cause` if it has had enough of them.
  std::string ask_again(std::string reminder, std::string cause) {
    if (reminders_++ == max_reminders || self_.steps_left() == 0) end(agent_status::failed, std::move(cause));
    return reminder;
  }

  /// Runs every check on what the root has changed. Returns the failures, if it is to have another try.
  std::string end_root() {
    auto& checks = self_.result.checks;
    auto const names = self_.run.check_names();
    bool const is_new = std::exchange(self_.has_unchecked_changes, false) && !names.empty();
    std::string note;
    try {
      if (is_new) {
        self_.noting_denial("run_check", [&] { self_.approve_checks(names); });
        checks = self_.run_checks(self_.files.draft(), names);
      }
    } catch (denied_error const& denied) {
      note = cat("the checks were not run: ", denied.what()); // Earlier failures stand.
    }
    try {
      require_passed(checks);
      auto const& blocked = self_.record.blocked;
      if (!blocked.empty()) end(agent_status::incomplete, "an edit was not made: " + blocked);
      end(agent_status::completed, std::move(note));
    } catch (error const& failures) {
      if (is_new && self_.steps_left() > 0)
        return cat("You are not done:\n", failures.what(), "Mend this, or say why you cannot.\n");
      end(agent_status::failed,
          cat("the checks fail on what was ", self_.spec.publishes ? "published" : "drafted", ":\n",
              bounded(failures.what(), 4 * kibibyte)));
    }
    return {};
  }

  /// Every call gets a result, even one that is not run.
  void answer(std::vector<tool_call> const& calls) {
    for (auto const& call : calls) {
      std::string text;
      if (self_.result.status == agent_status::repeating)
        text = "error: not run, because you keep repeating a call";
      else if (std::cmp_greater_equal(&call - calls.data(), max_calls_per_turn))
        text = cat("error: not run; make at most ", max_calls_per_turn, " calls in one turn");
      else
        text = tools_.answer(call);
      bool const is_stuck = repeats(call, text);
      transcript_.add({speaker::tool, std::move(text), {}, call.id});
      if (is_stuck)
        end(agent_status::repeating,
            cat("it called ", utf8_prefix(call.name, 80), " the same way, with the same result, ",
                max_repeats, " times in a row"));
    }
  }

  /// Calls are the same if their arguments mean the same, whatever their spacing and order. A call whose
  /// result changes is polling, and is not stuck.
  bool repeats(tool_call const& call, std::string_view result) {
    auto meaning = cat(stable_hash(result), ' ', call.name, ' ');
    try {
      meaning += dump_json(toolbox::arguments_of(call));
    } catch (error const&) {
      meaning += call.arguments;
    }
    repeats_ = meaning == last_call_ ? repeats_ + 1 : 1;
    last_call_ = std::move(meaning);
    return repeats_ >= max_repeats;
  }

  void end_if_out_of_steps() {
    if (self_.steps_left() == 0)
      end(agent_status::step_limit, cat("it did not finish within ", self_.max_steps, " steps"));
  }

  /// The first ending stands.
  void end(agent_status status, std::string why) {
    if (self_.result.status != agent_status::running) return;
    self_.result.status = status;
    self_.result.error = std::move(why);
  }

  agent_state& self_;
  toolbox& tools_;
  std::function<std::string()> news_;
  transcript transcript_;
  turn_taker turns_;
  std::vector<std::string> said_;
  std::string unfinished_; ///< The text of replies that were cut short, which the next one continues.
  std::size_t reminders_ = 0;
  std::string last_call_;
  std::size_t repeats_ = 0;
};

} // namespace remit::detail
