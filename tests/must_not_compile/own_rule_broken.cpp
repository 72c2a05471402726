#include "cast.hpp"

struct root_runs_programs {
  static constexpr sentence text = "only the root may run programs, so that someone can be asked";
  static constexpr bool allows(agent_facts const& agent) {
    return agent.is_root() || !agent.holds<cap::execute>();
  }
};
struct tester
    : policy<role::editor, authority<either<cap::execute, cap::read>>, isolation::worktree, approval::deny> {
};

int main() { agent<lead<>>(child<scout>(), child<tester>(), enforce<root_runs_programs>); }
