#pragma once

#include <remit/agent/detail/call_as_text.hpp>
#include <remit/agent/detail/compactor.hpp>
#include <remit/agent/detail/toolbox.hpp>

namespace remit::detail {

inline constexpr std::size_t max_reminders = 3;
inline constexpr std::size_t max_repeats = 3;
inline constexpr std::size_t max_calls_per_turn = 256;

/// Holds what an agent is told as an activation starts.
struct assignment {
  std::string system{};
  std::string task{}; ///< Its instruction, or a follow-up. It is empty to go on after an interruption.
  std::string note{}; ///< What has happened to its files meanwhile.
  std::vector<image> images{}; ///< The pictures that go with the task.
};

/// Takes a model's turn and answers its calls, again and again, until the agent ends.
class agent_loop {
public:
  struct callbacks {
    /// Returns what the agent must be told before its next turn, such as the reports that have come in.
    std::function<std::string(std::size_t room)> take_news;
    std::function<std::optional<std::vector<check_result>>()> check_changes; ///< See `edit_pipeline`.
    std::function<std::string()> known_facts;                                ///< See `prompts::known_facts`.
  };

  /// The loop, or the `yield` tool, writes how the agent ended in `ending`.
  agent_loop(agent_context const& agent, transcript& conversation, model_client& model, toolbox& tools,
             agent_result& ending, callbacks outside)
      : agent_(agent), transcript_(conversation), model_(model), tools_(tools), ending_(ending),
        outside_(std::move(outside)),
        compactor_(agent, conversation, model, tools.specs(), outside_.known_facts) {}

  void run(assignment const& work) {
    capture_status(ending_, [&] {
      if (transcript_.messages().empty()) transcript_.add(speaker::system, work.system);
      resume_turn(work.task.empty());
      end_if_out_of_steps(); // The agent's last turn may have been on a worker that is lost.
      if (work.task.empty())
        tell(work.note);
      else
        transcript_.add_task(work.note + work.task, work.images);
      while (is_running()) {
        model_.check_can_go_on();
        tell(outside_.take_news(compactor_.room()));
        react(take_turn());
      }
    });
    if (ending_.status == agent_status::completed) return;
    ending_.summary = join(replies_, "\n\n");
    ending_.verdict.reset(); // The agent may have been stopped in the very turn in which it yielded.
  }

private:
  [[nodiscard]] bool is_running() const { return ending_.status == agent_status::running; }

  void tell(std::string_view text) {
    if (!text.empty() && is_running()) transcript_.add(speaker::user, text);
  }

  /// Gets the model's next reply, and adds it to the conversation. A reply that was cut short loses its
  /// calls.
  model_reply take_turn() {
    compactor_.compact_if_near_limit();
    for (;;) {
      // A summary takes a step, so this is decided after it.
      bool const must_yield = !agent_.is_root() && (agent_.steps_left() == 1 || reminders_ == max_reminders);
      try {
        auto [reply, cost] = model_.ask(transcript_.messages(), tools_.specs(), compactor_.tokens(),
                                        must_yield ? "yield" : "");
        if (reply.cut_short) reply.calls.clear();
        give_unique_ids(reply.calls);
        events::message_added added{cost, speaker::assistant, reply.text};
        if (!reply.calls.empty()) added.calls = reply.calls;
        if (!reply.extra.is_null()) added.extra = std::exchange(reply.extra, {});
        added.cut_short = reply.cut_short;
        transcript_.add(std::move(added));
        compactor_.note_count(reply.usage);
        return std::move(reply);
      } catch (context_error const&) {
        if (transcript_.messages().size() <= 2) throw;
        compactor_.compact_after_refusal();
      }
    }
  }

  /// Gives a new id to each call whose id the server has left out or repeated.
  void give_unique_ids(std::vector<tool_call>& calls) const {
    std::set<std::string> ids;
    for (std::size_t at = 0; at < calls.size(); ++at)
      if (calls[at].id.empty() || !ids.insert(calls[at].id).second)
        calls[at].id = cat("call_", agent_.record.result.steps + 1, '_', at);
  }

  /// Finishes a last turn that was interrupted. Each of its calls needs a result, whether or not the agent
  /// `goes_on` with that turn.
  void resume_turn(bool goes_on) {
    auto const messages = transcript_.messages();
    auto const last = std::find_if(messages.rbegin(), messages.rend(),
                                   [](message const& entry) { return entry.from != speaker::tool; });
    if (last->from != speaker::assistant) return;
    auto const answered = static_cast<std::size_t>(last - messages.rbegin());
    model_reply const reply{last->text, last->calls, {}, agent_.record.call.cut_short};
    if (reply.calls.empty() && goes_on) return react(reply);
    for (std::size_t at = 0; at < reply.calls.size(); ++at) {
      auto const& call = reply.calls[at];
      if (at >= answered) {
        auto const known = tools_.answer_interrupted(call, at == answered, goes_on);
        auto result = known ? tool_answer{*known} : tools_.answer(call, compactor_.room());
        transcript_.add_result(call, std::move(result.text), std::move(result.images));
      } else if (goes_on && call.name == "yield") {
        tools_.answer(call, compactor_.room()); // The report was taken, but the agent's end was not recorded.
      }
    }
  }

