#include "cast.hpp"

struct top : policy<role::lead, authority<cap::read, cap::modify>,
                    either<isolation::draft, isolation::checkout>, approval::ask> {};

int main() { agent<top>(tools::editing); }
