#include "cast.hpp"

struct helper : policy<role::editor, authority<cap::read, cap::draft>,
                       either<isolation::snapshot, isolation::draft>, approval::deny> {};

int main() { agent<lead<>>(child<helper>(tools::editing)); }
