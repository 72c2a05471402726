// A research prototype. It adds a capability, a label and a rule, with no change to remit, and has the
// compiler hold a claim: no patient's record reaches the public bulletin.

#include <remit/remit.hpp>
#include <remit/testing/policies.hpp>

#include <iostream>

using namespace remit;

namespace {

struct medical {
  static constexpr std::string_view name = "medical";
};

struct records : basic_capability<"records", per_call::no_approval, brings<medical>, forbids_any<>> {};

struct bulletin : basic_capability<"bulletin", per_call::no_approval, brings<>, forbids_any<medical>> {};

struct tally {
  BOOST_HANA_DEFINE_STRUCT(tally, (int, patients));
};

/// A number has no room for a record, so this role's report may shed the label.
struct counter : role::extended<role::analyst, records> {
  static constexpr std::string_view name = "counter";
  using report = tally;
  using lifts = labels<medical>;
};

struct brief_exposure {
  static constexpr sentence text = "an agent that sees medical records gets at most 3 steps";
  static constexpr bool allows(agent_facts const& agent) {
    return !agent.sees<medical>() || agent.limits.child_steps <= 3;
  }
};

struct publisher
    : policy<role::lead, authority<records, bulletin, cap::dispatch>, isolation::snapshot, approval::deny> {};
template <class Role, std::size_t Steps>
struct clerk : policy<Role, authority<records>, isolation::snapshot, approval::deny, limits<1, Steps, 1, 0>> {
};

/// Names the rule that the team breaks with this kind of clerk.
template <class Clerk>
constexpr auto verdict_on =
    testing::broken_rule<publisher, outline::enforces<brief_exposure>, outline::uses<bulletin>,
                         outline::member<Clerk, outline::uses<records>>>;

static_assert(verdict_on<clerk<role::extended<role::analyst, records>, 3>> == "could leak");
static_assert(verdict_on<clerk<counter, 6>> == brief_exposure::text);
static_assert(verdict_on<clerk<counter, 3>>.empty());

} // namespace

int main() try {
  auto const look_up =
      tool("look_up", "Read today's records", [](handle<records>&) { return "A. Patient, influenza"; });
  auto const announce = tool("announce", "Post a count", [](handle<bulletin>&, tally const& today) {
    std::cout << today.patients << '\n';
  });
  auto const team = agent<publisher>(announce, child<clerk<counter, 3>>(look_up), enforce<brief_exposure>);
  static_assert(worst_case<decltype(team)>.turns <= 250);

  std::cout << to_mermaid(team.manifest());
  return team.manifest()["agents"][0]["sees"].empty() ? 0 : 1;
} catch (std::exception const& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
