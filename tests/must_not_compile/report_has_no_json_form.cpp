#include "cast.hpp"

struct finder : role::scout {
  using report = either<int*, path_args>;
};
struct helper : policy<finder, authority<cap::read>, isolation::snapshot, approval::deny> {};

int main() { child<helper>(); }
