#include "cast.hpp"

struct prober : policy<role::scout, authority<cap::shell>, either<isolation::draft, isolation::worktree>,
                       approval::deny> {};

int main() { child<prober>(tools::shell); }
