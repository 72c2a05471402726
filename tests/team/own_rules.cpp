#include "support/world.hpp"

#include <remit/testing/policies.hpp>

namespace {

struct only_editors_draft {
  static constexpr sentence text = "only an editor or the root may draft";
  static constexpr bool allows(agent_facts const& agent) {
    return agent.is_root() || agent.role == "editor" || !agent.uses<cap::draft>();
  }
};

struct editors_have_reviewers {
  static constexpr sentence text = "an editor needs a reviewer beside it";
  static constexpr bool allows(agent_facts const& agent, roster_view team) {
    return agent.role != "editor" || std::ranges::any_of(team, [&](agent_facts const& other) {
             return other.role == "reviewer" && other.parent == agent.parent;
           });
  }
};

struct deep : policy<role::lead, authority<cap::read, cap::draft, cap::dispatch>, isolation::draft,
                     approval::deny, limits<4, 6, 8, 2>> {};
struct middle
    : policy<role::lead, authority<cap::read, cap::draft, cap::dispatch>, isolation::draft, approval::deny> {
};

using outline::member;
using both = outline::enforces<only_editors_draft, editors_have_reviewers>;
using drafts = outline::uses<cap::draft>;
using reviewing = member<reader<role::reviewer>>;

template <class... Parts>
concept assembles = requires(Parts const&... parts) { agent<lead>(child<editor>(tools::editing), parts...); };

} // namespace

TEST_CASE("users' rules hold for the whole tree, wherever they are given") {
  STATIC_REQUIRE(broken_rule<deep, both, drafts, member<middle, member<editor, drafts>, reviewing>>.empty());
  STATIC_REQUIRE((broken_rule<deep, both, member<middle, member<middle, drafts>>> ==
                  "only an editor or the root may draft"));
  STATIC_REQUIRE((broken_rule<deep, reviewing, member<middle, both, member<editor>>> ==
                  "an editor needs a reviewer beside it"));
  STATIC_REQUIRE((broken_rule<deep, member<middle, drafts>, member<reader<role::scout>, both>> ==
                  "only an editor or the root may draft"));
  STATIC_REQUIRE((assembles<outline::enforces<only_editors_draft>> && !assembles<both>));
  STATIC_REQUIRE(!team_rules<lead>);
}

TEST_CASE("an agent whose only tool is the shell uses draft if it holds it") {
  using commands = tools::shell_t::outline;
  using rules = outline::enforces<only_editors_draft>;
  struct top : policy<role::lead, authority<cap::shell, cap::modify, cap::dispatch>, isolation::checkout,
                      approval::ask> {};
  struct fixer : policy<role::lead, authority<cap::shell, cap::draft>, isolation::worktree, approval::deny> {
  };
  struct prober : policy<role::lead, authority<cap::shell>, isolation::worktree, approval::deny> {};
  STATIC_REQUIRE(
      (broken_rule<top, rules, member<fixer, commands>> == "only an editor or the root may draft"));
  STATIC_REQUIRE(broken_rule<top, rules, member<prober, commands>, member<fixer>>.empty());
  STATIC_REQUIRE(roster_of<member<top, commands>>[0].uses<cap::draft>());
}

TEST_CASE("a child's broken rule comes before its parent's") {
  STATIC_REQUIRE((broken_rule<reader<role::scout>, member<lead>> == "a child cannot modify"));
  STATIC_REQUIRE((broken_rule<reader<role::scout>, member<editor>> == "exceeds its parent"));
  STATIC_REQUIRE((broken_rule<reader<role::scout>, drafts> == "tool needs authority"));
  STATIC_REQUIRE((broken_rule<reader<role::scout>, reviewing> == "cannot dispatch"));
}
