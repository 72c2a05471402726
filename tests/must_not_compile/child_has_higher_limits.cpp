#include "cast.hpp"

struct helper : policy<role::scout, authority<cap::read>, isolation::snapshot, approval::deny,
                       either<limits<4, 7>, limits<4, 5>>> {};

int main() { agent<lead<>>(child<helper>(tools::reading)); }
