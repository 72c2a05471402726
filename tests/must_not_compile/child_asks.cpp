#include "cast.hpp"

struct helper
    : policy<role::scout, authority<cap::read>, isolation::snapshot, either<approval::ask, approval::deny>> {
};

int main() { agent<lead<>>(child<helper>(tools::reading)); }
