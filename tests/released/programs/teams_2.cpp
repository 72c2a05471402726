#include <remit/remit.hpp>
using namespace remit;

struct strangers_stay_out {
  static constexpr sentence text = "an agent that drafts must see no untrusted text, even under approval";
  static constexpr bool allows(agent_facts const& agent) {
    return !agent.uses<cap::draft>() || !agent.sees<label::untrusted>();
  }
};

struct scout : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct lead : policy<role::lead, authority<cap::read, cap::modify, cap::dispatch>, isolation::checkout, approval::ask> {};

int main() {
  auto const team = agent<lead>(tools::editing, child<scout>(tools::reading), enforce<strangers_stay_out>);
  static_assert(worst_case<decltype(team)>.turns == 50 + 64 * 6);
  return to_mermaid(team.manifest()).empty() ? 1 : 0;
}
