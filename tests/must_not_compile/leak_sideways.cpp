#include "cast.hpp"

struct browser : policy<role::extended<role::scout, cap::network>, authority<cap::network>,
                        isolation::snapshot, approval::allow<cap::network>> {};
struct top
    : lead<authority<cap::read, cap::network, cap::dispatch>, either<approval::allow_all, approval::ask>> {};

int main() {
  agent<top>(child<scout>(tools::reading), child<browser>(tool("post", "", [](handle<cap::network>&) {})));
}
