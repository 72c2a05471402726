#pragma once

#include <remit/core/capacity.hpp>
#include <remit/core/detail/posix.hpp>
#include <remit/core/detail/share.hpp>
#include <remit/core/environment.hpp>
#include <remit/core/text.hpp>
#include <remit/policy/capabilities.hpp>
#include <remit/transaction/terminal_approver.hpp>
#include <remit/workspace/diff.hpp>

#include <poll.h>
#include <termios.h>

namespace remit {

REMIT_DECL std::string diff_for_terminal(std::string_view diff, bool colour) {
  std::string out;
  for_each_diff_line(diff, [&](diff_line kind, std::string_view line) {
    auto const* const style = std::array{"1", "36", "32", "31", ""}.at(static_cast<std::size_t>(kind));
    out += colour && kind != diff_line::context
               ? detail::cat("\x1b[", style, 'm', printable(line), "\x1b[0m\n")
               : printable(line) + '\n';
  });
  return out;
}

REMIT_DECL bool wants_colour(int descriptor) {
  return ::isatty(descriptor) == 1 && environment_variable("NO_COLOR").empty() &&
         environment_variable("TERM") != "dumb";
}

namespace detail {

class terminal_prompt {
public:
  terminal_prompt(int input, int output) : input_(input), output_(output) {}

  void operator()(approval_request const& request, approval_answer answer) const {
    for (int const end : {input_, output_})
      if (::isatty(end) != 1)
        return errno == EIO ? answer.cancel_run() : answer.nobody_to_ask("there is no terminal");
    auto const slot = slots_->borrow(request.cancel);
    ::tcflush(input_, TCIFLUSH);
    say(question(request));
    for (;;) {
      say(cat("Allow? ",
              request.subject == approval_subject::grant ? "[y] yes" : "[y] once, [a] always in this run",
              ", [n] no, [c] cancel the run: "));
      auto const line = read_line(request.cancel);
      if (!line) return answer.cancel_run(); // Nobody said no, so a resumed run asks again.
      auto rest = trim(*line);
      auto word = lowercase(take_until(rest, ' '));
      if (word.ends_with(',') || word.ends_with(':') || word.ends_with('.')) word.pop_back();
      if (word == "n" || word == "no")
        return answer.deny(rest.empty() ? ask_reason(request.cancel) : std::string(trim(rest)));
      if (!rest.empty()) continue; // "yes but ..." is not a yes.
      if (word == "y" || word == "yes") return answer.allow();
      if (word == "a" || word == "always") return answer.allow_for_run();
      if (word == "c" || word == "cancel") return answer.cancel_run();
    }
  }

private:
  [[nodiscard]] std::string question(approval_request const& request) const {
    auto const who = printable(cat('\n', request.agent.id, " (", request.agent.role, ") asks to "));
    if (request.subject == approval_subject::publish)
      return cat('\n', diff_for_terminal(request.diff, wants_colour(output_)), who, "change ",
                 printable(join(request.files, ", ")), ".\n", remarks_on(request));
    if (request.capability == cap::shell::name) return who + command_question(request);
    auto const what = request.subject == approval_subject::call ? cat("call ", request.tool, ", which uses")
                                                                : "let a child use";
    return who + printable(cat(what, " '", request.capability, "': ", dump_json(request.arguments), '\n'));
  }

  static std::string command_question(approval_request const& request) {
    auto const command = request.arguments.find("command");
    bool const is_shell =
        request.tool == "shell" && command != request.arguments.end() && command->is_string();
    auto const shown =
        is_shell ? command->get<std::string>() : cat(request.tool, ' ', dump_json(request.arguments));
    auto const* const reach =
        request.unconfined
            ? "This run's commands are not confined. They can read and change whatever you\n"
              "can, and use the network. What they print goes to the model.\n"
            : "Commands run in a sandbox, with no network. They can read the agent's files,\n"
              "the files that git ignores, all of git's history, and your toolchains. What\n"
              "they print goes to the model. Files that look secret and the rest of your home\n"
              "are hidden, but a secret that was ever committed is in the history. What\n"
              "commands change reaches your files only as an edit does, with its approval.\n";
    return cat("run a command:\n  $ ", replace_all(printable(shown), "\n", "\n  > "), '\n', reach,
               request.subject == approval_subject::grant
                   ? "Your answer also holds for the later commands of this run.\n"
                   : "");
  }

  /// Lists what a person should know beside the diff, a line each.
  static std::string remarks_on(approval_request const& request) {
    std::string lines;
    auto const add = [&](auto const&... parts) { lines += cat("  ", printable_line(cat(parts...)), '\n'); };
    for (auto const& each : request.reviews) add(to_string(each), '.');
    if (!request.overrule.empty())
      add("It overrules rejections, and checks that failed before: ", request.overrule);
    for (auto const& [name, command] : request.commands)
      add("A yes first runs the check ", name, ": ", dump_json(command));
    if (!request.sensitive_files.empty())
      add("Other programs run or obey ", join(request.sensitive_files, ", "),
          ", so you are asked each time.");
    return lines;
  }

  [[nodiscard]] std::string ask_reason(cancellation const& cancel) const {
    say("Why not? The model will read this (optional): ");
    return std::string(trim(read_line(cancel).value_or("")));
  }

  /// Writes to the terminal. A terminal that has closed is no error here, because `read_line` reports it
  /// next.
  void say(std::string_view text) const try {
    write_all(output_, text, "to the terminal");
  } catch (error const&) {
    if (::isatty(output_) == 1) throw;
  }

  /// Reads a line. Returns nothing once the terminal has closed, or its input has ended.
  [[nodiscard]] std::optional<std::string> read_line(cancellation const& cancel) const {
    std::string line;
    for (;;) {
      cancel.check();
      pollfd waiting{input_, POLLIN, 0};
      if (::poll(&waiting, 1, 50) <= 0) continue;
      char next = 0;
      auto const count = ::read(input_, &next, 1);
      if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
      if (count <= 0) return std::nullopt;
      if (next == '\n') return line;
      line += next;
    }
  }

  int input_;
  int output_;
  std::shared_ptr<quota> slots_ = detail::share<quota>(1U); ///< One question at a time.
};

} // namespace detail

REMIT_DECL approver terminal_approver(int input, int output) {
  return detail::terminal_prompt(input, output);
}

} // namespace remit
