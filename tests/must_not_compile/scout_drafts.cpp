#include "cast.hpp"

struct helper : policy<either<role::scout, role::editor>, authority<cap::read, cap::draft>, isolation::draft,
                       approval::deny> {};

int main() { agent<lead<>>(child<helper>(tools::editing)); }
