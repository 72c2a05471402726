#include "progress.hpp"

#include <remit/core/text.hpp>

#include <algorithm>
#include <iostream>

namespace cli {
namespace {

using remit::json;

std::string text(json const& value) { return value.get<std::string>(); }

std::string listed(json const& names) {
  std::string list;
  for (auto const& name : names) list += (list.empty() ? "" : ", ") + text(name);
  return list;
}

/// Text from a model or a file stays on its line, so that it cannot pass for one of ours.
void say(remit::event const& happened, std::string line) {
  constexpr std::size_t width = 240;
  if (line.size() > width) line = std::string(remit::utf8_prefix(line, width)) + "...";
  std::ranges::replace(line, '\n', ' ');
  std::cerr << remit::printable("[" + happened.agent.id + "] " + line + '\n');
}

/// Calls, and those that went wrong. A dispatch and a yield have events of their own.
void show_message(remit::event const& happened) {
  auto const& data = happened.data;
  for (auto const& call : data.value("calls", json::array()))
    if (auto const name = text(call["name"]); name != "yield" && name != "dispatch_subagents")
      say(happened, name + ' ' + text(call["arguments"]));
  if (auto const& result = data["text"].get_ref<std::string const&>();
      data["from"] == "tool" && result.starts_with("error:"))
    say(happened, result);
}

} // namespace

void show_progress(remit::event const& happened) {
  auto const& type = happened.type;
  auto const& data = happened.data;
  if (type == "message") {
    show_message(happened);
  } else if (type == "dispatch_started") {
    for (std::size_t number = 0; auto const& wave : data["waves"])
      say(happened, "wave " + std::to_string(++number) + ": " + listed(wave));
  } else if (type == "agent_finished") {
    auto const verdict = data["verdict"].is_null() ? "" : " (" + text(data["verdict"]) + ")";
    say(happened, text(data["status"]) + verdict + ": " +
                      text(data[text(data["error"]).empty() ? "summary" : "error"]));
  } else if (type == "dispatch_finished" && !data["transaction"].is_null()) {
    auto const reason = text(data["transaction"]["reason"]);
    say(happened,
        "transaction " + text(data["transaction"]["status"]) + (reason.empty() ? "" : ": " + reason));
  } else if (type == "recovered") {
    say(happened, (data["finished"] == true ? "finished" : "took back") +
                      std::string(" an interrupted change to ") + listed(data["files"]));
  } else if (type == "check_finished") {
    say(happened, "check " + text(data["name"]) + (data["exit_code"] == 0 ? " passed" : " failed"));
  } else if (type == "transaction_committed" && !data["files"].empty()) {
    say(happened, (data["published"] == true ? "changed " : "drafted ") + listed(data["files"]));
  }
}

} // namespace cli
