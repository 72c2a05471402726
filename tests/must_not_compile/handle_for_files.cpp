#include "cast.hpp"

#ifdef BROKEN
using files = handle<cap::modify>;
#else
using files = workspace<cap::modify>;
#endif

int main() {
  agent<lead<>>(tool("change", "", [](files&) {}));
}
