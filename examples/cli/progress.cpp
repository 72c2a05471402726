#include "progress.hpp"

#include <remit/core/environment.hpp>
#include <remit/core/text.hpp>
#include <remit/transaction/terminal_approver.hpp>

#include <boost/algorithm/string/join.hpp>

#include <iostream>

#include <sys/ioctl.h>
#include <unistd.h>

namespace cli {
namespace {

namespace events = remit::events;
using line_list = std::vector<std::string>;

std::string listed(events::names const& names) { return boost::algorithm::join(names, ", "); }

std::string with_reason(std::string const& text, std::string const& reason) {
  return reason.empty() ? text : text + ": " + reason;
}

/// Returns the lines that tell the operator of an event.
struct event_lines {
  bool with_calls; ///< Tool calls are listed too, since no tree shows them.

  line_list operator()(events::notice const& /*ignored*/) const { return {}; }
  line_list operator()(
      remit::one_of<events::run_started, events::run_resumed, events::run_finished, events::agent_started,
                    events::merge_started, events::transaction_proposed, events::approval_requested,
                    events::approval_answered, events::paths_hidden, events::transaction_abandoned,
                    events::draft_changed, events::denied> auto const& /*ignored*/) const {
    return {};
  }

  /// A dispatch and a yield are left out, since they have events of their own.
  line_list operator()(events::message_added const& added) const {
    line_list lines;
    if (with_calls && added.calls)
      for (auto const& call : *added.calls)
        if (call.name != "yield" && call.name != "dispatch_subagents")
          lines.push_back(call.name + ' ' + call.arguments);
    if (added.from == remit::speaker::tool && added.text.starts_with("error:")) lines.push_back(added.text);
    return lines;
  }

  line_list operator()(events::dispatch_started const& started) const {
    line_list lines;
    for (auto const& wave : started.waves)
      lines.push_back("wave " + std::to_string(lines.size() + 1) + ": " + listed(wave));
    return lines;
  }

  line_list operator()(events::agent_finished const& finished) const {
    std::string line(to_string(finished.status));
    if (finished.verdict) line += " (" + std::string(to_string(*finished.verdict)) + ')';
    return {line + ": " + (finished.error.empty() ? finished.summary : finished.error)};
  }

  line_list operator()(events::dispatch_finished const& finished) const {
    auto const& result = finished.transaction;
    if (!result) return {};
    return {with_reason("transaction " + std::string(to_string(result->status)), result->reason)};
  }

  line_list operator()(events::recovered const& recovered) const {
    return {(recovered.finished ? "finished" : "took back") +
            (" an interrupted change to " + listed(recovered.files))};
  }

  line_list operator()(events::compacted const& /*summary*/) const { return {"goes on from a summary"}; }

  line_list operator()(events::context_lowered const& lowered) const {
    return {"its server counts only " + std::to_string(lowered.tokens) +
            " tokens, and seems to drop the rest; give it a larger context, as with OLLAMA_CONTEXT_LENGTH"};
  }

  line_list operator()(events::check_finished const& check) const {
    return {"check " + check.name + (check.exit_code == 0 ? " passed" : " failed")};
  }

  /// The best sandbox is what a user expects, so only another one is worth a line.
  line_list operator()(events::sandbox_chosen const& chosen) const {
    if (chosen.passed_over.empty()) return {};
    return {"uses the sandbox " + std::string(to_string(chosen.kind)) + "; not " +
            listed(chosen.passed_over)};
  }

  line_list operator()(events::command_finished const& command) const {
    auto const ending = command.timed_out ? "timed out" : "exit code " + std::to_string(command.exit_code);
    return {"ran " + remit::shortened(command.command, 160) + " (" + ending + ')'};
  }

  line_list operator()(events::publication_waiting const& /*waiting*/) const { return {waiting_to_publish}; }

  line_list operator()(events::request_retried const& retry) const {
    auto const seconds = (retry.pause_ms + 999) / 1000;
    return {"tries again" + (seconds > 0 ? " in " + std::to_string(seconds) + " s" : "") + ": " +
            retry.reason};
  }

  line_list operator()(events::transaction_committed const& committed) const {
    if (committed.files.empty()) return {};
    return {(committed.published ? "changed " : "drafted ") + listed(committed.files)};
  }
};

std::size_t terminal_height() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 ? size.ws_row : 24;
}

} // namespace

progress::progress()
    : is_live_(::isatty(STDERR_FILENO) == 1 && remit::environment_variable("TERM") != "dumb") {
  if (!is_live_) return;
  ticker_ = std::jthread([this](std::stop_token const& stop) {
    std::condition_variable_any never;
    for (std::unique_lock lock(mutex_); !stop.stop_requested(); draw(true))
      never.wait_for(lock, stop, std::chrono::milliseconds(100), [] { return false; });
  });
}

progress::~progress() {
  ticker_ = {};
  draw(false);
}

void progress::show(remit::event const& happened) {
  auto const data = remit::decode_event(happened);
  std::scoped_lock const lock(mutex_);
  for (auto const& line : std::visit(event_lines{!is_live_}, data))
    pending_ += remit::printable_line('[' + happened.agent.id + "] " + remit::shortened(line, 240)) + '\n';
  if (is_live_)
    tree_.add(happened.agent, data);
  else
    draw(false);
}

remit::approver progress::pausing_for(remit::approver ask) {
  return [this, ask = std::move(ask)](remit::approval_request const& request, remit::approval_answer answer) {
    auto const resume_drawing = [](progress* self) {
      std::scoped_lock const lock(self->mutex_);
      --self->questions_;
    };
    std::unique_lock lock(mutex_);
    draw(false);
    ++questions_;
    lock.unlock();
    std::unique_ptr<progress, decltype(resume_drawing)> const afterwards(this);
    ask(request, std::move(answer));
  };
}

/// Writes the pending lines above the tree. The tree's lines do not wrap, so that they can be counted and
/// erased.
void progress::draw(bool with_tree) {
  if (questions_ > 0) return;
  auto out = drawn_ > 0 ? "\r\x1b[" + std::to_string(drawn_) + "A\x1b[J" : "";
  out += std::exchange(pending_, {});
  auto const lines = with_tree ? tree_.lines(std::max<std::size_t>(terminal_height() / 2, 2),
                                             remit::wants_colour(STDERR_FILENO))
                               : std::vector<std::string>();
  for (auto const& line : lines) out += "\x1b[?7l" + line + "\x1b[?7h\n";
  drawn_ = lines.size();
  if (!out.empty()) std::cerr << out;
}

} // namespace cli
