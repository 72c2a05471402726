#include "cast.hpp"

struct top : lead<authority<cap::read, either<cap::execute, cap::shell>>> {};

int main() { agent<top>(tools::shell); }
