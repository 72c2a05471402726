#include "cast.hpp"

struct helper : policy<role::editor, authority<cap::execute>, either<isolation::draft, isolation::worktree>,
                       approval::deny> {};

int main() { agent<lead<>>(child<helper>()); }
