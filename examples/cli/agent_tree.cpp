#include "agent_tree.hpp"

#include <remit/core/text.hpp>

#include <sstream>

namespace cli {
namespace {

namespace events = remit::events;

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

/// Applies one agent's event to the tree.
struct agent_tree::updater {
  agent_tree& tree;
  remit::agent_identity const& who;

  void operator()(events::notice const& /*ignored*/) const {}
  void operator()(remit::one_of<events::compacted, events::merge_started, events::transaction_proposed,
                                events::approval_requested, events::approval_answered, events::paths_hidden,
                                events::transaction_committed, events::transaction_abandoned,
                                events::draft_changed, events::denied> auto const& /*ignored*/) const {}

  void operator()(events::dispatch_started const& started) const {
    if (started.resumed) return;
    for (auto const& child : started.agents) tree.queued_.insert(child.run_id);
  }

  void operator()(remit::one_of<events::run_started, events::run_resumed,
                                events::agent_started> auto const& /*started*/) const {
    tree.queued_.erase(who.run_id);
    tree.at_work_[names_in(who)] = {who.role};
  }

  void operator()(events::run_finished const& /*finished*/) const { tree.at_work_.erase(names_in(who)); }

  void operator()(events::agent_finished const& /*finished*/) const {
    tree.queued_.erase(who.run_id);
    tree.at_work_.erase(names_in(who));
    ++tree.ended_;
  }

  void operator()(events::message_added const& added) const {
    auto& agent = tree.at_work_[names_in(who)];
    if (added.from == remit::speaker::tool && !agent.calls.empty()) agent.calls.pop_back();
    if (added.usage) agent.tokens += added.usage->total();
    if (!added.calls) return;
    for (auto const& call : *added.calls)
      agent.calls.insert(agent.calls.begin(), remit::shortened(call.name + ' ' + call.arguments, 200));
  }
};

void agent_tree::add(remit::agent_identity const& who, remit::typed_event const& happened) {
  std::visit(updater{*this, who}, happened);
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
