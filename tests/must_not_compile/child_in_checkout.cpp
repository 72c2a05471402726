#include "cast.hpp"

struct helper : policy<role::scout, authority<cap::read>, either<isolation::checkout, isolation::snapshot>,
                       approval::deny> {};

int main() { agent<lead<>>(child<helper>(tools::reading)); }
