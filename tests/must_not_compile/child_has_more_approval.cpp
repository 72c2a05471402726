#include "cast.hpp"

struct helper : policy<role::editor, authority<cap::execute>, isolation::worktree, approval::allow_checks> {};
struct top : lead<authority<cap::execute, cap::dispatch>, either<approval::deny, approval::ask>> {};

int main() { agent<top>(child<helper>()); }
