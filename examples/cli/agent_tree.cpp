#include "agent_tree.hpp"

#include <remit/core/text.hpp>
#include <remit/model/message.hpp>

#include <sstream>

namespace cli {
namespace {

using remit::json;

std::vector<std::string> names_in(remit::agent_identity const& who) {
  std::vector<std::string> names;
  std::istringstream id(who.parent_run_id.empty() ? "" : who.id);
  for (std::string name; std::getline(id, name, '/');) names.push_back(name);
  return names;
}

std::string padded(std::string text, std::size_t width) {
  text.resize(std::max(text.size() + 1, width), ' ');
  return text;
}

} // namespace

void agent_tree::add(remit::event const& happened) {
  auto const& [seq, time, type, who, data] = happened;
  if (type == "dispatch_started" && data["resumed"] == false)
    for (auto const& child : data["agents"]) queued_.insert(child["run_id"].get<std::string>());
  if (type == "agent_started" || type == "agent_finished") queued_.erase(who.run_id);
  if (type == "agent_started" || type == "run_started" || type == "run_resumed")
    at_work_[names_in(who)] = {who.role};
  if (type == "agent_finished") ++ended_;
  if (type == "agent_finished" || type == "run_finished") at_work_.erase(names_in(who));
  if (type != "message") return;

  auto& agent = at_work_[names_in(who)];
  if (data["from"] == "tool" && !agent.calls.empty()) agent.calls.pop_back();
  if (data["from"] != "assistant") return;
  agent.tokens += data["usage"].get<remit::token_usage>().total();
  for (auto const& call : data.value("calls", json::array()))
    agent.calls.insert(
        agent.calls.begin(),
        remit::shortened(call["name"].get<std::string>() + ' ' + call["arguments"].get<std::string>(), 200));
}

std::vector<std::string> agent_tree::lines(std::size_t height, bool colour) const {
  auto const styled = [&](char const* style, std::string const& text) {
    return colour ? "\x1b[" + (style + ('m' + remit::printable_line(text))) + "\x1b[0m"
                  : remit::printable_line(text);
  };
  std::vector<std::string> shown;
  for (auto const& [names, agent] : at_work_) {
    if (shown.size() + 1 >= height) break;
    auto const time =
        std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - agent.started).count();
    auto const doing = agent.calls.empty() ? "" : agent.calls.back();
    bool const waits = doing.starts_with("dispatch_subagents ") || doing.starts_with("wait_agents ") ||
                       doing.starts_with("message_agent ");
    auto const* const state = waits ? "waiting" : "working";
    shown.push_back(
        styled("1",
               padded(std::string(2 * names.size(), ' ') + (names.empty() ? "root" : names.back()), 16)) +
        styled("2", padded(agent.role, 10)) +
        styled(waits ? "2" : "36", padded(doing.empty() ? "thinking" : state, 9)) +
        styled("2", padded(std::to_string(time) + " s", 7) +
                        padded(std::to_string(agent.tokens) + " tokens", 14)) +
        remit::printable_line(waits ? doing.substr(0, doing.find(' ')) : doing));
  }
  if (auto const more = at_work_.size() - shown.size();
      !at_work_.empty() && more + queued_.size() + ended_ > 0)
    shown.push_back(styled("2", (more > 0 ? std::to_string(more) + " more at work, " : "") +
                                    std::to_string(queued_.size()) + " queued, " + std::to_string(ended_) +
                                    " ended"));
  return shown;
}

} // namespace cli
