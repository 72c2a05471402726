#include "cast.hpp"

struct top : lead<authority<cap::read, either<cap::modify, cap::dispatch>>> {};

int main() { agent<top>(tools::reading, child<scout>(tools::reading)); }
