#include "cast.hpp"

struct middle
    : policy<role::lead, authority<cap::read, cap::draft, cap::dispatch>, isolation::draft, approval::deny> {
};
struct helper : policy<role::editor, authority<cap::read, either<cap::modify, cap::draft>>, isolation::draft,
                       approval::deny> {};
struct top : lead<authority<cap::read, cap::modify, cap::dispatch>, approval::ask, limits<4, 6, 8, 2>> {};

int main() { agent<top>(child<middle>(child<helper>(tools::editing))); }
