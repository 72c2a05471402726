#include "cast.hpp"

struct helper : policy<role::editor, authority<cap::read, cap::draft>, isolation::draft, approval::deny> {};
struct top : lead<authority<cap::read, cap::dispatch, either<cap::network, cap::modify>>> {};

int main() { agent<top>(tools::reading, child<scout>(tools::reading), child<helper>(tools::editing)); }