  void react(model_reply const& reply) {
    if (!trim(reply.text).empty()) replies_.push_back(reply.text);
    std::string reminder;
    cut_replies_ = reply.cut_short ? cut_replies_ + 1 : 0;
    if (cut_replies_ > max_reminders)
      end(agent_status::failed,
          cat("the model's last ", cut_replies_,
              " replies were cut short; raise the limit on output tokens, or lower the effort"));
    if (reply.cut_short) {
      unfinished_ += reply.text;
      reminder = prompts::reply_was_cut;
    } else if (!reply.calls.empty()) {
      unfinished_.clear();
      if (agent_.is_root()) reminders_ = 0;
      answer(reply.calls);
    } else if (!agent_.is_root()) {
      reminder = remind(prompts::call_yield, agent_status::incomplete, "it never called yield");
    } else if (without_reasoning(unfinished_ + reply.text).empty()) {
      reminder = remind(prompts::reply_was_empty, agent_status::failed, "the model's replies were empty");
    } else if (has_call_as_text(reply.text, tools_.specs())) {
      reminder = remind(
          prompts::call_was_text, agent_status::failed,
          "the model wrote its tool calls as text; check that the server is set up to parse this model's calls");
    } else {
      ending_.summary = std::exchange(unfinished_, {}) + reply.text;
      reminder = end_root();
    }
    end_if_out_of_steps();
    if (agent_.steps_left() == 1) reminder += prompts::last_step(agent_);
    tell(reminder);
  }

  /// Returns `reminder`. An agent that has had enough reminders ends with `status` instead.
  std::string_view remind(std::string_view reminder, agent_status status, std::string why) {
    if (reminders_++ == max_reminders || agent_.steps_left() == 0) end(status, std::move(why));
    return reminder;
  }

  /// Ends the root, unless the checks fail on new changes. Then it returns the failures, for one more try.
  std::string end_root() {
    bool has_new_changes = true;
    std::string remark;
    try {
      auto const results = outside_.check_changes();
      has_new_changes = results.has_value();
      if (results) ending_.checks = *results;
    } catch (denied_error const& denied) {
      remark = cat("the checks were not run: ", denied.what()); // Checks that failed earlier still count.
    }
    if (!all_passed(ending_.checks)) {
      auto const results = describe(ending_.checks);
      if (has_new_changes && agent_.steps_left() > 0) return prompts::checks_failed(results);
      end(agent_status::failed,
          cat("the checks fail on what was ", agent_.spec.publishes ? "published" : "drafted", ":\n",
              excerpt_of(results, 4 * kibibyte)),
          error_kind::check);
    }
    if (auto const& blocked = agent_.record.blocked; !blocked.empty())
      end(agent_status::incomplete, "an edit was not made: " + blocked);
    end(agent_status::completed, std::move(remark));
    return {};
  }

  /// Gives every call a result, even one that is not run. Together, the results take at most twice the room
  /// of one.
  void answer(std::vector<tool_call> const& calls) {
    auto room_left = 2 * std::min(compactor_.room(), npos / 2);
    for (auto const& call : calls) {
      auto const at = static_cast<std::size_t>(&call - calls.data());
      tool_answer result;
      if (ending_.status == agent_status::repeating)
        result.text = "error: not run, because you keep repeating a call";
      else if (at >= max_calls_per_turn)
        result.text = cat("error: not run; make at most ", max_calls_per_turn, " calls in one turn");
      else if (room_left == 0 && call.name != "yield")
        result.text = "error: not run, because the earlier results fill this turn; call it again";
      else
        result =
            tools_.answer(call, std::clamp(room_left / (calls.size() - at), kibibyte, compactor_.room()));
      room_left -= std::min(room_left, result.text.size() + (result.images.size() * image_bytes));
      bool const is_stuck = count_repeats(call, result.text) >= max_repeats;
      transcript_.add_result(call, std::move(result.text), std::move(result.images));
      if (is_stuck)
        end(agent_status::repeating,
            cat("it called ", utf8_prefix(call.name, 80), " the same way, with the same result, ",
                max_repeats, " times in a row"));
    }
  }

  /// Returns how many times in a row this call has had this result. Arguments are the same if they mean the
  /// same, whatever their spacing and order. A call whose result changes is polling, and does not repeat.
  std::size_t count_repeats(tool_call const& call, std::string_view result) {
    auto meaning = cat(std::hash<std::string_view>()(result), ' ', call.name, ' ');
    try {
      meaning += dump_json(toolbox::arguments_of(call));
    } catch (error const&) {
      meaning += call.arguments;
    }
    repeats_ = meaning == last_call_ ? repeats_ + 1 : 1;
    last_call_ = std::move(meaning);
    return repeats_;
  }

  void end_if_out_of_steps() {
    if (agent_.steps_left() == 0)
      end(agent_status::step_limit, cat("it did not finish within ", agent_.max_steps, " steps"));
  }

  /// Ends the agent with `status`, unless it has ended already. `kind` is recorded only if the status is
  /// `failed`.
  void end(agent_status status, std::string why, error_kind kind = error_kind::model) {
    if (!is_running()) return;
    ending_.status = status;
    ending_.error = std::move(why);
    if (status == agent_status::failed) ending_.error_kind = kind;
  }

  agent_context const& agent_;
  transcript& transcript_;
  model_client& model_;
  toolbox& tools_;
  agent_result& ending_;
  callbacks outside_;
  compactor compactor_;
  std::vector<std::string> replies_; ///< All the text that the model has written in this activation.
  std::string unfinished_; ///< The text of replies that were cut short, which the next reply continues.
  std::size_t reminders_ = 0;
  std::size_t cut_replies_ = 0; ///< How many replies in a row were cut short.
  std::string last_call_;
  std::size_t repeats_ = 0;
};

} // namespace remit::detail
