#include "progress.hpp"

#include <remit/core/environment.hpp>
#include <remit/core/text.hpp>
#include <remit/transaction/terminal_approver.hpp>

#include <iostream>

#include <sys/ioctl.h>
#include <unistd.h>

namespace cli {
namespace {

using remit::json;

std::string text(json const& value) { return value.get<std::string>(); }

std::string listed(json const& names) {
  std::string list;
  for (auto const& name : names) list += (list.empty() ? "" : ", ") + text(name);
  return list;
}

/// Calls that went wrong and, unless a tree shows them, the calls themselves. A dispatch and a yield have
/// events of their own.
std::vector<std::string> news_in_message(json const& data, bool with_calls) {
  std::vector<std::string> news;
  for (auto const& call : data.value("calls", json::array()))
    if (auto const name = text(call["name"]); with_calls && name != "yield" && name != "dispatch_subagents")
      news.push_back(name + ' ' + text(call["arguments"]));
  if (auto const& result = data["text"].get_ref<std::string const&>();
      data["from"] == "tool" && result.starts_with("error:"))
    news.push_back(result);
  return news;
}

std::vector<std::string> news_in(std::string const& type, json const& data, bool with_calls) {
  if (type == "message") return news_in_message(data, with_calls);
  if (type == "dispatch_started") {
    std::vector<std::string> waves;
    for (auto const& wave : data["waves"])
      waves.push_back("wave " + std::to_string(waves.size() + 1) + ": " + listed(wave));
    return waves;
  }
  if (type == "agent_finished") {
    auto const verdict = data["verdict"].is_null() ? "" : " (" + text(data["verdict"]) + ")";
    return {text(data["status"]) + verdict + ": " +
            text(data[text(data["error"]).empty() ? "summary" : "error"])};
  }
  if (type == "dispatch_finished" && !data["transaction"].is_null()) {
    auto const reason = text(data["transaction"]["reason"]);
    return {"transaction " + text(data["transaction"]["status"]) + (reason.empty() ? "" : ": " + reason)};
  }
  if (type == "recovered")
    return {(data["finished"] == true ? "finished" : "took back") +
            (" an interrupted change to " + listed(data["files"]))};
  if (type == "compacted") return {"goes on from a summary"};
  if (type == "check_finished")
    return {"check " + text(data["name"]) + (data["exit_code"] == 0 ? " passed" : " failed")};
  if (type == "transaction_committed" && !data["files"].empty())
    return {(data["published"] == true ? "changed " : "drafted ") + listed(data["files"])};
  return {};
}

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
  std::scoped_lock const lock(mutex_);
  for (auto const& line : news_in(happened.type, happened.data, !is_live_))
    unwritten_ += remit::printable_line('[' + happened.agent.id + "] " + remit::shortened(line, 240)) + '\n';
  if (is_live_)
    tree_.add(happened);
  else
    draw(false);
}

remit::approver progress::making_way_for(remit::approver ask) {
  return [this, ask = std::move(ask)](remit::approval_request const& request, remit::approval_answer answer) {
    auto const take_back = [](progress* self) {
      std::scoped_lock const lock(self->mutex_);
      --self->questions_;
    };
    std::unique_lock lock(mutex_);
    draw(false);
    ++questions_;
    lock.unlock();
    std::unique_ptr<progress, decltype(take_back)> const afterwards(this);
    ask(request, std::move(answer));
  };
}

/// Lines go above the tree. Its own do not wrap, so that they can be counted and taken back.
void progress::draw(bool with_tree) {
  if (questions_ > 0) return;
  auto out = drawn_ > 0 ? "\r\x1b[" + std::to_string(drawn_) + "A\x1b[J" : "";
  out += std::exchange(unwritten_, {});
  auto const lines = with_tree ? tree_.lines(std::max<std::size_t>(terminal_height() / 2, 2),
                                             remit::wants_colour(STDERR_FILENO))
                               : std::vector<std::string>();
  for (auto const& line : lines) out += "\x1b[?7l" + line + "\x1b[?7h\n";
  drawn_ = lines.size();
  if (!out.empty()) std::cerr << out;
}

} // namespace cli
