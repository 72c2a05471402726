#include "cast.hpp"

struct helper : policy<role::editor, authority<cap::read, either<cap::modify, cap::draft>>, isolation::draft,
                       approval::deny> {};

int main() { agent<lead<>>(tools::editing, child<helper>(tools::editing)); }
