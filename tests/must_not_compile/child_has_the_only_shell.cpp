#include "cast.hpp"

struct prober : policy<role::scout, authority<cap::shell>, isolation::worktree, approval::allow<cap::shell>> {
};
struct top : lead<authority<cap::read, cap::dispatch, either<cap::execute, cap::shell>>> {};

int main() { agent<top>(child<prober>(tools::shell)); }
