#pragma once

#include <remit/agent/impl/toolbox.ipp>
#include <remit/model/model.hpp>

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

/// The agent loop: a model's turn, then its calls, until the agent ends.
class conversation {
public:
  conversation(agent_state& self, toolbox& tools, any_model const& model)
      : self_(self), tools_(tools), model_(model) {}

  /// Leaves the outcome in the agent's result.
  void hold(std::string_view system, std::string_view task) {
    auto& result = self_.result;
    settle(result, [&] {
      add({speaker::system, to_utf8(system)});
      add({speaker::user, to_utf8(task)});
      while (result.status == agent_status::running) step();
    });
    if (result.status != agent_status::completed) result.summary = join(said_, "\n\n");
  }

private:
  void step() {
    auto reply = ask();
    if (!trim(reply.text).empty()) said_.push_back(reply.text);
    if (reply.cut_short) reply.calls.clear();
    for (std::size_t at = 0; at < reply.calls.size(); ++at)
      if (reply.calls[at].id.empty()) reply.calls[at].id = cat("call_", self_.result.steps, '_', at);
    add({speaker::assistant, reply.text, reply.calls, "", std::move(reply.extra)},
        {{"usage", reply.usage}, {"cut_short", reply.cut_short}});

    std::string nudge;
    if (reply.cut_short) {
      unfinished_ += reply.text;
      nudge = "Your reply hit the length limit, and none of its calls was run. Go on, in smaller pieces.\n";
    } else if (!reply.calls.empty()) {
      unfinished_.clear();
      answer(reply.calls);
    } else if (self_.is_root()) {
      self_.result.summary = std::exchange(unfinished_, {}) + reply.text;
      nudge = end_root();
    } else if (reminders_++ == max_reminders || steps_left() == 0) {
      end(agent_status::incomplete, "it never called yield");
    } else {
      nudge = "Nobody has your findings yet. Call yield with all of them, or go on with your tools.\n";
    }

    if (steps_left() == 0)
      end(agent_status::step_limit, cat("it did not finish within ", self_.max_steps, " steps"));
    if (steps_left() == 1)
      nudge += self_.is_root() ? "This is your last step. Call no tool, and say what is done and what is not."
                               : "This is your last step. Call yield now, with what you have.";
    if (self_.result.status == agent_status::running && !nudge.empty()) add({speaker::user, nudge});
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
      end(agent_status::completed, std::move(note));
    } catch (error const& failures) {
      if (is_new && steps_left() > 0)
        return cat("You are not done:\n", failures.what(), "Mend this, or say why you cannot.\n");
      end(agent_status::failed,
          cat("the checks fail on what was ", self_.spec.publishes ? "published" : "drafted", ":\n",
              bounded(failures.what(), 4 * kibibyte)));
    }
    return {};
  }

  model_reply ask() {
    auto& run = self_.run;
    run.cancel.check();
    run.spent.reserve_request();
    auto const in_flight = run.options.capacity->requests.borrow(run.cancel);
    ++self_.result.steps;
    auto reply = model_.complete({self_.who(), messages_, tools_.specs(), run.cancel});
    self_.result.usage += reply.usage;
    run.spent.add(reply.usage);
    reply.text = to_utf8(reply.text);
    return reply;
  }

  /// Every call gets a result, even one that is not run.
  void answer(std::vector<tool_call> const& calls) {
    for (auto const& call : calls) {
      std::string text;
      if (repeats(call))
        end(agent_status::repeating,
            cat("it called ", utf8_prefix(call.name, 80), " the same way ", max_repeats, " times in a row"));
      if (self_.result.status == agent_status::repeating)
        text = "error: not run, because you keep repeating a call";
      else if (std::cmp_greater_equal(&call - calls.data(), max_calls_per_turn))
        text = cat("error: not run; make at most ", max_calls_per_turn, " calls in one turn");
      else
        text = tools_.answer(call);
      add({speaker::tool, std::move(text), {}, call.id});
    }
  }

  /// Calls are the same if their arguments mean the same, whatever their spacing and order.
  bool repeats(tool_call const& call) {
    auto meaning = cat(call.name, ' ');
    try {
      meaning += dump_json(toolbox::arguments_of(call));
    } catch (error const&) {
      meaning += call.arguments;
    }
    repeats_ = meaning == last_call_ ? repeats_ + 1 : 1;
    last_call_ = std::move(meaning);
    return repeats_ >= max_repeats;
  }

  [[nodiscard]] std::size_t steps_left() const { return self_.max_steps - self_.result.steps; }

  /// The first ending stands.
  void end(agent_status status, std::string why) {
    if (self_.result.status != agent_status::running) return;
    self_.result.status = status;
    self_.result.error = std::move(why);
  }

  /// `data` is what else the event says.
  void add(message next, json data = {}) {
    data["from"] = to_string(next.from);
    data["text"] = next.text;
    for (auto const& call : next.calls)
      data["calls"].push_back({{"id", call.id}, {"name", call.name}, {"arguments", call.arguments}});
    if (next.from == speaker::tool) data["call_id"] = next.call_id;
    self_.emit("message", std::move(data));
    messages_.push_back(std::move(next));
  }

  agent_state& self_;
  toolbox& tools_;
  any_model const& model_;
  std::vector<message> messages_;
  std::vector<std::string> said_;
  std::string unfinished_; ///< The text of replies that were cut short, which the next one continues.
  std::size_t reminders_ = 0;
  std::string last_call_;
  std::size_t repeats_ = 0;
};

} // namespace remit::detail
