#include "cast.hpp"

struct helper : policy<role::scout, authority<cap::read>, isolation::snapshot,
                       either<approval::allow_all, approval::allow_checks>> {};

int main() { agent<lead<>>(child<helper>(tools::reading)); }
