#include "cast.hpp"

struct middle : policy<role::lead, authority<cap::read, cap::dispatch>, isolation::snapshot, approval::deny> {
};
struct top : lead<authority<cap::read, cap::dispatch>, approval::ask, either<limits<>, limits<4, 6, 8, 2>>> {
};

int main() { agent<top>(child<middle>(child<scout>(tools::reading))); }
